// The raw transports behind one interface, and the work of receiving a tape through them.
import { ConversationEventStream } from 'conversation-event-stream';
import { WebSocket as PartySocket } from 'partysocket';
import { OriginalStream } from '../../shared/original.mjs';
import { check } from '../compare.mjs';
import { timeThread } from './clocks.mjs';
import { host, socketUrl } from './host.mjs';
import { json } from './protocols.mjs';
import { Watch } from './watch.mjs';

/**
 * @typedef {{ send(text: string): unknown, close(): void }} Connection
 * @typedef {(event: { id?: unknown }) => void} OnEvent
 * @typedef {{ createWebSocket?: () => WebSocket }} Extras
 * @typedef {(tape: string, onEvent: OnEvent, extras?: Extras) => Connection} Transport
 * @typedef {{ id: string, count: number, lastId?: string }} Tape
 */

export const ORIGINAL = 'Original';
export const BARE = 'Floor: `WebSocket`';

/** @param {string} tape */
const eventsUrl = (tape) => socketUrl(`/sockets/events/${tape}`);

/** @param {string} tape */
const streamOptions = (tape) => ({
  url: eventsUrl(tape),
  sessionApiKey: 'key',
  reconnect: { enabled: true },
});

/** @param {OnEvent} onEvent */
const parsing = (onEvent) => (/** @type {MessageEvent} */ frame) => onEvent(JSON.parse(frame.data));

/** @param {{ start(): void, stop(): void, send(text: string): void }} stream */
function started(stream) {
  stream.start();
  return { send: stream.send.bind(stream), close: () => stream.stop() };
}

/**
 * @param {new (url: string) => WebSocket | PartySocket} Socket
 * @returns {Transport}
 */
function socketTransport(Socket) {
  return (tape, onEvent) => {
    const socket = new Socket(eventsUrl(tape));
    socket.onopen = () => socket.send(json({ type: 'auth', session_api_key: 'key' }));
    socket.onmessage = parsing(onEvent);
    return socket;
  };
}

export const bareSocket = socketTransport(WebSocket);
export const partySocket = socketTransport(PartySocket);

/** @type {Transport} */
export const originalStream = (tape, onEvent, extras) =>
  started(new OriginalStream({ ...streamOptions(tape), ...extras, onMessage: parsing(onEvent) }));

/**
 * @param {'onEvent' | 'onMessage'} callback With `onMessage`, the application parses the frame.
 * @param {boolean} resume
 * @returns {Transport}
 */
function ourStream(callback, resume) {
  return (tape, onEvent, extras) => {
    const handler = callback === 'onEvent' ? { onEvent } : { onMessage: parsing(onEvent) };
    return started(
      new ConversationEventStream({ ...streamOptions(tape), ...extras, ...handler, resume }),
    );
  };
}

/** What an application gets by default on an Agent Server. */
export const OUR_DEFAULT = 'Ours, `onEvent`, `resume`';
export const OUR_STREAMS = {
  'Ours, `onEvent`': ourStream('onEvent', false),
  [OUR_DEFAULT]: ourStream('onEvent', true),
  'Ours, `onMessage`': ourStream('onMessage', false),
  'Ours, `onMessage`, `resume`': ourStream('onMessage', true),
};

/**
 * @param {import('./event-sizes.mjs').Events} events
 * @returns {Promise<Tape>}
 */
export async function record({ greeting, frames, lastId }) {
  return { id: await host.record({ greeting, frames }), count: frames.length, lastId };
}

/**
 * Connects, and waits for the greeting.
 * @param {Transport} transport
 * @param {string} tape
 */
export async function connect(transport, tape) {
  const watch = new Watch();
  const seen = { count: -1, lastId: /** @type {unknown} */ (undefined) };
  const connection = transport(tape, (event) => {
    seen.count += 1;
    seen.lastId = event.id;
    watch.notify();
  });
  await watch.until(() => seen.count === 0);
  return { connection, seen, watch };
}

/**
 * Microseconds a frame: CPU time where the browser tells it, else elapsed time.
 * @param {{ cpu: number, elapsed: number }} ms
 * @param {number} frames
 */
export function perFrame({ cpu, elapsed }, frames) {
  return { time: ((cpu || elapsed) * 1000) / frames, elapsed: (elapsed * 1000) / frames };
}

/** @param {import('../compare.mjs').Settings} settings */
export const perFrameTitle = ({ chromium }) => `${chromium ? 'Main-thread' : 'Elapsed'} µs a frame`;

/**
 * Receives a whole tape, as fast as it comes.
 * @param {Transport} transport
 * @param {Tape} tape
 */
export async function receive(transport, tape, clients = 1) {
  /** @type {Awaited<ReturnType<typeof connect>>[]} */
  const all = [];
  // One at a time: Chromium delays handshakes by seconds when many are pending.
  while (all.length < clients) all.push(await connect(transport, tape.id));
  const ms = await timeThread(async () => {
    await host.play(tape.id, { listeners: clients });
    for (const { watch, seen } of all) await watch.until(() => seen.lastId === tape.lastId);
  });
  for (const { connection, seen } of all) {
    check('number of events', seen.count, tape.count);
    connection.close();
  }
  return perFrame(ms, tape.count * clients);
}
