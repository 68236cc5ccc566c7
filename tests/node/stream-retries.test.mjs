import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { agentMessage } from './support/agent-events.mjs';
import { EVENTS_URL, SESSION_URL } from './support/agent-server.mjs';
import { assertStreamError } from './support/errors.mjs';
import { range } from './support/random.mjs';
import { PLAIN_URL, refuseAndWait, startStream } from './support/stream.mjs';
import { KEY, scenario } from './support/world.mjs';

const BASE_DELAYS = [1000, 2000, 4000, 8000, 16_000, 30_000, 30_000];

async function delays(world, count) {
  const waits = [];
  while (waits.length < count) waits.push(await refuseAndWait(world));
  return waits;
}

describe('backoff', () => {
  scenario('doubles from 1 s to 30 s', async (world) => {
    world.withoutJitter();
    startStream(world);
    assert.deepEqual(await delays(world, 7), BASE_DELAYS);
  });

  scenario('adds at most 30% of jitter', async (world) => {
    world.randomByte = () => 255;
    startStream(world);
    (await delays(world, 7)).forEach((wait, index) => {
      const most = BASE_DELAYS[index] * 1.3;
      assert.ok(wait <= most && wait > most * 0.99, `${wait} ms for ${BASE_DELAYS[index]} ms`);
    });
  });

  scenario('obeys initialDelayMs and maxDelayMs, also after 1,100 attempts', async (world) => {
    world.withoutJitter();
    const seen = startStream(world, {
      reconnect: { enabled: true, initialDelayMs: 10, maxDelayMs: 50 },
    });
    assert.deepEqual(await delays(world, 1100), [10, 20, 40, ...Array(1097).fill(50)]);
    assert.equal(seen.state.attemptCount, 1100);
  });

  scenario('does not wrap a delay that is too long for a timer', async (world) => {
    const huge = 2 ** 40;
    startStream(world, {
      reconnect: { enabled: true, initialDelayMs: huge, maxDelayMs: huge },
      handshakeTimeoutMs: huge,
    });
    world.clock.tick(60_000);
    assert.equal(world.liveSockets.length, 1);
    world.socket.refuse();
    world.clock.tick(60_000);
    assert.equal(world.sockets.length, 1);
  });

  scenario('ends after maxAttempts retries, holding nothing', async (world) => {
    const seen = startStream(world, { reconnect: { enabled: true, maxAttempts: 3 } });
    await delays(world, 3);
    world.socket.refuse();
    assertStreamError(seen.state.error, 'retries_exhausted');
    assert.equal(seen.state.isReconnecting, false);
    world.assertReleased();
  });
});

for (const [handshakeTimeoutMs, expected] of [
  [undefined, 10_000],
  [250, 250],
]) {
  scenario(`a stalled handshake is closed after ${expected} ms`, async (world) => {
    const seen = startStream(world, { handshakeTimeoutMs });
    assert.equal(await world.until(() => !world.socket.live), expected);
    assertStreamError(seen.state.error, 'handshake_timeout');
    assert.equal(seen.state.error.retryable, true);
  });
}

