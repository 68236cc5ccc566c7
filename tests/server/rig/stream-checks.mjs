// Drives a ConversationEventStream, and compares what it delivered with the server's log.
import assert from 'node:assert/strict';
import { textsOf, userMessage } from './conversation.mjs';

/** The query that asks each socket for the whole history. */
export const REPLAY_ALL = { events: { resend_mode: 'all' }, session: { after_seq: '-1' } };
export const SOCKETS = Object.keys(REPLAY_ALL);

export const send = (stream, text) => stream.call('send', JSON.stringify(userMessage(text)));

const NEVER_STORED = ['StreamingDeltaEvent', 'ServerErrorEvent'];

/** The stored events among the frames of either socket. */
export function storedEvents({ frames }) {
  return frames.flatMap((frame) => {
    if (frame.type) return frame.type === 'durable' ? frame.event : [];
    return frame.key === 'full_state' || NEVER_STORED.includes(frame.kind) ? [] : frame;
  });
}

export const storedTexts = (seen) => storedEvents(seen).flatMap(textsOf);

/**
 * Checks that the stream delivered each event of the log, from index `from` on, exactly once.
 * Only the session socket promises their order.
 */
export async function assertDeliveredOnce(stream, conversation, from = 0) {
  const expected = (await conversation.log()).slice(from).map(({ id }) => id);
  assert.ok(expected.length > 0);
  const idsIn = (seen) => storedEvents(seen).map(({ id }) => id);
  const seen = await stream
    .until((seen) => {
      const ids = new Set(idsIn(seen));
      return expected.every((id) => ids.has(id));
    })
    .catch(() => stream.read()); // The assertion says more than the timeout.

  const arrange = (ids) => (stream.options.socket === 'session' ? ids : ids.toSorted());
  assert.deepEqual(arrange(idsIn(seen)), arrange(expected));
  return seen;
}

/** Stores a whole turn while nothing gets through the proxy. */
export async function turnDuringOutage(proxy, conversation) {
  proxy.refuse();
  proxy.cut();
  await conversation.turn('#run true #then #say Missed.');
  proxy.heal();
}
