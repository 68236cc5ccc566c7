import { prose } from '../../shared/turns.mjs';
import { check, compare, contestantsOf } from '../compare.mjs';
import { timeScript } from '../page/clocks.mjs';
import { deltaEvents } from '../page/event-sizes.mjs';
import { host } from '../page/host.mjs';
import { json } from '../page/protocols.mjs';
import {
  BARE,
  bareSocket,
  connect,
  ORIGINAL,
  originalStream,
  OUR_DEFAULT,
  OUR_STREAMS,
  partySocket,
  record,
} from '../page/transports.mjs';

const TRANSPORTS = {
  [BARE]: bareSocket,
  [ORIGINAL]: originalStream,
  partysocket: partySocket,
  Ours: OUR_STREAMS[OUR_DEFAULT],
};

/**
 * @param {import('../page/transports.mjs').Transport} transport
 * @param {{ bytes: number, count: number }} work
 */
async function sample(transport, { bytes, count }) {
  const frame = json({ role: 'user', content: [{ type: 'text', text: prose(bytes - 54) }] });
  const tape = await record(deltaEvents(0));
  const { connection } = await connect(transport, tape.id);
  const { total } = await timeScript((clock) =>
    clock.task(() => {
      for (let sent = 0; sent < count; sent++) connection.send(frame);
    }),
  );
  const expected = frame.length * count;
  check('number of bytes at the server', await host.takeReceived(tape.id, expected), expected);
  connection.close();
  return { time: (total * 1000) / count };
}

/** @param {import('../compare.mjs').Settings} settings */
export async function run(settings) {
  const results = await compare(settings, {
    cases: { '100 B': { bytes: 100, count: 500 }, '64 KB': { bytes: 64e3, count: 30 } },
    contestants: contestantsOf(TRANSPORTS, sample),
    rounds: 9,
  });
  return { tables: [results.table('µs a call', { baseline: ORIGINAL })] };
}
