// What the scenarios share: a tab with trials in it, and the lines of the result table.
import { figure } from '../shared/report.mjs';
import { CONTESTANTS, isOurs } from './contestants.mjs';
import { Trial } from './trial.mjs';

/**
 * @typedef {import('./contestants.mjs').Contestant} Contestant
 * @typedef {{ tabs: import('./tab.mjs').Tabs, quick: boolean }} Stage
 * @typedef {{ text: string, met: boolean }} Cell
 * @typedef {object} Line
 * @property {string} measure
 * @property {string} target
 * @property {Cell[]} cells One for each contestant.
 * @property {(contestant: Contestant) => boolean} [appliesTo] Default: all of ours.
 * @typedef {(stage: Stage) => Promise<Line>} Scenario
 */

/**
 * Runs `work` on a new tab that has a trial, not yet connected, for each of `contestants`.
 * @template T
 * @param {Stage} stage
 * @param {(trials: Trial[], tab: import('./tab.mjs').Tab) => Promise<T>} work
 */
export async function inTab({ tabs }, work, contestants = CONTESTANTS) {
  const tab = await tabs.open();
  const trials = await Promise.all(contestants.map((each) => Trial.create(each, tab)));
  try {
    const result = await work(trials, tab);
    if (tab.errors.length > 0) throw new Error(`Uncaught in the page: ${tab.errors[0]}`);
    return result;
  } finally {
    await tab.close();
    await Promise.all(trials.map((trial) => trial.close()));
  }
}

/**
 * For scenarios in which each contestant goes at its own pace.
 * @param {Stage} stage
 * @param {(trial: Trial) => Promise<Cell>} work
 */
export const eachTrial = (stage, work) => inTab(stage, (trials) => Promise.all(trials.map(work)));

/**
 * Connects, and proves that events arrive.
 * @param {Trial} trial
 */
export async function connectAndHear(trial) {
  await trial.connect();
  const at = await trial.nextHeardAt({ everyMs: 500, limitMs: 30_000 });
  if (at === Infinity) throw new Error(`${trial.contestant.name} hears nothing on a healthy link`);
}

/** @param {number} ms */
export const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${figure(ms / 1000)} s`);

/**
 * @param {number} ms Infinity if it did not happen within `limitMs`.
 * @param {{ targetMs: number, limitMs: number }} bounds
 * @returns {Cell}
 */
export function timeCell(ms, { targetMs, limitMs }) {
  const text = ms === Infinity ? `not in ${duration(limitMs)}` : duration(ms);
  return { text, met: ms <= targetMs };
}

/** @param {Line} line */
export function isMet({ cells, appliesTo = isOurs }) {
  return cells.every(({ met }, index) => met || !appliesTo(CONTESTANTS[index]));
}
