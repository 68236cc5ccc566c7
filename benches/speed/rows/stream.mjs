import { times } from '../../shared/report.mjs';
import { atMost, compare, contestantsOf } from '../compare.mjs';
import { eventsOfEachSize } from '../page/event-sizes.mjs';
import {
  BARE,
  bareSocket,
  ORIGINAL,
  originalStream,
  OUR_STREAMS,
  partySocket,
  perFrameTitle,
  receive,
  record,
} from '../page/transports.mjs';

const CONTROL = 'Original again, to show the noise';
const TRANSPORTS = {
  [BARE]: bareSocket,
  [ORIGINAL]: originalStream,
  [CONTROL]: originalStream,
  partysocket: partySocket,
  ...OUR_STREAMS,
};

/** @param {import('../compare.mjs').Settings} settings */
export async function run(settings) {
  /** @type {Record<string, import('../page/transports.mjs').Tape>} */
  const cases = {};
  for (const [size, events] of Object.entries(eventsOfEachSize()))
    cases[size] = await record(events);
  const results = await compare(settings, {
    cases,
    contestants: contestantsOf(TRANSPORTS, receive),
    rounds: 11,
  });
  const tables = [results.table(perFrameTitle(settings), { baseline: ORIGINAL })];
  if (settings.chromium) {
    tables.push(results.table('Elapsed µs a frame', { metric: 'elapsed', baseline: ORIGINAL }));
  }
  /** @param {string} name */
  const ratiosOf = (name) => results.cases.map((size) => results.ratio(size, name, ORIGINAL));
  const noise = Math.max(...ratiosOf(CONTROL).map((ratio) => Math.max(ratio, 1 / ratio)));
  const verdicts = results.ours.map((name) => {
    const worst = Math.max(...ratiosOf(name));
    const size = results.cases[ratiosOf(name).indexOf(worst)];
    const verdict = atMost(`Raw stream: ${name}`, worst, 1.05, 'the original');
    return { ...verdict, measured: `${times(worst)} at worst (${size}); noise ${times(noise)}` };
  });
  return { tables, verdicts };
}
