import { compare, contestantsOf } from '../compare.mjs';
import { AI_SDK, CHATS, sampleDeltas } from '../page/deltas.mjs';
import { statusEvents } from '../page/event-sizes.mjs';
import {
  ORIGINAL,
  originalStream,
  OUR_DEFAULT,
  OUR_STREAMS,
  partySocket,
  perFrameTitle,
  receive,
  record,
} from '../page/transports.mjs';

const CLIENTS = 100;
const TRANSPORTS = {
  [ORIGINAL]: originalStream,
  partysocket: partySocket,
  [OUR_DEFAULT]: OUR_STREAMS[OUR_DEFAULT],
};

/** @param {import('../compare.mjs').Settings} settings */
export async function run(settings) {
  const chats = await compare(settings, {
    cases: { '100 chats, no network': { clients: CLIENTS, deltas: 100, perTask: 1 } },
    contestants: contestantsOf(CHATS, sampleDeltas),
    rounds: 5,
  });
  const streams = await compare(settings, {
    cases: { '100 sockets, 280 B frames': await record(statusEvents(30)) },
    contestants: contestantsOf(TRANSPORTS, (transport, tape) => receive(transport, tape, CLIENTS)),
    rounds: 3,
  });
  return {
    tables: [
      chats.table('µs a delta', { baseline: AI_SDK }),
      streams.table(perFrameTitle(settings), { baseline: ORIGINAL }),
    ],
  };
}
