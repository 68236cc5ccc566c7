import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Polls until `condition` gives something truthy, and returns that.
 * The timeout only ends a test that would hang, so it is far above any honest wait.
 *
 * @template T
 * @param {() => T | Promise<T>} condition
 * @param {{ timeoutMs?: number, intervalMs?: number, what?: string }} [options]
 * @returns {Promise<NonNullable<T>>}
 */
export async function until(condition, { timeoutMs = 60_000, intervalMs = 20, what } = {}) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (performance.now() > deadline) {
      throw new Error(`Waited ${timeoutMs} ms in vain for: ${what ?? condition}`);
    }
    await sleep(intervalMs);
  }
}
