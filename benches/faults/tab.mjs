// Tabs of Chromium that run the benchmark's page, and the page signals that they can be given.
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import connectDevTools from 'chrome-remote-interface';
import { serveBundle } from '../../tests/support/browser.mjs';
import { until } from '../../tests/support/until.mjs';
import { launchChromium } from '../shared/browsers.mjs';

/**
 * @typedef {import('./page/index.mjs').Bench} Bench
 * @typedef {import('../shared/browsers.mjs').DevTools} DevTools
 * @typedef {Awaited<ReturnType<typeof startTabs>>} Tabs
 */

const POLL_MS = 100;

export async function startTabs() {
  const resolveDir = fileURLToPath(new URL('.', import.meta.url));
  const site = await serveBundle({ script: `import './page/index.mjs';`, resolveDir });
  const { version, endpoint, close } = await launchChromium('about:blank');
  const target = (await connectDevTools.Version(endpoint)).webSocketDebuggerUrl;
  const browser = await connectDevTools({ ...endpoint, target });
  /** @type {Promise<unknown>} */
  let opening = Promise.resolve();

  /** Each tab has a window and a process of its own, so that no scenario disturbs another. */
  async function openTab() {
    const context = await browser.Target.createBrowserContext({});
    const { targetId } = await browser.Target.createTarget({ url: site.url, ...context });
    const target = `ws://${endpoint.host}:${endpoint.port}/devtools/page/${targetId}`;
    const devTools = await connectDevTools({ ...endpoint, target });
    const tab = new Tab(browser, devTools, { targetId, url: site.url, ...context });
    await tab.start();
    return tab;
  }

  return {
    version,
    /** Opening is heavy work, so tabs open one by one, and none is used before the last is open. */
    async open() {
      const tab = opening.then(openTab);
      opening = tab;
      await tab;
      await opening;
      return tab;
    },
    async close() {
      await browser.close();
      await close();
      await site.close();
    },
  };
}

/** Emits each observation of the page under the number of its trial. */
export class Tab extends EventEmitter {
  /** @type {string[]} Uncaught errors of the page. */
  errors = [];
  #browser;
  #devTools;
  #place;
  #closed = false;

  /**
   * @param {DevTools} browser
   * @param {DevTools} devTools
   * @param {{ targetId: string, browserContextId: string, url: string }} place
   */
  constructor(browser, devTools, place) {
    super();
    this.#browser = browser;
    this.#devTools = devTools;
    this.#place = place;
  }

  async start() {
    this.#devTools.on('Runtime.exceptionThrown', ({ exceptionDetails: { exception, text } }) => {
      this.errors.push(exception?.description ?? text);
    });
    await this.#devTools.Runtime.enable();
    await this.#waitFor('globalThis.bench !== undefined');
    void this.#poll();
  }

  /**
   * @template {keyof Bench} Name
   * @param {Name} name
   * @param {Parameters<Bench[Name]>} args
   * @returns {Promise<ReturnType<Bench[Name]>>}
   */
  call(name, ...args) {
    return this.#evaluate(`bench.${name}(...${JSON.stringify(args)})`);
  }

  /** @returns {Promise<() => Promise<unknown>>} Ends it. */
  async goOffline() {
    const { Network } = this.#devTools;
    const conditions = { latency: 0, downloadThroughput: -1, uploadThroughput: -1 };
    await Network.enable({});
    await Network.emulateNetworkConditions({ ...conditions, offline: true });
    await this.#waitFor('!navigator.onLine');
    return () => Network.emulateNetworkConditions({ ...conditions, offline: false });
  }

  /** Opens another tab in front. @returns {Promise<() => Promise<unknown>>} Ends it. */
  async hide() {
    const { Target } = this.#browser;
    const { browserContextId, targetId } = this.#place;
    const cover = await Target.createTarget({ url: 'about:blank', browserContextId });
    await this.#waitFor('document.hidden');
    return async () => {
      await Target.activateTarget({ targetId });
      await Target.closeTarget(cover);
    };
  }

  /** Follows a link, which leaves the page in the back/forward cache. Returns what goes back. */
  async leave() {
    await this.#evaluate(`globalThis.cached = true`);
    await this.#devTools.Page.navigate({ url: `${this.#place.url}elsewhere` });
    await this.#waitFor(`location.pathname === '/elsewhere'`);
    return async () => {
      await this.#evaluate('history.back()');
      await this.#waitFor(`location.pathname === '/'`);
      if (!(await this.#evaluate('globalThis.cached'))) throw new Error('The page was not cached');
    };
  }

  async close() {
    this.#closed = true;
    await this.#devTools.close();
    const { browserContextId } = this.#place;
    await this.#browser.Target.disposeBrowserContext({ browserContextId });
  }

  async #poll() {
    while (!this.#closed) {
      // There is no page to ask in the middle of a navigation. Its notes keep until it is back.
      const observations = await this.call('takeObservations').catch(() => []);
      for (const observation of observations) this.emit(String(observation.trial), observation);
      await sleep(POLL_MS);
    }
  }

  /** @param {string} expression */
  async #evaluate(expression) {
    const { Runtime } = this.#devTools;
    const { result, exceptionDetails } = await Runtime.evaluate({
      expression,
      returnByValue: true,
    });
    if (exceptionDetails) throw new Error(result.description);
    return result.value;
  }

  /** @param {string} what */
  #waitFor(what) {
    return until(() => this.#evaluate(what).catch(() => false), { what });
  }
}
