import { setTimeout as sleep } from 'node:timers/promises';
import { startFaultProxy } from '../../tests/support/fault-proxy.mjs';
import { until } from '../../tests/support/until.mjs';
import { makeTurn } from '../shared/turns.mjs';
import { BACKENDS, KEY } from './backends.mjs';
import { isAgentClient } from './contestants.mjs';

/** Longer than the tab takes to hand over its observations. */
const SETTLE_MS = 1000;
const CATCH_UP_MS = 10_000;
let trialCount = 0;

/**
 * One client in a tab, with a fault proxy and a conversation of its own.
 *
 * A stored event has a key: its id for a raw stream, and for AgentClient its text or call id.
 * Times are milliseconds since the epoch, which the page and Node share.
 */
export class Trial {
  /** @type {string[]} The keys that the application should be given, once each. */
  expected = [];
  /** @type {Map<string, { count: number, at: number }>} */
  heard = new Map();
  connected = false;
  /** When the application was last told that the link is up. */
  connectedAt = 0;
  /** @type {number[]} When it was told that the link is down. */
  losses = [];
  #id = ++trialCount;
  #turns = 0;
  #tab;

  /**
   * @param {import('./contestants.mjs').Contestant} contestant
   * @param {import('./tab.mjs').Tab} tab
   */
  static async create(contestant, tab) {
    const backend = await BACKENDS[contestant.socket]();
    return new Trial(contestant, tab, backend, await startFaultProxy(backend.port));
  }

  /**
   * @param {import('./contestants.mjs').Contestant} contestant
   * @param {import('./tab.mjs').Tab} tab
   * @param {import('./backends.mjs').Backend} backend
   * @param {Awaited<ReturnType<typeof startFaultProxy>>} proxy
   */
  constructor(contestant, tab, backend, proxy) {
    this.contestant = contestant;
    this.backend = backend;
    this.proxy = proxy;
    this.#tab = tab;
    tab.on(String(this.#id), (observation) => this.#note(observation));
  }

  /** Events that were stored before this call are history, and not expected. */
  async connect() {
    this.expected = [];
    const url = `ws://127.0.0.1:${this.proxy.port}${this.backend.path}`;
    await this.#tab.call('start', this.#id, this.contestant.client, url, KEY);
    await until(() => this.connected, { what: `${this.contestant.name} to connect` });
    await this.quiet(); // A socket is open before the server has subscribed it.
  }

  /** Waits until nothing more is being downloaded. */
  async quiet() {
    for (let before = -1; before !== this.proxy.bytes.down; await sleep(SETTLE_MS)) {
      before = this.proxy.bytes.down;
    }
  }

  /** Gives late events time to come, so that only those that never do count as lost. */
  async caughtUp() {
    const deadline = Date.now() + CATCH_UP_MS;
    await until(() => this.tally().lost === 0 || Date.now() > deadline, { intervalMs: 500 });
    await this.quiet();
  }

  /** @returns {string[]} The keys of the new events. */
  storeTurn() {
    const turn = makeTurn(++this.#turns);
    const { thought, callId, reply } = turn;
    const agentKeys = [thought, `call ${callId}`, `result ${callId}`, reply];
    return this.#expect(() => this.backend.storeTurn(turn), agentKeys);
  }

  /** @returns {() => string[]} Ends the tool, and gives the keys of its result. */
  startTool() {
    const turn = makeTurn(++this.#turns);
    const end = this.backend.startTool(turn);
    return () => this.#expect(end, [`result ${turn.callId}`]);
  }

  /**
   * Keeps storing turns until the application is given an event of one of them.
   * @param {{ everyMs: number, limitMs: number }} options
   * @returns {Promise<number>} When that was, or Infinity.
   */
  async nextHeardAt({ everyMs, limitMs }) {
    const keys = [];
    for (const deadline = Date.now() + limitMs; Date.now() < deadline;) {
      keys.push(...this.storeTurn());
      await sleep(everyMs);
      const at = Math.min(...keys.map((key) => this.heard.get(key)?.at ?? Infinity));
      if (at < Infinity) return at;
    }
    return Infinity;
  }

  /** Of the expected events. Every delivery after the first counts as doubled. */
  tally() {
    let [lost, doubled] = [0, 0];
    for (const key of this.expected) {
      const count = this.heard.get(key)?.count ?? 0;
      if (count === 0) lost += 1;
      else doubled += count - 1;
    }
    return { lost, doubled };
  }

  /** @param {string} text */
  send(text) {
    return this.#tab.call('send', this.#id, text);
  }

  async warnings() {
    return (await this.#tab.call('warnings', this.#id)) ?? { texts: [], unnamed: 0 };
  }

  async close() {
    await this.proxy.close();
    await this.backend.close();
  }

  /**
   * @param {() => void} store
   * @param {string[]} agentKeys
   */
  #expect(store, agentKeys) {
    const known = isAgentClient(this.contestant) ? undefined : this.backend.events().length;
    store();
    const keys =
      known === undefined
        ? agentKeys
        : this.backend
            .events()
            .slice(known)
            .map(({ id }) => String(id));
    this.expected.push(...keys);
    return keys;
  }

  /** @param {import('./page/index.mjs').Observation} observation */
  #note({ at, key, connected }) {
    if (key !== undefined) {
      const { count = 0, at: firstAt = at } = this.heard.get(key) ?? {};
      this.heard.set(key, { count: count + 1, at: firstAt });
    } else if (connected !== undefined && connected !== this.connected) {
      this.connected = connected;
      if (connected) this.connectedAt = at;
      else this.losses.push(at);
    }
  }
}
