import { ConversationEventStream, wasmMemoryBytes } from 'conversation-event-stream';
import { figure, markdownTable } from '../../shared/report.mjs';
import { prose } from '../../shared/turns.mjs';
import { atMost } from '../compare.mjs';
import { sleep } from '../page/clocks.mjs';
import { host } from '../page/host.mjs';
import { checkHistory, historyPublished, longHistory } from '../page/long-history.mjs';
import { PROTOCOLS, subscribedClient } from '../page/our-chat.mjs';
import { Watch } from '../page/watch.mjs';

/**
 * @typedef {{ id: string, frames: number, turns: number, padding?: string }} Tape
 * @typedef {(tape: Tape) => Promise<() => void>} Loader Resolves to what lets go of it all.
 */

const EVENTS = 30_000;
const PADDING = prose(2000);
const PADDED_TEXTS_PER_TURN = 3;
const CYCLES = 3;
const MB = 1e6;

/**
 * The frames go to the server and come back over a socket, so that the page holds none of them.
 * @param {string} [padding]
 * @returns {Promise<Tape>}
 */
async function record(padding) {
  const { frames, turns } = longHistory(EVENTS, padding);
  const id = await host.record({ greeting: [], frames });
  return { id, frames: frames.length, turns, padding };
}

/** @type {Loader} */
async function agentClient(tape) {
  const view = subscribedClient({ url: PROTOCOLS.agentServer.url(tape.id) });
  await Promise.all([host.play(tape.id), historyPublished(view, tape.turns)]);
  checkHistory(view.snapshot, tape);
  return view.close;
}

/**
 * @param {boolean} keep Whether the application keeps the events.
 * @returns {Loader}
 */
function stream(keep) {
  return async (tape) => {
    const watch = new Watch();
    /** @type {unknown[]} */
    const kept = [];
    let count = 0;
    const client = new ConversationEventStream({
      url: PROTOCOLS.agentServer.url(tape.id),
      sessionApiKey: 'key',
      queryParams: { after_seq: -1 },
      resume: !keep,
      onEvent(event) {
        if (keep) kept.push(event);
        count += 1;
        watch.notify();
      },
    });
    client.start();
    await Promise.all([host.play(tape.id), watch.until(() => count === tape.frames)]);
    return () => client.stop();
  };
}

async function heapBytes() {
  await sleep(50); // Closing a socket takes a few tasks.
  return host.heapBytes();
}

/**
 * Heap bytes while a tape is loaded. Afterwards nothing refers to the client.
 * @param {Loader} load
 * @param {Tape} tape
 */
async function heapWhileLoaded(load, tape) {
  const before = await heapBytes();
  const close = await load(tape);
  const held = (await heapBytes()) - before;
  close();
  return held;
}

/**
 * Loads the history plain, then with longer texts. The growth, divided by the text that was added,
 * is how many copies of a payload are held.
 * @param {Loader} load
 * @param {Tape} plain
 * @param {Tape} padded
 */
async function measure(load, plain, padded) {
  const wasmBefore = wasmMemoryBytes();
  const heap = await heapWhileLoaded(load, plain);
  const wasm = wasmMemoryBytes();
  const growth = (await heapWhileLoaded(load, padded)) - heap + wasmMemoryBytes() - wasm;
  const copies = growth / (padded.turns * PADDED_TEXTS_PER_TURN * PADDING.length);
  return { heap, wasm: wasm - wasmBefore, copies };
}

export async function run() {
  const [plain, padded] = [await record(), await record(PADDING)];
  const held = {
    'Floor: every event parsed and kept': await measure(stream(true), plain, padded),
    'Ours, stream with `resume`': await measure(stream(false), plain, padded),
    'Ours, `AgentClient`': await measure(agentClient, plain, padded),
  };
  const left = [];
  while (left.length < CYCLES) {
    await heapWhileLoaded(agentClient, plain);
    left.push((await heapBytes()) + wasmMemoryBytes());
  }
  const leak = (left[CYCLES - 1] - left[0]) / (CYCLES - 1) / MB;
  const { copies } = held['Ours, `AgentClient`'];
  return {
    tables: [
      markdownTable(
        ['30,000 events', 'Heap, MB', 'Wasm memory added, MB', 'Copies of a payload'],
        Object.entries(held).map(([name, { heap, wasm, copies }]) => [
          name,
          ...[heap / MB, wasm / MB, copies].map((value) => Math.max(0, value).toFixed(2)),
        ]),
      ),
      markdownTable(
        ['After load and `disconnect()`', ...left.map((_, index) => `Cycle ${index + 1}`)],
        [['Heap and wasm memory of the page, MB', ...left.map((bytes) => figure(bytes / MB))]],
      ),
    ],
    verdicts: [
      atMost('Memory: no payload held twice', copies, 1.1, 'its size'),
      {
        work: 'Memory: flat after `disconnect()`',
        target: 'under 0.1 MB more a cycle',
        measured: `${leak.toFixed(2)} MB`,
        met: leak < 0.1,
      },
    ],
  };
}
