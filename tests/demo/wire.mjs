import { once } from 'node:events';
import { WebSocket } from 'ws';
import { startReferenceServer } from '../../www/server/index.mjs';
import { until } from '../support/until.mjs';

/** A reference server that closes with the test. */
export async function serverFor(t, options) {
  const server = await startReferenceServer({ pace: 0, ...options });
  t.after(() => server.close());
  return server;
}

/** A bare socket, so that the server is checked frame by frame and without the library. */
export async function dial(url, options) {
  const socket = new WebSocket(url, options);
  const frames = [];
  socket.on('message', (data) => frames.push(JSON.parse(data)));
  const closed = new Promise((resolve) => socket.on('close', resolve));
  await once(socket, 'open');

  const send = (frame) => socket.send(JSON.stringify(frame));
  const envelopes = () => frames.filter(({ type }) => type === 'event');
  const events = () => envelopes().map(({ event }) => event);
  const first = (list, fields) =>
    until(() => list().find((item) => Object.entries(fields).every(([k, v]) => item[k] === v)), {
      what: JSON.stringify(fields),
    });
  return {
    socket,
    frames,
    closed,
    send,
    envelopes,
    events,
    say: (text, id = text) => send({ type: 'user-message', id, content: [{ type: 'text', text }] }),
    frame: (fields) => first(() => frames, fields),
    event: (fields) => first(events, fields),
  };
}

/** `dial`, then the handshake. */
export async function join(server, open = {}, sessionId = 's') {
  const peer = await dial(server.url(sessionId));
  peer.send({ type: 'open', protocolVersion: '1', ...open });
  await peer.frame({ type: 'ready' });
  return peer;
}
