import { compare, contestantsOf } from '../compare.mjs';
import { AI_SDK, CHATS, sampleDeltas } from '../page/deltas.mjs';
import { ourChat, PROTOCOLS } from '../page/our-chat.mjs';

/** @param {import('../compare.mjs').Settings} settings */
export async function run(settings) {
  const chats = {
    'Ours, envelope, `events()`': ourChat(PROTOCOLS.envelope, { iterate: true }),
    'Ours, Agent Server, `events()`': ourChat(PROTOCOLS.agentServer, { iterate: true }),
    [AI_SDK]: CHATS[AI_SDK],
  };
  const results = await compare(settings, {
    cases: { '50 deltas a task': {}, 'One delta a task': { deltas: 1000, perTask: 1 } },
    contestants: contestantsOf(chats, sampleDeltas),
    rounds: 5,
  });
  return { tables: [results.table('µs a delta', { baseline: AI_SDK })] };
}
