import { once } from 'node:events';
import http from 'node:http';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';
import { chromiumPath } from '../../scripts/tools/index.mjs';

const checkout = fileURLToPath(new URL('../..', import.meta.url));
const exposePackage = `import * as lib from 'conversation-event-stream'; globalThis.lib = lib;`;
const html = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<div id="root"></div><script type="module" src="/bundle.js"></script>`;

/** @typedef {import('playwright-core').Page & { errors: Error[] }} WatchedPage */

/**
 * Starts the system's Chromium, headless.
 * @param {string[]} [args] Further command-line flags.
 */
export function launchChromium(args = []) {
  return chromium.launch({
    executablePath: chromiumPath(),
    args: ['--disable-gpu', '--disable-quic', ...args],
  });
}

/**
 * Opens a tab. Its `errors` collects uncaught exceptions and unhandled rejections.
 * @param {import('playwright-core').Browser | import('playwright-core').BrowserContext} browser
 * @param {string} url
 * @returns {Promise<WatchedPage>}
 */
export async function openPage(browser, url) {
  const page = Object.assign(await browser.newPage(), { errors: /** @type {Error[]} */ ([]) });
  page.on('pageerror', (error) => page.errors.push(error));
  await page.goto(url);
  return page;
}

/**
 * @typedef {object} BundleOptions
 * @property {string} [script] The page's module (JSX allowed). By default it puts the built
 *   package's exports on `globalThis.lib`.
 * @property {string} [resolveDir] Where the script's imports are resolved. Default: the checkout.
 */

/**
 * Bundles a script and serves it, in an otherwise empty page, on a free loopback port.
 * @param {BundleOptions} [options]
 */
export async function serveBundle({ script = exposePackage, resolveDir = checkout } = {}) {
  const { outputFiles } = await build({
    stdin: { contents: script, resolveDir, loader: 'jsx' },
    bundle: true,
    format: 'esm',
    jsx: 'automatic',
    write: false,
  });
  const server = http.createServer((request, response) => {
    const isScript = request.url === '/bundle.js';
    response.setHeader('content-type', isScript ? 'text/javascript' : 'text/html');
    response.end(isScript ? outputFiles[0]?.contents : html);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  return {
    port,
    url: `http://127.0.0.1:${port}/`,
    async close() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}

/**
 * `serveBundle` and `launchChromium` together: what most test files need in `before`.
 * @param {BundleOptions & { args?: string[] }} [options]
 */
export async function startBrowser({ args, ...bundle } = {}) {
  const site = await serveBundle(bundle);
  const browser = await launchChromium(args).catch(async (error) => {
    await site.close();
    throw error;
  });
  return {
    browser,
    url: site.url,
    newPage: (url = site.url) => openPage(browser, url),
    async close() {
      await browser.close();
      await site.close();
    },
  };
}
