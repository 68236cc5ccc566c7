import { EventLog, EVENTS_PER_TURN, ITEMS_PER_TURN } from '../../shared/event-log.mjs';
import { makeTurn } from '../../shared/turns.mjs';
import { check } from '../compare.mjs';
import { textOf } from './our-chat.mjs';
import { sessionReplay } from './protocols.mjs';

/**
 * The session socket's replay of whole turns, at least `events` long.
 * @param {number} events
 * @param {string} [padding]
 */
export function longHistory(events, padding) {
  const log = new EventLog();
  const turns = Math.ceil(events / EVENTS_PER_TURN);
  for (let number = 0; number < turns; number++) log.turn(makeTurn(number, padding));
  return { frames: sessionReplay(log), turns, padding };
}

/**
 * Waits until the subscriber has seen all of the history.
 * @param {ReturnType<typeof import('./our-chat.mjs').subscribedClient>} view
 * @param {number} turns
 */
export async function historyPublished(view, turns) {
  await view.connected;
  await view.watch.until(() => view.snapshot.transcript.length >= turns * ITEMS_PER_TURN);
}

/**
 * @param {import('conversation-event-stream').Snapshot} snapshot
 * @param {{ turns: number, padding?: string }} history
 */
export function checkHistory({ transcript }, { turns, padding }) {
  check('number of items', transcript.length, turns * ITEMS_PER_TURN);
  for (let number = 0; number < turns; number++) {
    const { prompt, thought, output, reply } = makeTurn(number, padding);
    for (const [index, text] of [prompt, thought, output, reply].entries()) {
      check('item', textOf(transcript[number * ITEMS_PER_TURN + index]), text);
    }
  }
}
