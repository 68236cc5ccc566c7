import { inspect } from 'node:util';
import { until } from '../../support/until.mjs';

/** The test's handle on one client that page.mjs runs in a browser tab. */
export class Tab {
  constructor(page, kind, options) {
    this.page = page;
    this.kind = kind;
    this.options = options;
  }

  async start() {
    await this.page.evaluate((args) => globalThis.app.start(...args), [this.kind, this.options]);
    return this;
  }

  async reload() {
    await this.page.reload();
    await this.start();
  }

  /** All that the application has seen so far; for a chat, its snapshot too. */
  async read() {
    return JSON.parse(await this.page.evaluate(() => globalThis.app.read()));
  }

  /** Calls a method of the client, and settles as its result does. */
  async call(method, ...args) {
    const outcome = await this.page.evaluate(
      (call) => globalThis.app.call(...call),
      [method, args],
    );
    const { value, error } = JSON.parse(outcome);
    if (error) throw Object.assign(new Error(error.message), error);
    return value;
  }

  /** Waits until `condition` holds for `read()`, and returns that reading. */
  async until(condition, timeoutMs) {
    let seen;
    try {
      await until(async () => condition((seen = await this.read())), {
        timeoutMs,
        intervalMs: 100,
        what: String(condition),
      });
    } catch (error) {
      const summary = inspect(
        { ...seen, tools: undefined },
        { depth: 3, breakLength: 400, compact: 2, maxStringLength: 120 },
      );
      error.message += `\nLast seen: ${summary}`;
      throw error;
    }
    return seen;
  }
}