describe('unlike in the original', () => {
  for (const [code, error] of [
    [4001, 'auth_failed'],
    [4004, 'not_found'],
    [1008, 'not_found'],
  ]) {
    scenario(`close code ${code} is final until reconnect()`, async (world) => {
      const seen = startStream(world, { sessionApiKey: KEY });
      world.socket.accept();
      seen.calls.length = 0;
      world.socket.end(code, `no such key: ${KEY}`);
      assertStreamError(seen.state.error, error);
      assert.equal(seen.state.error.retryable, false);
      assert.deepEqual(seen.calls, ['state(--0 E)', 'error', `close(${code})`, 'state(--0 E)']);
      world.assertReleased();

      seen.stream.start();
      world.page.setOnline(true);
      assert.equal(world.sockets.length, 1);
      seen.stream.reconnect();
      world.socket.accept();
      assert.deepEqual([seen.state.isConnected, seen.state.error], [true, null]);
    });
  }

  async function rejectKey(world) {
    await world.until(() => world.liveSockets.length === 1);
    world.socket.accept();
    world.socket.end(4001);
  }

  scenario('4001 gets one retry when a function gives the key', async (world) => {
    let asked = 0;
    const seen = startStream(world, { sessionApiKey: async () => `key-${++asked}` });
    await rejectKey(world);
    await rejectKey(world);
    const keys = world.sockets.map((socket) => socket.sentJson[0].session_api_key);
    assert.deepEqual(keys, ['key-1', 'key-2']);
    assertStreamError(seen.state.error, 'auth_failed');
    world.assertReleased();
  });

  scenario('a key that expires again after a healthy connection gets its retry', async (world) => {
    const seen = startStream(world, { sessionApiKey: () => KEY });
    await rejectKey(world);
    await world.until(() => world.liveSockets.length === 1);
    world.socket.accept();
    await world.pass(60_000);
    world.socket.end(4001);
    await world.until(() => world.sockets.length === 3);
    assert.equal(seen.state.isReconnecting, true);
  });

  /** The waits after three connections in a row that each open, go through `live`, and die. */
  async function flap(world, options, live) {
    world.withoutJitter();
    const seen = startStream(world, options);
    const waits = [];
    for (const round of range(3)) {
      world.socket.accept();
      assert.equal(seen.state.attemptCount, 0);
      await live(round);
      world.socket.end();
      waits.push(await world.until(() => world.liveSockets.length === 1));
    }
    return waits;
  }

  scenario('a connection that dies within 5 s does not shrink the delay', async (world) => {
    assert.deepEqual(await flap(world, {}, () => world.pass(4999)), [1000, 2000, 4000]);
  });

  scenario('nor does it refill the budget', async (world) => {
    const seen = startStream(world, { reconnect: { enabled: true, maxAttempts: 3 } });
    for (const attempt of range(4)) {
      await world.until(() => world.sockets.length === attempt + 1);
      world.socket.accept();
      world.socket.end(1013);
    }
    assertStreamError(seen.state.error, 'retries_exhausted');
    world.assertReleased();
  });

  const stored = (n) => ({
    ...agentMessage('x', `e${n}`),
    timestamp: `2030-01-01T00:00:0${n}.000001`,
  });
  const STORED_FRAMES = [
    ['events', EVENTS_URL, stored],
    ['session', SESSION_URL, (seq) => ({ type: 'durable', seq, event: stored(seq) })],
  ];
  for (const [name, url, frame] of STORED_FRAMES) {
    scenario(`a new stored event proves the ${name} socket healthy`, async (world) => {
      const waits = await flap(world, { url }, (round) => world.socket.deliver(frame(round)));
      assert.deepEqual(waits, [1000, 1000, 1000]);
    });

    scenario(`a repeated event on the ${name} socket does not`, async (world) => {
      const waits = await flap(world, { url }, () => world.socket.deliver(frame(0)));
      assert.deepEqual(waits, [1000, 2000, 4000]);
    });
  }

  const credentials = ['credentials_in_url', /first-frame authentication/];
  const BAD_ADDRESSES = [
    [{ url: `wss://me:${KEY}@agent.test/` }, ...credentials],
    [{ url: `wss://${KEY}@agent.test/` }, ...credentials],
    [{ url: `${PLAIN_URL}?session_api_key=${KEY}` }, ...credentials],
    [{ url: `${PLAIN_URL}?session%5Fapi_key=${KEY}` }, ...credentials],
    [{ queryParams: { session_api_key: KEY } }, ...credentials],
    [{ queryParams: () => ({ session_api_key: KEY }) }, ...credentials],
    [{ url: '' }, 'invalid_url'],
    [{ url: 'ftp://agent.test/' }, 'invalid_url'],
    [{ url: `wss://[${KEY}` }, 'invalid_url'],
  ];
  for (const [options, code, message] of BAD_ADDRESSES) {
    scenario(`${code} is reported once and not retried: ${JSON.stringify(options)}`, (world) => {
      const seen = startStream(world, options);
      assertStreamError(seen.state.error, code, message);
      assert.deepEqual(seen.calls, ['state(--0)', 'state(--0 E)', 'error', 'state(--0 E)']);
      assert.equal(world.sockets.length, 0);
      world.assertReleased();
    });
  }
});
