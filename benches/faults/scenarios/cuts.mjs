// Connections that are cut, which a client sees at once.
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { figure, median, sum } from '../../shared/report.mjs';
import { CONTESTANTS, isAgentClient } from '../contestants.mjs';
import { connectAndHear, eachTrial, inTab, timeCell } from '../stage.mjs';

/**
 * @typedef {import('../stage.mjs').Scenario} Scenario
 * @typedef {import('../trial.mjs').Trial} Trial
 */

/** Longer than any contestant needs to count a connection as healthy. */
export const HEALTHY_MS = 5500;
const LIMIT_MS = 60_000;
/**
 * A contestant's conversations take turns at this pace. When all cut as fast as they could,
 * handshakes in every tab took longer than the clients' timeouts.
 */
const STAGGER_MS = 600;
const TURNS_WHILE_AWAY = 3;
const LONG_CONVERSATION = 5000;

/** @param {unknown[]} events */
const bytesOf = (events) => Buffer.byteLength(JSON.stringify(events));

/**
 * Cuts, stores a few turns while the client is away, and cuts again at a random byte of what it
 * has missed. All the while the conversation goes on, during replays too.
 * @param {Trial} trial
 * @param {number} pairs
 * @param {number} periodMs The least time for a pair of cuts.
 */
async function cutRepeatedly(trial, pairs, periodMs) {
  const { proxy, backend } = trial;
  await trial.connect();
  backend.duringEachReplay(() => trial.storeTurn());
  for (let pair = 0; pair < pairs; pair++) {
    const period = sleep(periodMs);
    proxy.cut();
    const known = backend.events().length;
    for (let turn = 0; turn < TURNS_WHILE_AWAY; turn++) trial.storeTurn();
    const secondCut = proxy.cutAfterBytes(randomInt(1, bytesOf(backend.events().slice(known))));
    const ticker = setInterval(() => trial.storeTurn(), 1000);
    await Promise.race([secondCut, sleep(LIMIT_MS, undefined, { ref: false })]);
    clearInterval(ticker);
    if ((await trial.nextHeardAt({ everyMs: 500, limitMs: LIMIT_MS })) === Infinity) {
      throw new Error(`${trial.contestant.name} did not come back after a cut`);
    }
    await period;
  }
  await trial.caughtUp();
  return { ...trial.tally(), stored: trial.expected.length };
}

/** @type {Scenario} */
export async function manyCuts(stage) {
  // A stream waits a second or more after each cut, so the cuts are shared among conversations.
  const [conversations, pairs] = stage.quick ? [10, 2] : [25, 20];
  const cells = CONTESTANTS.map(async (contestant) => {
    const tallies = await inTab(
      stage,
      (trials) =>
        Promise.all(
          trials.map(async (trial, index) => {
            await sleep(index * STAGGER_MS);
            return cutRepeatedly(trial, pairs, conversations * STAGGER_MS);
          }),
        ),
      Array(conversations).fill(contestant),
    );
    const [lost, doubled, stored] = /** @type {const} */ (['lost', 'doubled', 'stored']).map(
      (field) => sum(tallies.map((tally) => tally[field])),
    );
    const text = `${figure(lost)} lost, ${figure(doubled)} doubled of ${figure(stored)}`;
    return { text, met: lost + doubled === 0 };
  });
  return {
    measure: `Stored events over ${figure(conversations * pairs * 2)} cuts, half aimed at replays`,
    target: '0 lost, 0 doubled',
    cells: await Promise.all(cells),
  };
}

/**
 * @param {'followed live' | 'joined late'} how A client that joins late has no cursor yet.
 * @returns {Scenario}
 */
export function downloadAfterCut(how) {
  /** @param {Trial} trial */
  async function measure(trial) {
    const { proxy, backend } = trial;
    if (how === 'followed live') await trial.connect();
    while (backend.events().length < LONG_CONVERSATION) {
      for (let turn = 0; turn < 10; turn++) trial.storeTurn();
      await sleep(50);
    }
    await (how === 'joined late' ? trial.connect() : trial.quiet());
    const size = bytesOf(backend.events());
    const before = proxy.bytes.down;
    const known = trial.expected.length;
    proxy.cut();
    trial.storeTurn();
    await trial.nextHeardAt({ everyMs: 3000, limitMs: LIMIT_MS });
    await trial.caughtUp();
    const { lost } = trial.tally();
    // The new events that arrived were downloaded for the first time.
    const fresh = (bytesOf(backend.events()) - size) * (1 - lost / (trial.expected.length - known));
    const share = (Math.max(0, proxy.bytes.down - before - fresh) / size) * 100;
    return {
      text: `${share.toFixed(2)}%${lost ? `, ${lost} lost` : ''}`,
      met: share < 1 && lost === 0,
    };
  }
  return async (stage) => ({
    measure: `Downloaded again after a cut, of 5,000 events ${how}`,
    target: 'under 1%',
    cells: await eachTrial(stage, measure),
  });
}

/** @type {Scenario} */
export async function cutToFirstEvent(stage) {
  const cuts = stage.quick ? 3 : 11;
  const cells = await eachTrial(stage, async (trial) => {
    await connectAndHear(trial);
    const waits = [];
    while (waits.length < cuts) {
      await sleep(HEALTHY_MS);
      const cutAt = Date.now();
      trial.proxy.cut();
      waits.push((await trial.nextHeardAt({ everyMs: 50, limitMs: LIMIT_MS })) - cutAt);
    }
    return timeCell(median(waits), { targetMs: 100, limitMs: LIMIT_MS });
  });
  return {
    measure: `Cut to first event, median of ${cuts}`,
    target: '100 ms for `AgentClient`',
    appliesTo: isAgentClient,
    cells,
  };
}
