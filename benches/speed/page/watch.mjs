import { sleep } from './clocks.mjs';

const PATIENCE_MS = 60_000;
/** @type {Set<{ since: number, fail(error: Error): void }>} */
const waits = new Set();

// One slow loop guards every wait, since a timer for each would be part of what is measured.
void (async () => {
  for (;;) {
    await sleep(5000);
    for (const { since, fail } of waits) {
      if (performance.now() - since > PATIENCE_MS) fail(new Error('the result never came'));
    }
  }
})();

/** Lets a row wait, without polling, until a contestant's callbacks have made something true. */
export class Watch {
  /** @type {(() => void) | undefined} */
  #recheck;

  notify = () => this.#recheck?.();

  /**
   * @param {() => boolean} condition
   * @returns {Promise<void>}
   */
  until(condition) {
    return new Promise((resolve, fail) => {
      const wait = { since: performance.now(), fail };
      waits.add(wait);
      this.#recheck = () => {
        if (!condition()) return;
        this.#recheck = undefined;
        waits.delete(wait);
        resolve();
      };
      this.#recheck();
    });
  }
}
