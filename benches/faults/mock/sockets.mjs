// Both sockets of the mock Agent Server, with the order of steps that the real one has.
import { on } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { sessionFrame } from '../../shared/event-log.mjs';

/**
 * @typedef {import('./conversation.mjs').Conversation} Conversation
 * @typedef {import('../../shared/event-log.mjs').ServerEvent} ServerEvent
 * @typedef {object} Peer
 * @property {Conversation} conversation
 * @property {URLSearchParams} query
 * @property {(frame: object) => void} send
 * @property {() => boolean} isOpen
 * @property {(name: string, listener: (event: ServerEvent, seq?: number) => void) => void} listen
 * @typedef {(code: string, detail: string) => object} ErrorFrame
 */

const MAX_SUBSCRIBERS = 50;
/** The real server reads a replay from disk, which gives live events the time to overtake it. */
const REPLAY_MS_PER_EVENT = 0.4;
const WELL_INTO_REPLAY = 5;

/**
 * @param {import('ws').WebSocket} socket
 * @param {{ kind: string, conversation?: Conversation, query: URLSearchParams, key: string }} route
 */
export async function serveSocket(socket, { kind, conversation, query, key }) {
  socket.on('error', () => {}); // A cut is a reset.
  const inbox = on(socket, 'message', { close: ['close'] });
  const first = parse(String((await inbox.next()).value?.[0]));
  if (first?.type !== 'auth' || first.session_api_key !== key) return socket.close(4001);
  if (!conversation) return socket.close(4004);
  if (conversation.listenerCount('event') >= MAX_SUBSCRIBERS) return socket.close(1013);

  /** @type {(() => void)[]} */
  const subscriptions = [];
  /** @type {Peer} */
  const peer = {
    conversation,
    query,
    send: (frame) => socket.send(JSON.stringify(frame)),
    isOpen: () => socket.readyState === socket.OPEN,
    listen(name, listener) {
      conversation.on(name, listener);
      subscriptions.push(() => conversation.off(name, listener));
    },
  };
  // A socket that closes in mid-tool keeps its subscriber's place until the tool ends.
  const errorFrame = await (kind === 'events' ? openEvents(peer) : openSession(peer));
  // One frame at a time: what follows a message waits with it for the lock.
  for await (const [data] of inbox) {
    const frame = parse(String(data));
    if (!frame) peer.send(errorFrame('JSONDecodeError', 'The frame is not JSON.'));
    else if (frame.role) await conversation.sendMessage(frame, true);
    else if (frame.type !== 'auth') peer.send(errorFrame('ValidationError', 'It has no role.'));
  }
  for (const unsubscribe of subscriptions) unsubscribe();
}

/**
 * A snapshot, then the replay, while live events go out as they come.
 * @param {Peer} peer
 * @returns {Promise<ErrorFrame>}
 */
async function openEvents(peer) {
  const { conversation, query, send, listen } = peer;
  const { log } = conversation;
  listen('event', send);
  listen('delta', send);
  await conversation.unlocked;
  send(log.snapshot());

  const mode = query.get('resend_mode');
  const since = mode === 'all' ? '' : mode === 'since' ? query.get('after_timestamp') : null;
  if (since !== null) {
    const missed = log.events.filter(({ timestamp }) => timestamp >= since);
    await replay(peer, missed);
  }
  return (code, detail) => log.unstored('environment', 'ServerErrorEvent', { code, detail });
}

/**
 * `sync`, the replay, and then what was held back meanwhile: a snapshot and live events.
 * @param {Peer} peer
 * @returns {Promise<ErrorFrame>}
 */
async function openSession(peer) {
  const { conversation, query, send, listen } = peer;
  const { log } = conversation;
  /** @type {(event: ServerEvent, seq?: number) => object} */
  const frameOf = (event, seq) =>
    seq === undefined ? sessionFrame.transient(event) : sessionFrame.durable(event, seq);
  /** @type {{ event: ServerEvent, seq?: number }[] | undefined} */
  let held = [];
  listen('event', (event, seq) => (held ? held.push({ event, seq }) : send(frameOf(event, seq))));
  await conversation.unlocked;
  held.push({ event: log.snapshot() });
  listen('progress', send);

  const afterSeq = query.has('after_seq') ? Number(query.get('after_seq')) : undefined;
  const replayed = afterSeq === undefined ? 0 : log.events.length;
  send(sessionFrame.sync(log, afterSeq));
  if (afterSeq !== undefined) await replay(peer, log.events.map(frameOf).slice(afterSeq + 1));
  for (const { event, seq } of held) {
    if (seq === undefined || seq >= replayed) send(frameOf(event, seq));
  }
  held = undefined;
  return (code, detail) => ({ type: 'error', code, detail });
}

/**
 * @param {Peer} peer
 * @param {object[]} frames
 */
async function replay({ conversation, send, isOpen }, frames) {
  const start = performance.now();
  for (const [index, frame] of frames.entries()) {
    const wait = start + index * REPLAY_MS_PER_EVENT - performance.now();
    if (wait > 0) await sleep(wait);
    if (!isOpen()) return;
    if (index === WELL_INTO_REPLAY) conversation.emit('replay');
    send(frame);
  }
}

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
