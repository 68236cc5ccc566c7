// Traffic of the events socket, from the smallest frames to very large ones.
import { EventLog } from '../../shared/event-log.mjs';
import { makeTurn, prose, WORDS } from '../../shared/turns.mjs';
import { json } from './protocols.mjs';

/** @typedef {{ greeting: string[], frames: string[], lastId?: string }} Events */

/**
 * A snapshot as the greeting, then `count` events.
 * @param {number} count
 * @param {(log: EventLog) => { id: string }} next
 * @returns {Events}
 */
function events(count, next) {
  const log = new EventLog();
  const greeting = [json(log.snapshot())];
  const all = Array.from({ length: count }, () => next(log));
  return { greeting, frames: all.map(json), lastId: all.at(-1)?.id };
}

/**
 * About 100 bytes each. A real delta has a timestamp too.
 * @param {number} count
 */
export function deltaEvents(count) {
  const fields = { content: 'stale ', kind: 'StreamingDeltaEvent' };
  return events(count, () => ({ id: crypto.randomUUID(), ...fields }));
}

/**
 * The smallest stored events, about 280 bytes each.
 * @param {number} count
 */
export function statusEvents(count) {
  return events(count, (log) => {
    if (log.events.length === 0) log.agentMessage('The parent of all that follow.');
    else log.setStatus('running');
    return log.events[log.events.length - 1];
  });
}

/**
 * @param {number} count
 * @param {number} bytes Of each.
 */
export function observationEvents(count, bytes, words = WORDS.ascii) {
  const action = { id: crypto.randomUUID() };
  const output = prose(bytes - 750, words);
  return events(count, (log) => log.observation(action, makeTurn(0), output));
}

export const eventsOfEachSize = () => ({
  '100 B delta': deltaEvents(1000),
  '280 B': statusEvents(1000),
  '2 KB': observationEvents(500, 2000),
  '2 KB, non-ASCII': observationEvents(500, 2000, WORDS.nonAscii),
  '64 KB': observationEvents(60, 64e3),
  '1 MB': observationEvents(4, 1e6),
});
