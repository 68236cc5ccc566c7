import { compare, contestantsOf } from '../compare.mjs';
import { AI_SDK, CHATS, sampleDeltas } from '../page/deltas.mjs';

const PACED = { deltas: 160, perTask: 16, pauseMs: 16 };

/** @param {import('../compare.mjs').Settings} settings */
export async function run(settings) {
  const results = await compare(settings, {
    cases: { '10 earlier items': PACED, '10,000 earlier items': { ...PACED, earlier: 10_000 } },
    contestants: contestantsOf(CHATS, sampleDeltas),
    rounds: 3,
  });
  return { tables: [results.table('µs a delta', { baseline: AI_SDK })] };
}
