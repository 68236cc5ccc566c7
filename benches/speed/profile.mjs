// Turns the CPU profiles that a page records around its timed work into tables of self time.
import { figure, markdownTable, sum } from '../shared/report.mjs';

const TOP = 12;
const SAMPLING_MICROS = 100;

/**
 * Starts collecting. The function that it resolves to gives the tables since its last call.
 * @param {import('../shared/browsers.mjs').DevTools} devTools
 */
export async function collectProfiles({ Profiler }) {
  /** @type {Map<string, Map<string, number>>} Samples by title, then by function. */
  const profiles = new Map();
  Profiler.on('consoleProfileFinished', ({ title = '', profile }) => {
    const hits = profiles.get(title) ?? new Map();
    profiles.set(title, hits);
    for (const { callFrame, hitCount = 0 } of profile.nodes) {
      const name = callFrame.functionName || `(anonymous, line ${callFrame.lineNumber + 1})`;
      if (name !== '(idle)') hits.set(name, (hits.get(name) ?? 0) + hitCount);
    }
  });
  await Profiler.enable();
  await Profiler.setSamplingInterval({ interval: SAMPLING_MICROS });

  return () => {
    const tables = [...profiles].map(([title, hits]) => {
      const total = sum([...hits.values()]);
      const top = [...hits].sort((a, b) => b[1] - a[1]).slice(0, TOP);
      const rows = top.map(([name, count]) => [`\`${name}\``, `${figure((count / total) * 100)}%`]);
      return markdownTable([title, 'Self time'], rows);
    });
    profiles.clear();
    return tables;
  };
}
