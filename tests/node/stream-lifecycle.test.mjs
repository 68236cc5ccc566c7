import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as root from 'conversation-event-stream';
import * as clients from 'conversation-event-stream/clients';
import { assertStreamError, streamError } from './support/errors.mjs';
import { PLAIN_URL, startStream } from './support/stream.mjs';
import { KEY, scenario } from './support/world.mjs';

const auth = (key) => ({ type: 'auth', session_api_key: key });

test('the root and /clients export the same things', () => {
  assert.deepEqual({ ...clients }, { ...root });
});

scenario('the constructor opens nothing, and start() opens a socket at once', (world) => {
  const stream = new root.ConversationEventStream({ url: PLAIN_URL });
  assert.equal(stream.readyState, 3);
  world.assertReleased();
  stream.start();
  assert.equal(world.socket.url, PLAIN_URL);
  assert.equal(stream.readyState, 0);
  world.socket.accept();
  assert.equal(stream.readyState, 1);
  stream[Symbol.dispose]();
  assert.equal(stream.readyState, 3);
  world.assertReleased();
});

scenario('the key is the first frame, ahead of anything sent from a callback', (world) => {
  const seen = startStream(world, {
    sessionApiKey: KEY,
    onStateChange: (state) => state.isConnected && seen.stream.send('"from state"'),
    onOpen: () => seen.stream.send('"from open"'),
  });
  world.socket.accept();
  assert.deepEqual(world.socket.sentJson, [auth(KEY), 'from state', 'from open']);
});

scenario('a key with quotes, line breaks or a lone surrogate arrives as it is', (world) => {
  const key = 'a"b\\c\n é \ud83d';
  startStream(world, { sessionApiKey: key });
  world.socket.accept();
  assert.deepEqual(world.socket.sentJson, [auth(key)]);
});

scenario('send() passes text and binary data on untouched', (world) => {
  const { stream } = startStream(world);
  world.socket.accept();
  const payloads = ['', 'half \ud83d', new Uint8Array([1]), new ArrayBuffer(2), new Blob(['x'])];
  for (const payload of payloads) stream.send(payload);
  assert.equal(world.socket.sent.length, payloads.length);
  payloads.forEach((payload, index) => assert.equal(world.socket.sent[index], payload));
});

scenario('send() throws in every state but open', (world) => {
  const refuses = (stream) =>
    assert.throws(() => stream.send('x'), streamError('not_open', /not open/));
  refuses(new root.ConversationEventStream({ url: PLAIN_URL }));
  const { stream } = startStream(world);
  refuses(stream);
  world.socket.accept();
  world.socket.readyState = 2;
  refuses(stream);
  world.socket.end();
  refuses(stream);
  stream.stop();
  refuses(stream);
});

scenario('onMessage gets the original event, and onEvent its parsed data', (world) => {
  const messages = [];
  const events = [];
  startStream(world, {
    onMessage: (event) => messages.push(event),
    onEvent: (event) => events.push(event),
  });
  world.socket.accept();
  const frames = [
    { kind: 'A', nested: { list: [1] } },
    'no JSON',
    new ArrayBuffer(1),
    { kind: 'B' },
  ];
  const delivered = frames.map((frame) => world.socket.deliver(frame));
  delivered.forEach((event, index) => assert.equal(messages[index], event));
  assert.deepEqual(events, [frames[0], frames[3]]);
});

scenario('changing a state object does not change the stream', (world) => {
  const seen = startStream(world);
  Reflect.set(seen.state, 'attemptCount', 40);
  world.socket.refuse();
  assert.deepEqual(Object.keys(seen.state).sort(), [
    'attemptCount',
    'error',
    'isConnected',
    'isReconnecting',
  ]);
  assert.equal(seen.state.attemptCount, 1);
});

