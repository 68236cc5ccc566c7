import { makeTurn, prose, WORDS } from '../../shared/turns.mjs';
import { check, compare, contestantsOf } from '../compare.mjs';
import { timeScript } from '../page/clocks.mjs';
import { CHATS, FLOOR } from '../page/deltas.mjs';
import { earlierMessages } from '../page/protocols.mjs';

/**
 * @param {import('../page/our-chat.mjs').OpenChat} open
 * @param {{ output: string, calls: number }} work
 */
async function sampleTools(open, { output, calls }) {
  const chat = await open(earlierMessages(10));
  const runs = Array.from({ length: calls }, (_, index) => makeTurn(index, output));
  const frames = runs.map(chat.writer.tool);
  const heads = runs.map((run) => run.output.slice(0, 20));
  /** @param {number} index */
  const published = (index) => chat.watch.until(() => chat.newest().startsWith(heads[index]));
  const { total } = await timeScript(async (clock) => {
    for (const index of runs.keys()) {
      await clock.task(() => {
        frames[index].forEach(chat.push);
        return chat.asynchronous && published(index);
      });
    }
    await published(calls - 1);
  });
  check('output', chat.newest(), runs[calls - 1].output);
  await chat.close();
  return { time: (total * 1000) / calls };
}

/** @param {import('../compare.mjs').Settings} settings */
export async function run(settings) {
  const results = await compare(settings, {
    cases: {
      '64 KB': { output: prose(64e3), calls: 20 },
      '1 MB': { output: prose(1e6), calls: 4 },
      '1 MB, non-ASCII': { output: prose(1e6, WORDS.nonAscii), calls: 4 },
    },
    contestants: contestantsOf(CHATS, sampleTools),
    rounds: 5,
  });
  return { tables: [results.table('µs a call with its result', { baseline: FLOOR })] };
}
