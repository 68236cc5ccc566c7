// The server's side of the envelope protocol, for one socket. See docs/envelope-protocol.md.
import { createHash, timingSafeEqual } from 'node:crypto';
import { isCommand, parseFrame } from './commands.mjs';

/**
 * @typedef {import('./commands.mjs').Frame} Frame
 * @typedef {'resume' | 'ack' | 'ping'} Feature
 * @typedef {{ code: string, message: string }} Refusal
 * @typedef {object} Agent
 * @property {object[]} tools
 * @property {(command: import('./commands.mjs').Command) => Refusal | undefined} handle
 * @typedef {{ session: import('./session.mjs').Session, agent: Agent }} Conversation
 */

export const CLOSE = { protocolError: 1002, restart: 1012, badKey: 4001, unknownSession: 4004 };
const OPEN_TIMEOUT_MS = 10_000;
/** Left out when no feature is on, so that the server then sends specified events only. */
const OWN_EVENTS = new Set(['user-message', 'input-resolved', 'reasoning-delta']);

/**
 * @param {import('ws').WebSocket} socket
 * @param {object} options
 * @param {string} options.sessionId
 * @param {Feature[]} options.features
 * @param {string | undefined} options.sessionApiKey
 * @param {(sessionId: string) => Conversation | undefined} options.find
 */
export function serveConnection(socket, { sessionId, features, sessionApiKey, find }) {
  /** @type {Conversation | undefined} Set by a good `open`. */
  let conversation;
  const openTimer = setTimeout(() => socket.close(CLOSE.protocolError, 'no open'), OPEN_TIMEOUT_MS);
  /** @param {object} frame */
  const send = (frame) => socket.send(JSON.stringify(frame));

  socket.on('close', () => clearTimeout(openTimer));
  // `ws` has already closed a socket that broke the framing rules; unheard, the error would throw.
  socket.on('error', () => {});
  socket.on('message', (data, isBinary) => {
    if (socket.readyState !== socket.OPEN) return;
    const frame = (isBinary ? undefined : parseFrame(String(data))) ?? {};
    if (!conversation) open(frame);
    else if (frame.type === 'ping' && features.includes('ping')) send({ type: 'pong' });
    else answer(frame, conversation);
  });

  /** @param {Frame} frame */
  function open(frame) {
    clearTimeout(openTimer);
    if (frame.type !== 'open') return socket.close(CLOSE.protocolError, 'open must come first');
    if (!keyMatches(frame.sessionApiKey, sessionApiKey)) return socket.close(CLOSE.badKey);
    if (!isVersionOne(frame.protocolVersion)) {
      send({ type: 'error', code: 'protocol_mismatch', message: 'This server speaks version 1.' });
      return socket.close(CLOSE.protocolError);
    }
    conversation = find(sessionId);
    if (!conversation) return socket.close(CLOSE.unknownSession);

    const { session, agent } = conversation;
    const resume = features.includes('resume');
    send({
      type: 'ready',
      protocolVersion: 1,
      sessionId,
      tools: agent.tools,
      ...(features.length > 0 && { features }),
      ...(resume && { throughSeq: session.log.length }),
    });

    let sent = 0;
    const afterSeq = resume ? cursorOf(frame) : session.log.length;
    const unfollow = session.follow(afterSeq, ({ seq, event }) => {
      if (features.length === 0 && OWN_EVENTS.has(event.type)) return;
      send({ type: 'event', seq: resume ? seq : ++sent, event });
    });
    socket.on('close', unfollow);
  }

  /**
   * @param {Frame} frame
   * @param {Conversation} conversation
   */
  function answer(frame, { session, agent }) {
    if (!isCommand(frame)) {
      const id = typeof frame.id === 'string' ? frame.id : undefined;
      return send({ type: 'error', code: 'invalid_frame', message: 'That is no command.', id });
    }
    const { id } = frame;
    session.commands.push(frame);
    // The first answer may have been lost with its socket: repeat it, and do not act again.
    const earlier = session.answers.get(id);
    if (earlier) return send(earlier);

    const refusal = agent.handle(frame);
    const reply = refusal ? { type: 'error', ...refusal, id } : { type: 'ack', id };
    if (features.includes('ack')) session.answers.set(id, reply);
    if (refusal || features.includes('ack')) send(reply);
  }
}

/** @param {unknown} version */
function isVersionOne(version) {
  return version === 1 || (typeof version === 'string' && version.split('.')[0] === '1');
}

/** @param {Frame} open */
function cursorOf({ afterSeq }) {
  return typeof afterSeq === 'number' && afterSeq > 0 ? afterSeq : 0;
}

/**
 * @param {unknown} given
 * @param {string | undefined} expected
 */
function keyMatches(given, expected) {
  if (expected === undefined) return true;
  // Digests have one length, which the constant-time comparison needs.
  const digest = (/** @type {string} */ key) => createHash('sha256').update(key).digest();
  return typeof given === 'string' && timingSafeEqual(digest(given), digest(expected));
}