scenario('updateOptions() replaces all options, and keeps the connection', async (world) => {
  const seen = startStream(world, { sessionApiKey: 'old', queryParams: { a: '1' } });
  world.socket.accept();
  const frames = [];
  seen.stream.updateOptions({
    url: `${PLAIN_URL}/2`,
    sessionApiKey: 'new',
    reconnect: { enabled: true },
    onMessage: (event) => frames.push(event.data),
  });
  seen.calls.length = 0;
  world.socket.deliver('one');
  assert.deepEqual([frames, seen.frames, world.sockets.length], [['one'], [], 1]);

  world.socket.end();
  await world.until(() => world.sockets.length === 2);
  world.socket.accept();
  assert.equal(world.socket.url, `${PLAIN_URL}/2`);
  assert.deepEqual(world.socket.sentJson, [auth('new')]);
  assert.deepEqual(seen.calls, []);
});

scenario('handlers kept from a replaced socket change nothing', async (world) => {
  const seen = startStream(world);
  const { onopen, onmessage, onerror, onclose } = world.socket;
  seen.stream.reconnect();
  world.socket.accept();
  seen.calls.length = 0;
  onopen(new Event('open'));
  onmessage({ data: 'late' });
  onerror(new Event('error'));
  onclose({ code: 4001, reason: '' });
  await world.pass(60_000);
  assert.deepEqual([seen.calls, seen.frames, world.sockets.length], [[], [], 2]);
  assert.equal(seen.stream.readyState, 1);
});

scenario('stop() releases everything in each state, and start() works again', async (world) => {
  const states = [() => {}, () => world.socket.accept(), () => world.socket.refuse()];
  const { stream } = startStream(world);
  for (const enter of states) {
    enter();
    stream.stop();
    world.assertReleased();
    stream.start();
    assert.equal(world.liveSockets.length, 1);
  }
});

scenario('createWebSocket stands in for a missing global', (world) => {
  world.replace(globalThis, { WebSocket: undefined });
  const without = startStream(world, { reconnect: undefined });
  assertStreamError(without.state.error, 'no_websocket', /createWebSocket/);
  assert.deepEqual(without.calls.slice(0, 3), ['state(--0)', 'state(--0 E)', 'error']);

  const supplied = startStream(world, { createWebSocket: (url) => world.createSocket(url) });
  world.socket.accept();
  assert.equal(supplied.state.isConnected, true);
});

scenario('functions give the key and the query anew for each attempt', async (world) => {
  let keys = 0;
  let queries = 0;
  startStream(world, {
    sessionApiKey: () => `key-${++keys}`,
    queryParams: () => ({ n: String(++queries) }),
  });
  for (const attempt of [1, 2, 3]) {
    await world.until(() => world.liveSockets.length === 1);
    world.socket.accept();
    assert.deepEqual(world.socket.query, { n: String(attempt) });
    assert.deepEqual(world.socket.sentJson, [auth(`key-${attempt}`)]);
    world.socket.end();
  }
});

const FAILING_KEYS = {
  throws: () => assert.fail('no token'),
  rejects: () => Promise.reject(new Error('no token')),
  'never settles': () => new Promise(() => {}),
  'gives a number': () => 7,
};

for (const [name, failing] of Object.entries(FAILING_KEYS)) {
  scenario(`a key function that ${name} is reported, and reconnect() recovers`, async (world) => {
    let working = false;
    const seen = startStream(world, { sessionApiKey: () => (working ? KEY : failing()) });
    await world.until(() => seen.errors.length > 0, 10_000);
    assert.ok(seen.errors[0] instanceof root.StreamError);
    await world.takeUncaught();
    working = true;
    seen.stream.reconnect();
    await world.until(() => world.liveSockets.length === 1);
    world.socket.accept();
    assert.deepEqual(world.socket.sentJson, [auth(KEY)]);
  });
}

scenario('a key that arrives for a replaced attempt is not used', async (world) => {
  const pending = [];
  const { stream } = startStream(world, {
    sessionApiKey: () => new Promise((resolve) => pending.push(resolve)),
  });
  stream.reconnect();
  pending[0]('stale');
  await world.pass();
  pending[1]('fresh');
  await world.pass();
  assert.equal(world.sockets.length, 1);
  world.socket.accept();
  assert.deepEqual(world.socket.sentJson, [auth('fresh')]);
});
