// Turns the CPU profiles that a page records around its timed work into tables of self time.
import { readFileSync } from 'node:fs';
import { namedWasmFile } from '../../scripts/build/paths.mjs';
import { readFunctions } from '../../scripts/build/wasm/reader.mjs';
import { figure, markdownTable, sum } from '../shared/report.mjs';

const TOP = 20;
const NAME_LENGTH = 90;
const SAMPLING_MICROS = 100;

/**
 * Starts collecting. The function that it resolves to gives the tables since its last call.
 * @param {import('../shared/browsers.mjs').DevTools} devTools
 * @param {() => string} script The source of the current page.
 */
export async function collectProfiles({ Profiler }, script) {
  const wasmNames = new Map(
    readFunctions(readFileSync(namedWasmFile)).map(({ index, name }) => [
      `wasm-function[${index}]`,
      name
        .replace(/\\\w\w/g, (escape) => String.fromCharCode(parseInt(escape.slice(1), 16)))
        .replace(/conversation_event_stream::|::h[\da-f]{16}/g, ''),
    ]),
  );
  /** @type {Map<string, Map<string, number>>} Samples by title, then by function. */
  const profiles = new Map();
  Profiler.on('consoleProfileFinished', ({ title = '', profile }) => {
    const hits = profiles.get(title) ?? new Map();
    profiles.set(title, hits);
    const lines = script().split('\n');
    for (const { callFrame, hitCount = 0 } of profile.nodes) {
      const { functionName, url, lineNumber } = callFrame;
      if (functionName === '(idle)') continue;
      // The glue's functions have short names or none, so their source stands in.
      const unnamed = functionName.length <= 2 && url.endsWith('.js');
      const source = lines.slice(lineNumber, lineNumber + 2).join(' ');
      const fullName = wasmNames.get(functionName) ?? (unnamed ? source : functionName);
      const name = fullName.replace(/[\s`|]+/g, ' ').slice(0, NAME_LENGTH);
      hits.set(name, (hits.get(name) ?? 0) + hitCount);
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
