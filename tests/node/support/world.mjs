import assert from 'node:assert/strict';
import { test } from 'node:test';
import FakeTimers from '@sinonjs/fake-timers';
import { FakePage } from './fake-page.mjs';
import { FakeSocket } from './fake-socket.mjs';
import { seeded } from './random.mjs';

export const KEY = 'key-that-must-stay-secret';

/** Everything around a client: the clock, sockets, `fetch`, randomness and the page. */
class World {
  clock = FakeTimers.install({
    now: 1_800_000_000_000,
    toFake: ['setTimeout', 'clearTimeout', 'Date'],
  });
  page = new FakePage();
  sockets = [];
  uncaught = [];
  /** A fake server. Without one, the test plays the far end of each socket. */
  server = null;
  #cleanups = [];
  #restores = [];

  constructor() {
    const createSocket = (url) => this.createSocket(url);
    const random = seeded(1);
    this.randomByte = () => random.below(256);
    this.replace(crypto, {
      getRandomValues: (array) => {
        const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
        bytes.forEach((_, index) => (bytes[index] = this.randomByte()));
        return array;
      },
    });
    this.replace(globalThis, {
      ...this.page.globals,
      fetch: (input, init) => this.#fetch(input, init),
      WebSocket: function (url) {
        return createSocket(url);
      },
    });
    process.setUncaughtExceptionCaptureCallback((error) => this.uncaught.push(error));
  }

  async #fetch(input, init) {
    return this.server.fetch(new URL(input), { ...init, headers: new Headers(init.headers) });
  }

  /** Sets properties of a shared object until the world ends. */
  replace(target, properties) {
    for (const [name, value] of Object.entries(properties)) {
      const before = Object.getOwnPropertyDescriptor(target, name);
      Object.defineProperty(target, name, { value, configurable: true, writable: true });
      this.#restores.unshift(() =>
        before ? Object.defineProperty(target, name, before) : delete target[name],
      );
    }
  }

  withoutJitter() {
    this.randomByte = () => 0;
  }

  createSocket(url) {
    const socket = new FakeSocket(url);
    this.sockets.push(socket);
    this.server?.connect(socket);
    return socket;
  }

  get socket() {
    return this.sockets.at(-1);
  }

  get liveSockets() {
    return this.sockets.filter((socket) => socket.live);
  }

  /** Lets promises settle, and moves the clock. */
  async pass(ms = 0) {
    await this.clock.tickAsync(ms);
  }

  /** Moves the clock until `condition` holds, and returns how long that took. */
  async until(condition, limitMs = 120_000) {
    const start = Date.now();
    await this.pass();
    while (!condition()) {
      assert.ok(
        this.clock.countTimers() > 0,
        `nothing is left that could bring about ${condition}`,
      );
      await this.clock.nextAsync();
      assert.ok(Date.now() - start <= limitMs, `not within ${limitMs} ms: ${condition}`);
    }
    return Date.now() - start;
  }

  /** The wall clock jumps while no timer runs, as it does when a laptop sleeps. */
  sleep(ms) {
    this.clock.setSystemTime(Date.now() + ms);
  }

  /** The errors reported as uncaught so far. Any that a test does not take fail it. */
  async takeUncaught() {
    await this.pass();
    return this.uncaught.splice(0);
  }

  atEnd(cleanup) {
    this.#cleanups.push(cleanup);
  }

  assertReleased() {
    assert.deepEqual(
      {
        sockets: this.liveSockets.length,
        timers: this.clock.countTimers(),
        listeners: this.page.listenerCount,
      },
      { sockets: 0, timers: 0, listeners: 0 },
    );
  }

  async stopClients() {
    for (const cleanup of this.#cleanups.splice(0)) cleanup();
    await this.pass();
  }

  restore() {
    process.setUncaughtExceptionCaptureCallback(null);
    for (const restore of this.#restores) restore();
    this.clock.uninstall();
  }
}

/** Runs `body` in a fresh world, then checks what must hold after every use of the package. */
export async function inWorld(body) {
  const world = new World();
  try {
    const result = await body(world);
    await world.stopClients();
    assert.deepEqual(world.uncaught, []);
    world.assertReleased();
    for (const { url } of world.sockets) assert.ok(!url.includes(KEY), `the key is in ${url}`);
    return result;
  } finally {
    await world.stopClients().finally(() => world.restore());
  }
}

export const scenario = (name, body) => test(name, () => inWorld(body));

/** Runs `body` once for each case, each in its own world, and names the case that fails. */
export async function forEachCase(label, cases, body) {
  for (const each of cases) {
    try {
      await inWorld((world) => body(world, each));
    } catch (cause) {
      throw new Error(`${label} ${each}: ${cause.message}`, { cause });
    }
  }
}
