import { markdownTable } from '../../shared/report.mjs';
import { WORDS } from '../../shared/turns.mjs';
import { check, compare } from '../compare.mjs';
import { timeThread } from '../page/clocks.mjs';
import { host } from '../page/host.mjs';
import { historyPublished, longHistory } from '../page/long-history.mjs';
import { PROTOCOLS, subscribedClient, textOf } from '../page/our-chat.mjs';
import { agentServer } from '../page/protocols.mjs';
import { perFrame, perFrameTitle } from '../page/transports.mjs';
import { Watch } from '../page/watch.mjs';

/**
 * @typedef {object} Work
 * @property {string} tape
 * @property {number} frames
 * @property {number} greeting How many frames come before the tape.
 * @property {number} [perSecond]
 * @property {(view: ReturnType<typeof subscribedClient>) => Promise<void>} published
 */

const BROWSER = 'The browser: a handler that only counts';
const PARSE = '… and `JSON.parse`';
const OURS = 'Ours, `AgentClient` with a subscriber';

/**
 * @param {number} count
 * @param {number} [perSecond]
 * @returns {Promise<Work>}
 */
async function deltas(count, perSecond) {
  const { opening, delta } = agentServer([]);
  const texts = Array.from({ length: count }, (_, i) => WORDS.ascii[i % WORDS.ascii.length]);
  const reply = texts.join('');
  return {
    tape: await host.record({ greeting: opening, frames: texts.map(delta) }),
    frames: count,
    greeting: opening.length,
    perSecond,
    published: (view) => view.watch.until(() => textOf(view.snapshot.transcript[0]) === reply),
  };
}

/** @returns {Promise<Work>} */
async function history() {
  const { frames, turns } = longHistory(3000);
  return {
    tape: await host.record({ greeting: frames.slice(0, 1), frames: frames.slice(1) }),
    frames: frames.length - 1,
    greeting: 1,
    published: (view) => historyPublished(view, turns),
  };
}

/**
 * @param {Work} work
 * @param {() => Promise<void>} finished
 */
async function play({ tape, frames, perSecond }, finished) {
  const ms = await timeThread(() => Promise.all([host.play(tape, { perSecond }), finished()]));
  return perFrame(ms, frames);
}

/** @param {(frame: MessageEvent) => unknown} handle */
function bare(handle) {
  return async (/** @type {Work} */ work) => {
    const socket = new WebSocket(PROTOCOLS.agentServer.url(work.tape));
    const watch = new Watch();
    let count = -work.greeting;
    socket.onopen = () => socket.send('{}');
    socket.onmessage = (frame) => {
      if (handle(frame)) count += 1;
      watch.notify();
    };
    await watch.until(() => count === 0);
    const sample = await play(work, () => watch.until(() => count >= work.frames));
    check('number of frames', count, work.frames);
    socket.close();
    return sample;
  };
}

/** @param {Work} work */
async function ours(work) {
  const view = subscribedClient({ url: PROTOCOLS.agentServer.url(work.tape) });
  await host.listening(work.tape);
  const sample = await play(work, () => work.published(view));
  view.close();
  return sample;
}

/** @param {import('../compare.mjs').Settings} settings */
export async function run(settings) {
  const results = await compare(settings, {
    cases: {
      'Deltas in a burst': await deltas(3000),
      // Elapsed time says nothing about frames that come at a set rate.
      ...(settings.chromium && { '1,000 deltas a second': await deltas(300, 1000) }),
      'A replayed history': await history(),
    },
    contestants: {
      [BROWSER]: bare(() => true),
      [PARSE]: bare(({ data }) => JSON.parse(data)),
      [OURS]: ours,
    },
    rounds: 7,
  });
  /** @param {string} work */
  const shares = (work) => {
    const [browser, parsed] = [BROWSER, PARSE].map((name) => results.ratio(work, name, OURS) * 100);
    return [work, ...[browser, parsed - browser, 100 - parsed].map((x) => `${Math.round(x)}%`)];
  };
  const head = ["Share of a frame's cost", 'Browser', '`JSON.parse`', 'This package'];
  return {
    tables: [
      results.table(perFrameTitle(settings), { baseline: BROWSER }),
      markdownTable(head, results.cases.map(shares)),
    ],
  };
}
