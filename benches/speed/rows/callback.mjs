import { WebSocketCallbackClient } from 'conversation-event-stream';
import { OriginalClient } from '../../shared/original.mjs';
import { compare, contestantsOf } from '../compare.mjs';
import { deltaEvents, observationEvents } from '../page/event-sizes.mjs';
import { ORIGINAL, perFrameTitle, receive, record } from '../page/transports.mjs';

/**
 * @param {typeof OriginalClient | typeof WebSocketCallbackClient} Client
 * @returns {import('../page/transports.mjs').Transport}
 */
function transportOf(Client) {
  return (conversationId, callback) => {
    const client = new Client({ host: location.origin, conversationId, apiKey: 'key', callback });
    client.start();
    return { send() {}, close: () => client.stop() };
  };
}

/** @param {import('../compare.mjs').Settings} settings */
export async function run(settings) {
  const results = await compare(settings, {
    cases: {
      '100 B delta': await record(deltaEvents(1000)),
      '2 KB': await record(observationEvents(500, 2000)),
    },
    contestants: contestantsOf(
      { [ORIGINAL]: transportOf(OriginalClient), Ours: transportOf(WebSocketCallbackClient) },
      receive,
    ),
    rounds: 11,
  });
  return { tables: [results.table(perFrameTitle(settings), { baseline: ORIGINAL })] };
}
