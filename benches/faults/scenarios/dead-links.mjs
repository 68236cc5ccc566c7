// Links that carry nothing and never close, while new connections work.
import { setTimeout as sleep } from 'node:timers/promises';
import { isAgentClient } from '../contestants.mjs';
import { connectAndHear, duration, eachTrial, inTab, timeCell } from '../stage.mjs';
import { HEALTHY_MS } from './cuts.mjs';
import { giveSignal } from './signals.mjs';

/**
 * @typedef {import('../stage.mjs').Scenario} Scenario
 * @typedef {import('../trial.mjs').Trial} Trial
 */

const MESSAGES = 12;

/** @param {import('../stage.mjs').Stage} stage */
const limitOf = ({ quick }) => (quick ? 70_000 : 120_000);

/**
 * A link counts as replaced when the application is given an event that was stored after it died.
 * @param {string} when
 * @param {number} targetMs
 * @param {(trials: Trial[], tab: import('../tab.mjs').Tab) => Promise<number>} kill
 *   Black-holes the links, and resolves to the time from which the target counts.
 * @returns {Scenario}
 */
function replaced(when, targetMs, kill) {
  return async (stage) => {
    const limitMs = limitOf(stage);
    const cells = await inTab(stage, async (trials, tab) => {
      await Promise.all(trials.map(connectAndHear));
      await sleep(HEALTHY_MS);
      const since = await kill(trials, tab);
      const heard = await Promise.all(trials.map((t) => t.nextHeardAt({ everyMs: 500, limitMs })));
      return heard.map((at) => timeCell(at - since, { targetMs, limitMs }));
    });
    return { measure: `Dead link replaced ${when}`, target: duration(targetMs), cells };
  };
}

/** @param {Trial[]} trials */
function blackHole(trials) {
  for (const { proxy } of trials) proxy.blackHoleExisting();
  return Date.now();
}

/**
 * The worst moment for a link to die is just after it has carried something.
 * @param {(trial: Trial) => unknown} lastTraffic
 */
function justAfter(lastTraffic) {
  return async (/** @type {Trial[]} */ trials) => {
    trials.forEach(lastTraffic);
    await sleep(500);
    return blackHole(trials);
  };
}

export const deadAfterSend = replaced('after a send', 5000, async (trials) => {
  const since = blackHole(trials);
  await Promise.all(trials.map((trial) => trial.send('Are you there?')));
  return since;
});

/** @param {import('./signals.mjs').Signal} signal */
export const deadAfterSignal = (signal) =>
  replaced(`after a signal: ${signal}`, 5000, (trials, tab) =>
    giveSignal(tab, signal, () => blackHole(trials)),
  );

export const deadInRun = replaced(
  'during a run',
  20_000,
  justAfter((trial) => trial.backend.startReply()),
);

export const deadWhenIdle = replaced(
  'when idle',
  60_000,
  justAfter((trial) => trial.storeTurn()),
);

/** @type {Scenario} */
export async function messagesIntoDeadLink(stage) {
  const texts = Array.from({ length: MESSAGES }, (_, index) => `echo message ${index}`);
  const cells = await eachTrial(stage, async (trial) => {
    await connectAndHear(trial);
    // One message first, so that a connection kept for REST dies with the socket.
    await trial.send('echo before');
    await sleep(2000);
    blackHole([trial]);
    for (const text of texts) {
      await trial.send(text);
      await sleep(250);
    }
    await sleep(limitOf(stage));

    const received = trial.backend.received();
    if (!received.includes('echo before')) throw new Error(`${trial.contestant.name} cannot send`);
    /** @param {(arrivals: number) => boolean} test */
    const arrived = (test) => texts.filter((t) => test(received.filter((r) => r === t).length));
    const missing = arrived((count) => count === 0);
    const warnings = await trial.warnings();
    const unnamed = missing.filter((text) => !warnings.texts.includes(text)).length;
    const silent = Math.max(0, unnamed - warnings.unnamed);
    const doubled = arrived((count) => count > 1).length;
    const counts = {
      once: arrived((count) => count === 1).length,
      marked: missing.length - silent,
      doubled,
      'lost silently': silent,
    };
    const parts = Object.entries(counts).filter(([, count]) => count > 0);
    const text = parts.map(([fate, count]) => `${count} ${fate}`).join(', ');
    return { text, met: silent + doubled === 0 };
  });
  return {
    measure: `${MESSAGES} messages sent into a dead link`,
    target: 'delivered once, or marked, for `AgentClient`',
    appliesTo: isAgentClient,
    cells,
  };
}
