// The Node half of the start-up row, which needs a new page for each sample.
import { figure } from '../shared/report.mjs';
import { compare, profileTitle } from './compare.mjs';

const FULL_SPEED = 'Full speed';

/**
 * @param {import('./host.mjs').Host} host
 * @param {import('./compare.mjs').Settings} settings
 */
export async function measureColdStart(host, settings) {
  /** @param {number} rate */
  const slowDown = (rate) => host.browser.devTools?.Emulation.setCPUThrottlingRate({ rate });
  /** @param {string} starter */
  const contestant = (starter) => async (/** @type {number} */ rate) => {
    const page = await host.open('startup');
    await slowDown(rate);
    const time = await page.sampleOnce(starter, profileTitle);
    await slowDown(1);
    return { time };
  };
  const results = await compare(settings, {
    cases: { [FULL_SPEED]: 1, ...(settings.chromium && { 'CPU 4 times slower': 4 }) },
    contestants: {
      Original: contestant('original'),
      'Ours, stream': contestant('stream'),
      'Ours, `AgentClient`': contestant('agent'),
    },
    rounds: 5,
  });
  const verdicts = results.ours.map((name) => {
    const ms = results.median(FULL_SPEED, name);
    const measured = `${figure(ms)} ms`;
    return { work: `Start-up: ${name}`, target: 'under 10 ms', measured, met: ms < 10 };
  });
  return { tables: [results.table('ms', { baseline: 'Original' })], verdicts };
}
