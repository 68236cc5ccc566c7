// The page of the fault benchmark. It runs clients and notes what their application is told.
import { CLIENTS } from './clients.mjs';

/**
 * @typedef {{ trial: number, at: number, key?: string, connected?: boolean }} Observation
 * @typedef {typeof bench} Bench
 */

const SLEEP_MS = 600_000;
const realNow = Date.now;
/** @type {Map<number, import('./clients.mjs').Client>} */
const clients = new Map();
/** @type {Observation[]} */
const observations = [];
let signalledAt = 0;
let slowestTimerMs = 0;

const noteSignal = () => void (signalledAt = realNow());
addEventListener('online', noteSignal);
addEventListener('pageshow', ({ persisted }) => persisted && noteSignal());
document.addEventListener('visibilitychange', () => document.hidden || noteSignal());

const bench = {
  /**
   * @param {number} trial
   * @param {keyof typeof CLIENTS} kind
   * @param {string} url
   * @param {string} apiKey
   */
  start(trial, kind, url, apiKey) {
    const client = CLIENTS[kind](url, apiKey, {
      heard: (key) => observations.push({ trial, at: realNow(), key }),
      link: (connected) => observations.push({ trial, at: realNow(), connected }),
    });
    clients.set(trial, client);
  },
  /** @type {(trial: number, text: string) => void} */
  send: (trial, text) => clients.get(trial)?.send(text),
  /** @param {number} trial */
  warnings: (trial) => clients.get(trial)?.warnings(),
  takeObservations: () => observations.splice(0),
  signalledAt: () => signalledAt,

  /** After sleep, a page finds the time of day far ahead and its timers where they were. */
  wake() {
    const before = Date.now;
    Date.now = () => before() + SLEEP_MS;
    noteSignal();
  },

  /** Keeps a short timer going, to show how far the browser holds timers back. */
  watchTimers() {
    let last = realNow();
    setInterval(() => {
      slowestTimerMs = Math.max(slowestTimerMs, realNow() - last);
      last = realNow();
    }, 500);
  },
  slowestTimerMs: () => slowestTimerMs,
};

Object.assign(globalThis, { bench });
