import { times } from '../../shared/report.mjs';
import { WORDS } from '../../shared/turns.mjs';
import { atMost, compare, contestantsOf } from '../compare.mjs';
import { AG_UI, AI_SDK, CHATS, FLOOR, sampleDeltas } from '../page/deltas.mjs';

const SHORT = '10 earlier items';
const LONG = { '10,000 earlier items': { earlier: 10_000 }, '1 MB message': { replyBytes: 1e6 } };

/** @param {import('../compare.mjs').Settings} settings */
export async function run(settings) {
  const results = await compare(settings, {
    cases: { [SHORT]: {}, ...LONG, 'Non-ASCII text': { words: WORDS.nonAscii } },
    contestants: contestantsOf(CHATS, sampleDeltas),
    rounds: 7,
  });
  const verdicts = results.ours.flatMap((name) => {
    const peers = [AI_SDK, AG_UI];
    const leads = peers.map((peer) => results.ratio(SHORT, peer, name));
    const measured = leads.map((lead, index) => `${times(lead)} ${peers[index]}`).join(', ');
    const target = "at least 10× the fastest peer's speed";
    return [
      { work: `Delta: ${name}`, target, measured, met: Math.min(...leads) >= 10 },
      ...Object.keys(LONG).map((long) => {
        const growth = results.median(long, name) / results.median(SHORT, name);
        return atMost(`Delta, ${long}: ${name}`, growth, 1.5, 'the short case');
      }),
    ];
  });
  return { tables: [results.table('µs a delta', { baseline: FLOOR })], verdicts };
}
