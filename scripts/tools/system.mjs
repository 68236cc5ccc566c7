// Browsers, their drivers and nginx: programs that come from the operating system's packages.
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram, progress, run, ScriptError, toolsDir } from './shell.mjs';

const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
const unpackedDir = join(toolsDir, 'debian');

/**
 * What packages recommend includes services that listen on the network.
 * @param {string[]} packages
 */
function install(packages) {
  run('apt-get', ['install', '-qq', '--no-install-recommends', ...packages], { env });
}

/** @param {string[]} packages */
function unpack(packages) {
  mkdirSync(unpackedDir, { recursive: true });
  run('apt-get', ['download', '-qq', ...packages], { cwd: unpackedDir });
  for (const file of readdirSync(unpackedDir).filter((name) => name.endsWith('.deb'))) {
    run('dpkg', ['--extract', file, '.'], { cwd: unpackedDir });
  }
}

/**
 * @param {string} variable The environment variable that overrides the search.
 * @param {string[]} names What the program is called on various systems.
 * @param {string[]} packages The Debian packages that provide it.
 */
function systemProgram(variable, names, packages, provide = install) {
  const find = () => process.env[variable] ?? findProgram(...names);
  if (!find() && process.getuid?.() === 0 && findProgram('apt-get')) {
    progress(`Installing ${packages.join(', ')} with apt`);
    run('apt-get', ['update', '-qq'], { env });
    provide(packages);
  }
  const path = find();
  if (path) return path;
  throw new ScriptError(
    `${names[0]} is missing. Install it (on Debian: sudo apt-get install ${packages.join(' ')}), ` +
      `or set ${variable} to its path.`,
  );
}

export const chromiumPath = () =>
  systemProgram(
    'CHROMIUM',
    [
      'chromium',
      'chromium-browser',
      'google-chrome',
      '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    ],
    ['chromium'],
  );

export const chromedriverPath = () =>
  systemProgram('CHROMEDRIVER', ['chromedriver'], ['chromium-driver']);

export const firefoxPath = () =>
  systemProgram(
    'FIREFOX',
    ['firefox', 'firefox-esr', '/Applications/Firefox.app/Contents/MacOS/firefox'],
    ['firefox-esr'],
  );

export const webkitDriverPath = () =>
  systemProgram('WEBKIT_DRIVER', ['WebKitWebDriver'], ['webkit2gtk-driver']);

/** WebKitGTK has no headless mode, so it needs a virtual display. */
export const xvfbRunPath = () => systemProgram('XVFB_RUN', ['xvfb-run'], ['xvfb', 'xauth']);

/** Only unpacked, because installing it starts a server on port 80. */
export const nginxPath = () =>
  systemProgram('NGINX', ['nginx', join(unpackedDir, 'usr/sbin/nginx')], ['nginx'], unpack);
