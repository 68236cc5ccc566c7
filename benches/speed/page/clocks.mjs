// The two ways to time work in the page.
import { profileTitle } from '../compare.mjs';
import { host } from './host.mjs';

const nativeSetTimeout = setTimeout.bind(globalThis);

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => nativeSetTimeout(resolve, ms));

/** @type {((value?: unknown) => void)[]} */
const waiting = [];
const channel = new MessageChannel();
channel.port1.onmessage = () => waiting.shift()?.();

/** Ends the current task, so that due timers run. A timer of its own would add 4 ms. */
export function nextTask() {
  return new Promise((resolve) => {
    waiting.push(resolve);
    channel.port2.postMessage(null);
  });
}

/** @type {ScriptClock | undefined} */
let runningClock;

// What a contestant puts off with a timer, such as publishing a snapshot, is still its work.
Object.assign(globalThis, {
  /** @type {(callback: (...args: unknown[]) => void, ms?: number, ...args: unknown[]) => unknown} */
  setTimeout: (callback, ms, ...args) =>
    nativeSetTimeout(() => {
      const start = performance.now();
      callback(...args);
      runningClock?.addTimer(performance.now() - start);
    }, ms),
});

/** Adds up the time in given tasks and in timer callbacks, and leaves out the waits between. */
class ScriptClock {
  total = 0;
  longest = 0;
  #inTask = false;

  /** @param {() => unknown} work Its microtasks count too, up to the promise that it returns. */
  async task(work) {
    this.#inTask = true;
    const start = performance.now();
    await work();
    this.#add(performance.now() - start);
    this.#inTask = false;
    await nextTask();
  }

  /** @param {number} ms */
  addTimer(ms) {
    if (!this.#inTask) this.#add(ms);
  }

  /** @param {number} ms */
  #add(ms) {
    this.total += ms;
    this.longest = Math.max(this.longest, ms);
  }
}

/**
 * For work with no real connection.
 * @param {(clock: ScriptClock) => Promise<unknown>} work
 */
export async function timeScript(work) {
  const clock = new ScriptClock();
  await measured(async () => {
    runningClock = clock;
    await work(clock);
    runningClock = undefined;
  });
  return clock;
}

/**
 * For work over a real connection: elapsed milliseconds and, in Chromium, those that the main
 * thread spent on a CPU, the browser's own share included.
 * @param {() => Promise<unknown>} work
 */
export function timeThread(work) {
  return measured(async () => {
    const cpuBefore = await host.threadTime();
    const start = performance.now();
    await work();
    const elapsed = performance.now() - start;
    return { elapsed, cpu: (await host.threadTime()) - cpuBefore };
  });
}

/**
 * @template T
 * @param {() => Promise<T>} work
 */
async function measured(work) {
  // Nobody should pay for the garbage of the set-up. Firefox has no such call.
  globalThis.gc?.({ type: 'minor' });
  if (profileTitle) console.profile(profileTitle);
  const result = await work();
  if (profileTitle) console.profileEnd(profileTitle);
  return result;
}
