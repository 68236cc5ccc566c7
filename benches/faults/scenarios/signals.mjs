// Signs that the network may have changed, and how soon a client acts on them.
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../../tests/support/until.mjs';
import { median } from '../../shared/report.mjs';
import { connectAndHear, inTab, timeCell } from '../stage.mjs';
import { HEALTHY_MS } from './cuts.mjs';

/**
 * @typedef {import('../tab.mjs').Tab} Tab
 * @typedef {keyof typeof SIGNALS} Signal
 */

const OUTAGE_MS = 10_000;
const LIMIT_MS = 45_000;

/** Each takes the page away, and resolves to what brings it back. */
export const SIGNALS = {
  '`online`': (/** @type {Tab} */ tab) => tab.goOffline(),
  'Back from the back/forward cache': (/** @type {Tab} */ tab) => tab.leave(),
  'Visible again': (/** @type {Tab} */ tab) => tab.hide(),
  'Awake from sleep': async (/** @type {Tab} */ tab) => () => tab.call('wake'),
};

/**
 * @param {Tab} tab
 * @param {Signal} signal
 * @param {() => unknown} whileAway
 * @returns {Promise<number>} When the page got the signal.
 */
export async function giveSignal(tab, signal, whileAway) {
  const comeBack = await SIGNALS[signal](tab);
  await whileAway();
  const since = Date.now();
  await comeBack();
  return until(async () => {
    const at = await tab.call('signalledAt');
    return at >= since ? at : undefined;
  });
}

/**
 * @param {Signal} signal
 * @returns {import('../stage.mjs').Scenario}
 */
export function reconnectOn(signal) {
  return async (stage) => {
    const repeats = stage.quick ? 1 : 5;
    const cells = await inTab(stage, async (trials, tab) => {
      await Promise.all(trials.map(connectAndHear));
      /** @type {number[][]} */
      const rounds = [];
      while (rounds.length < repeats) {
        await sleep(HEALTHY_MS);
        for (const { proxy } of trials) {
          proxy.refuse();
          proxy.cut();
        }
        await sleep(OUTAGE_MS); // Long enough for every contestant to be deep in its backoff.
        const at = await giveSignal(tab, signal, () => trials.forEach(({ proxy }) => proxy.heal()));
        await until(() => trials.every((t) => t.connected) || Date.now() > at + LIMIT_MS);
        rounds.push(trials.map((t) => (t.connected ? Math.max(0, t.connectedAt - at) : Infinity)));
      }
      return trials.map((_, index) =>
        timeCell(median(rounds.map((round) => round[index])), { targetMs: 250, limitMs: LIMIT_MS }),
      );
    });
    const measure = `${signal} after a 10 s outage, to connected, median of ${repeats}`;
    return { measure, target: '250 ms', cells };
  };
}
