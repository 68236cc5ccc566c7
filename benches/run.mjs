// The speed benchmark: the built package beside its peers, in real browsers.
import { parseArgs } from 'node:util';
import { describeMachine, describePackages } from './shared/machine.mjs';
import { markdownTable, metOrNot, print } from './shared/report.mjs';
import { launchChromium, launchFirefox } from './shared/browsers.mjs';
import { ROWS } from './speed/catalog.mjs';
import { startHost } from './speed/host.mjs';
import { collectProfiles } from './speed/profile.mjs';

/** @type {Record<string, typeof launchFirefox>} */
const BROWSERS = { chromium: launchChromium, firefox: launchFirefox };
const USAGE = `Usage: node benches/run.mjs [ROW...] [--browser NAME] [--effort N] [--profile]
  ROW        ${Object.keys(ROWS).join(', ')}; default: all
  --browser  ${Object.keys(BROWSERS).join(' or ')}; default: both
  --effort   multiplies the number of rounds; default: 1
  --profile  prints where our contestants spend their time in Chromium, in place of figures`;
const PEERS = [
  '@openhands/typescript-client',
  'partysocket',
  'ai',
  '@ai-sdk/react',
  '@ag-ui/client',
];
/** The targets are set for Chromium, so Firefox gets fewer rounds. */
const FIREFOX_EFFORT = 0.5;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    browser: { type: 'string' },
    effort: { type: 'string', default: '1' },
    profile: { type: 'boolean', default: false },
    help: { type: 'boolean', default: false },
  },
});
const { profile } = options;
const effort = Number(options.effort);
const rowNames = positionals.length > 0 ? positionals : Object.keys(ROWS);
const onlyBrowser = profile ? 'chromium' : options.browser;
const browserNames = onlyBrowser ? [onlyBrowser] : Object.keys(BROWSERS);
const understood =
  effort > 0 &&
  rowNames.every((name) => Object.hasOwn(ROWS, name)) &&
  browserNames.every((name) => Object.hasOwn(BROWSERS, name));
if (options.help || !understood) {
  console.error(USAGE);
  process.exit(options.help ? 0 : 2);
}

/** @param {string} browserName */
async function runIn(browserName) {
  const chromium = browserName === 'chromium';
  const names = rowNames.filter((name) => chromium || !ROWS[name].chromiumOnly);
  if (names.length === 0) return;
  const settings = { chromium, profile, effort: chromium ? effort : effort * FIREFOX_EFFORT };
  const host = await startHost(BROWSERS[browserName]);
  const { devTools, version } = host.browser;
  const takeProfiles =
    profile && devTools ? await collectProfiles(devTools, host.script) : undefined;
  const verdicts = [];
  print(`## ${version}`);

  for (const name of names) {
    const { about, inNode } = ROWS[name];
    const start = performance.now();
    print(`### ${name}`, about);
    try {
      const report = await (inNode
        ? inNode(host, settings)
        : (await host.open(name)).run(settings));
      print(...(takeProfiles?.() ?? report.tables));
      verdicts.push(...(report.verdicts ?? []));
    } catch (error) {
      print(`**Failed:** ${/** @type {Error} */ (error).message}`);
      process.exitCode = 1;
    }
    console.error(`${name} took ${Math.round((performance.now() - start) / 1000)} s\n`);
  }
  await host.close();

  if (profile || verdicts.length === 0) return;
  const rows = verdicts.map((v) => [v.work, v.target, v.measured, metOrNot(v.met)]);
  print('### Targets', markdownTable(['Work', 'Target', 'Measured', 'Met'], rows));
}

print(
  '# Speed and size',
  describeMachine(),
  `Peers: ${describePackages([...PEERS, 'react'])}. "Original" is the first of them.`,
  'Contestants take turns after a warm-up, and every result is checked. A figure is the median ' +
    'of the rounds. A ratio is the median of the ratios within each round, against the line ' +
    'that has none; lower is better.',
);
for (const name of browserNames) await runIn(name);
