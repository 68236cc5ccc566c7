// Runs the checks and test suites: all everyday stages, or those named (`npm test -- eslint node`).
// A failure does not stop the later stages, so one run shows everything that is wrong.
import { everydayStages, stages } from './stages.mjs';
import { main, progress, run, ScriptError } from './tools/shell.mjs';

await main(() => {
  const names = process.argv.length > 2 ? process.argv.slice(2) : everydayStages;
  const unknown = names.find((name) => !Object.hasOwn(stages, name));
  if (unknown) {
    throw new ScriptError(`No stage "${unknown}". Choose from: ${Object.keys(stages).join(', ')}.`);
  }

  run(process.execPath, ['scripts/build/index.mjs']);

  const results = names.map((name, index) => {
    progress(`[${index + 1}/${names.length}] ${name}`);
    const start = Date.now();
    let passed = true;
    try {
      stages[name]();
    } catch (error) {
      if (!(error instanceof ScriptError)) throw error;
      console.error(error.message);
      passed = false;
    }
    return { name, passed, seconds: Math.round((Date.now() - start) / 1000) };
  });

  console.log();
  for (const { name, passed, seconds } of results) {
    console.log(`${passed ? 'ok    ' : 'FAILED'} ${name.padEnd(10)} ${seconds} s`);
  }
  if (results.some(({ passed }) => !passed)) process.exitCode = 1;
});
