import { check, compare, contestantsOf } from '../compare.mjs';
import { timeScript } from '../page/clocks.mjs';
import { eventsOfEachSize } from '../page/event-sizes.mjs';
import { fakeSocket } from '../page/fake-socket.mjs';
import { ORIGINAL, originalStream, OUR_STREAMS } from '../page/transports.mjs';

/**
 * @param {import('../page/transports.mjs').Transport} transport
 * @param {import('../page/event-sizes.mjs').Events} events
 */
async function sample(transport, { greeting, frames, lastId }) {
  const { createWebSocket, open, push } = fakeSocket();
  const seen = { count: 0, lastId: /** @type {unknown} */ (undefined) };
  /** @param {{ id?: unknown }} event */
  function onEvent({ id }) {
    seen.count += 1;
    seen.lastId = id;
  }
  const connection = transport(crypto.randomUUID(), onEvent, { createWebSocket });
  open();
  greeting.forEach(push);
  const { total } = await timeScript((clock) => clock.task(() => frames.forEach(push)));
  connection.close();
  check('number of events', seen.count, greeting.length + frames.length);
  check('last event', seen.lastId, lastId);
  return { time: (total * 1000) / frames.length };
}

/** @param {import('../compare.mjs').Settings} settings */
export async function run(settings) {
  const results = await compare(settings, {
    cases: eventsOfEachSize(),
    contestants: contestantsOf({ [ORIGINAL]: originalStream, ...OUR_STREAMS }, sample),
    rounds: 15,
  });
  return { tables: [results.table('µs a frame', { baseline: ORIGINAL })] };
}
