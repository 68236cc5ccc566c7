// Starts browsers with no automation attached. A test driver has every WebSocket frame copied to
// the inspector, which costs more than all the work that is measured here.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import connectDevTools from 'chrome-remote-interface';
import { chromiumPath, firefoxPath } from '../../scripts/tools/index.mjs';
import { until } from '../../tests/support/until.mjs';

/**
 * @typedef {import('chrome-remote-interface').Client} DevTools
 * @typedef {object} Browser
 * @property {string} version
 * @property {() => Promise<void>} close
 * @property {DevTools} [devTools] Chromium only: attached to the first tab.
 */

const FIREFOX_PREFERENCES = {
  'network.dns.disableIPv6': true,
  'privacy.reduceTimerPrecision': false,
  'dom.max_script_run_time': 0,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'browser.aboutwelcome.enabled': false,
};

/** @param {string} url */
export async function launchChromium(url) {
  const profile = await newProfile();
  const browser = await start(chromiumPath(), profile, [
    '--headless',
    '--disable-gpu',
    '--no-first-run',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
    // Each window would start further processes for its own toolbar.
    '--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI',
    '--host-resolver-rules=MAP *.localhost 127.0.0.1',
    '--js-flags=--expose-gc',
    '--remote-debugging-port=0',
    `--user-data-dir=${profile}`,
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    url,
  ]);
  // The port and then the tab appear some time after the process.
  const endpoint = { host: '127.0.0.1', port: 0, local: true };
  const attach = async () => {
    endpoint.port = parseInt(await readFile(join(profile, 'DevToolsActivePort'), 'utf8'));
    if (!endpoint.port) return undefined;
    const tab = (await connectDevTools.List(endpoint)).find(({ type }) => type === 'page');
    return tab && connectDevTools({ ...endpoint, target: tab });
  };
  const devTools = await until(() => attach().catch(() => undefined), { what: 'Chromium' });
  return { ...browser, devTools, endpoint };
}

/** @param {string} url */
export async function launchFirefox(url) {
  const profile = await newProfile();
  const lines = Object.entries(FIREFOX_PREFERENCES).map(([k, v]) => `user_pref("${k}", ${v});`);
  await writeFile(join(profile, 'user.js'), lines.join('\n'));
  return start(firefoxPath(), profile, ['--headless', '--no-remote', '--profile', profile, url]);
}

const newProfile = () => mkdtemp(join(tmpdir(), 'bench-profile-'));

/**
 * @param {string} program
 * @param {string} profile
 * @param {string[]} args
 * @returns {Promise<Browser>}
 */
async function start(program, profile, args) {
  const version = execFileSync(program, ['--version'], { encoding: 'utf8', stdio: 'pipe' }).trim();
  const child = spawn(program, args, { stdio: 'ignore' });
  const exited = once(child, 'exit');
  process.once('exit', () => child.kill());
  process.once('SIGTERM', () => process.exit(1));
  return {
    version,
    async close() {
      child.kill();
      await exited;
      await rm(profile, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}
