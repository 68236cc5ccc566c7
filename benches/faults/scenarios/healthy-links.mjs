// Links that are silent for good reason, and must not be reported as lost.
import { setTimeout as sleep } from 'node:timers/promises';
import { connectAndHear, duration, eachTrial, inTab } from '../stage.mjs';

/** @typedef {import('../stage.mjs').Scenario} Scenario */

const MESSAGE = 'echo while the tool runs';
const CATCH_UP_MS = 5000;

/** @param {import('../stage.mjs').Stage} stage */
const silenceOf = ({ quick }) => (quick ? 90_000 : 600_000);

/**
 * Reports count only if the link still works afterwards.
 * @param {import('../trial.mjs').Trial} trial
 * @param {string[]} [faults]
 */
function reportsOf(trial, faults = []) {
  const { lost, doubled } = trial.tally();
  if (lost > 0) faults.push(`${lost} events lost`);
  if (doubled > 0) faults.push(`${doubled} events doubled`);
  const ages = trial.losses.map((at) => `${duration(Date.now() - at)} before the end`);
  const notes = [...ages.slice(0, 3), ...faults];
  return { text: [trial.losses.length, ...notes].join(', '), met: notes.length === 0 };
}

/**
 * @param {{ send: boolean }} options A message sent in mid-tool gets no echo until the tool ends.
 * @returns {Scenario}
 */
export function longTool({ send }) {
  return async (stage) => {
    const cells = await eachTrial(stage, async (trial) => {
      await connectAndHear(trial);
      const endTool = trial.startTool();
      await sleep(1000);
      if (send) await trial.send(MESSAGE);
      await sleep(silenceOf(stage) - 1000);
      endTool();
      await sleep(CATCH_UP_MS);
      const arrivals = trial.backend.received().filter((text) => text === MESSAGE).length;
      return reportsOf(trial, arrivals === Number(send) ? [] : [`message arrived ${arrivals}×`]);
    });
    const during = `a tool of ${duration(silenceOf(stage))}${send ? ', with a message sent' : ''}`;
    return { measure: `Healthy link reported lost during ${during}`, target: '0', cells };
  };
}

/** @type {Scenario} */
export function hiddenTab(stage) {
  return inTab(stage, async (trials, tab) => {
    await Promise.all(trials.map(connectAndHear));
    await tab.call('watchTimers');
    const show = await tab.hide();
    await sleep(silenceOf(stage));
    for (const trial of trials) trial.storeTurn();
    await show();
    await sleep(CATCH_UP_MS);
    const timers = `timers up to ${duration(await tab.call('slowestTimerMs'))} apart`;
    return {
      measure: `Healthy link reported lost in a tab hidden for ${duration(silenceOf(stage))}, ${timers}`,
      target: '0',
      cells: trials.map((trial) => reportsOf(trial)),
    };
  });
}
