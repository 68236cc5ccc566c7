// Real sockets and real time: the `ws` package against the reference server.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { test } from 'node:test';
import { AgentClient, ConversationEventStream } from 'conversation-event-stream';
import { WebSocket } from 'ws';
import { startReferenceServer } from '../../www/server/index.mjs';
import { until } from '../support/until.mjs';
import { comparable, describeItem } from './support/chat.mjs';
import { streamError } from './support/errors.mjs';

const createWebSocket = (url) => new WebSocket(url);

async function serve(t, options) {
  const server = await startReferenceServer({ pace: 1, ...options });
  t.after(() => server.close());
  return server;
}

async function connect(t, server, options) {
  const client = new AgentClient({
    url: server.url('s'),
    config: { sessionId: 's' },
    createWebSocket,
    ...options,
  });
  t.after(() => client.disconnect());
  await client.connect();
  return client;
}

/** Sends a message and reads events until its run is over. */
async function converse(client, text, onEvent) {
  client.sendUserMessage(text);
  const events = [];
  for await (const event of client.events()) {
    events.push(event);
    onEvent?.(event);
    if (event.type === 'run-finished' && event.status !== 'awaiting-input') return events;
  }
}

for (const features of [[], ['resume', 'ack', 'ping']]) {
  test(`a conversation with every command, with the extensions [${features}]`, async (t) => {
    const client = await connect(t, await serve(t, { features }));
    await converse(
      client,
      'delete',
      ({ type, toolCallId }) => type === 'approval-required' && client.approveTool(toolCallId),
    );
    await converse(
      client,
      'clean',
      ({ type, toolCallId }) => type === 'approval-required' && client.rejectTool(toolCallId),
    );
    const answer = { version: '9.9.9', channel: 'beta' };
    await converse(
      client,
      'release',
      ({ type, elicitationId }) =>
        type === 'elicitation-required' && client.submitElicitation(elicitationId, answer),
    );
    assert.match(client.getSnapshot().transcript.at(-1).text, /9\.9\.9/);
    await converse(client, 'explain', ({ type }) => type === 'run-started' && client.abort());

    const { transcript, runStatus } = client.getSnapshot();
    const tools = transcript.filter(({ kind }) => kind === 'tool').map(describeItem);
    assert.deepEqual(
      [tools, runStatus],
      [['tool[done,ok] terminal', 'tool[rejected] terminal'], 'aborted'],
    );
  });
}

test('cuts in mid-reply lose and double nothing, and a second client sees the same', async (t) => {
  const server = await serve(t);
  const client = await connect(t, server, { reconnect: { initialDelayMs: 5, maxDelayMs: 5 } });
  let deltas = 0;
  const events = await converse(
    client,
    'explain',
    ({ type }) => type === 'assistant-delta' && ++deltas % 40 === 0 && server.cut(),
  );
  const streamed = events.filter(({ type }) => type === 'assistant-delta').map(({ text }) => text);
  assert.equal(streamed.join(''), client.getSnapshot().transcript.at(-1).text);
  assert.ok(events.some(({ type }) => type === 'reconnecting'));
  const second = await connect(t, server);
  await until(() => second.getSnapshot().runStatus === 'completed');
  assert.deepEqual(comparable(second.getSnapshot()), comparable(client.getSnapshot()));
});

test('a wrong key rejects connect()', async (t) => {
  const server = await serve(t, { sessionApiKey: 'right' });
  await assert.rejects(connect(t, server, { sessionApiKey: 'wrong' }), streamError('auth_failed'));
});

test('partykit 912: closing a socket in mid-handshake raises no uncaught error', async (t) => {
  const mute = createServer((wire) => wire.resume().on('error', () => {}));
  await once(mute.listen(0, '127.0.0.1'), 'listening');
  t.after(() => mute.close());

  const sockets = [];
  const options = {
    url: `ws://127.0.0.1:${mute.address().port}/`,
    createWebSocket: (url) => sockets[sockets.push(new WebSocket(url)) - 1],
  };
  const stream = new ConversationEventStream({ ...options, handshakeTimeoutMs: 30 });
  stream.start();
  stream.stop();
  stream.start();
  stream.reconnect();
  const client = new AgentClient(options);
  client.connect();
  client.disconnect();
  await until(() => sockets.every(({ readyState }) => readyState === WebSocket.CLOSED));
  stream.stop();
  assert.equal(sockets.length, 4);
});
