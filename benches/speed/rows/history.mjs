import { figure } from '../../shared/report.mjs';
import { atMost, check, compare } from '../compare.mjs';
import { timeScript } from '../page/clocks.mjs';
import { checkHistory, historyPublished, longHistory } from '../page/long-history.mjs';
import { clientWithoutNetwork, PROTOCOLS } from '../page/our-chat.mjs';

/** @typedef {ReturnType<typeof longHistory>} History */

const FLOOR = 'Floor: `JSON.parse`';
const OURS = 'Ours, Agent Server';
const [SMALL, LARGE] = ['10,000 events', '30,000 events'];
/** A real socket gives each frame a task of its own, so the longest task here is an upper bound. */
const FRAMES_PER_TASK = 100;

/**
 * @param {string[]} frames
 * @param {(frame: string) => void} push
 * @param {() => Promise<void>} [finished]
 */
async function feed(frames, push, finished) {
  const { total, longest } = await timeScript(async (clock) => {
    for (let start = 0; start < frames.length; start += FRAMES_PER_TASK) {
      const group = frames.slice(start, start + FRAMES_PER_TASK);
      await clock.task(() => group.forEach(push));
    }
    await finished?.();
  });
  return { time: total, longest };
}

/** @param {(frame: object) => object | boolean} keep What is held of each frame. */
function parseOnly(keep) {
  return async (/** @type {History} */ { frames }) => {
    const kept = [];
    const sample = await feed(frames, (frame) => kept.push(keep(JSON.parse(frame))));
    check('number of frames', kept.length, frames.length);
    return sample;
  };
}

/** @param {History} history */
async function ours(history) {
  const view = await clientWithoutNetwork(PROTOCOLS.agentServer);
  const sample = await feed(history.frames, view.push, () => historyPublished(view, history.turns));
  checkHistory(view.snapshot, history);
  view.close();
  return sample;
}

/** @param {import('../compare.mjs').Settings} settings */
export async function run(settings) {
  const results = await compare(settings, {
    cases: { [SMALL]: longHistory(10_000), [LARGE]: longHistory(30_000) },
    contestants: {
      [FLOOR]: parseOnly(Boolean),
      '`JSON.parse`, keeping the events': parseOnly((frame) => frame),
      [OURS]: ours,
    },
    rounds: 7,
  });
  const growth = results.median(LARGE, OURS) / results.median(SMALL, OURS) / 3;
  const longest = results.median(LARGE, OURS, 'longest');
  return {
    tables: [
      results.table('ms in all', { baseline: FLOOR }),
      results.table('Longest task, ms', { metric: 'longest' }),
    ],
    verdicts: [
      atMost(`History of ${LARGE}`, results.ratio(LARGE, OURS, FLOOR), 3, '`JSON.parse`'),
      atMost('History is linear', growth, 1.5, `the cost an event at ${SMALL}`),
      {
        work: 'History, longest task',
        target: 'at most 50 ms',
        measured: `${figure(longest)} ms`,
        met: longest <= 50,
      },
    ],
  };
}
