// The fault benchmark: the built package beside its peers, in Chromium, on a bad network.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { parseArgs } from 'node:util';
import { CONTESTANTS } from './faults/contestants.mjs';
import * as cuts from './faults/scenarios/cuts.mjs';
import * as dead from './faults/scenarios/dead-links.mjs';
import * as healthy from './faults/scenarios/healthy-links.mjs';
import { reconnectOn, SIGNALS } from './faults/scenarios/signals.mjs';
import { duration, isMet } from './faults/stage.mjs';
import { startTabs } from './faults/tab.mjs';
import { describeMachine, describePackages } from './shared/machine.mjs';
import { markdownTable, metOrNot, print } from './shared/report.mjs';

const signals = /** @type {(keyof typeof SIGNALS)[]} */ (Object.keys(SIGNALS));

/** @type {Record<string, import('./faults/stage.mjs').Scenario[]>} */
const GROUPS = {
  cuts: [cuts.manyCuts],
  download: [cuts.downloadAfterCut('followed live'), cuts.downloadAfterCut('joined late')],
  reconnect: [cuts.cutToFirstEvent, ...signals.map(reconnectOn)],
  dead: [
    dead.deadAfterSend,
    ...signals.map(dead.deadAfterSignal),
    dead.deadInRun,
    dead.deadWhenIdle,
  ],
  healthy: [healthy.longTool({ send: false }), healthy.longTool({ send: true }), healthy.hiddenTab],
  messages: [dead.messagesIntoDeadLink],
};
/** These keep the machine busy, so they wait for the group that measures milliseconds. */
const HEAVY = ['cuts', 'download'];
const USAGE = `Usage: node benches/faults.mjs [GROUP...] [--quick]
  GROUP    ${Object.keys(GROUPS).join(', ')}; default: all
  --quick  about 2 minutes in place of 11, with fewer cuts and shorter silences`;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { quick: { type: 'boolean', default: false }, help: { type: 'boolean' } },
});
const names = positionals.length > 0 ? positionals : Object.keys(GROUPS);
if (options.help || !names.every((name) => Object.hasOwn(GROUPS, name))) {
  console.error(USAGE);
  process.exit(options.help ? 0 : 2);
}

const machine = describeMachine();
const stage = { tabs: await startTabs(), quick: options.quick };
const start = performance.now();
const stalls = monitorEventLoopDelay();
stalls.enable();
print(
  '# Under faults',
  `${stage.tabs.version}. ${machine}`,
  `Peers: ${describePackages(['@openhands/typescript-client', 'partysocket'])}. "Original" is ` +
    'the first of them. All clients have their default options, with reconnect on.',
  'Each client has its own conversation behind its own TCP fault proxy, on loopback. The Agent ' +
    'Server is a mock; the envelope server is the reference server. For `AgentClient`, the events ' +
    'that are counted are assistant messages, tool calls and tool results.',
  'In the cuts row most events are stored while the client is away, so one that asks for no ' +
    'replay loses most of them.',
  'Simulated: sleep is a jump of `Date.now` by ten minutes, offline is the emulation of ' +
    "Chromium's developer tools, and a tool is a wait during which the mock holds its lock. The " +
    'hidden tab, its slowed timers and the back/forward cache are real.',
);

/** @param {string} name */
async function runGroup(name) {
  const outcomes = await Promise.allSettled(GROUPS[name].map((scenario) => scenario(stage)));
  console.error(`${name} was done after ${Math.round((performance.now() - start) / 1000)} s`);
  return outcomes;
}

const reconnects = names.includes('reconnect') ? runGroup('reconnect') : Promise.resolve([]);
const groups = names.map(async (name) => {
  if (name === 'reconnect') return reconnects;
  if (HEAVY.includes(name)) await reconnects;
  return runGroup(name);
});

const rows = [];
for (const outcome of (await Promise.all(groups)).flat()) {
  if (outcome.status === 'fulfilled') {
    const { measure, target, cells } = outcome.value;
    rows.push([measure, target, metOrNot(isMet(outcome.value)), ...cells.map(({ text }) => text)]);
  } else {
    print(`**A scenario failed:** ${outcome.reason.stack}`);
    process.exitCode = 1;
  }
}
print(markdownTable(['Measure', 'Target', 'Met', ...CONTESTANTS.map(({ name }) => name)], rows));
print(
  `The servers and proxies share one thread. Its 10 ms timer took ${duration(stalls.percentile(99) / 1e6)} at ` +
    `the 99th percentile and ${duration(stalls.max / 1e6)} at worst; a busy machine adds such delays to every time above.`,
);
await stage.tabs.close();
process.exit(); // A scenario that failed may have left trials running.
