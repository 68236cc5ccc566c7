import assert from 'node:assert/strict';
import { AgentClient } from 'conversation-event-stream';
import { CONVERSATION, EVENTS_URL, SESSION_URL } from './support/agent-server.mjs';
import { Chat } from './support/chat.mjs';
import {
  ENVELOPE_URL,
  EnvelopeServer,
  delta,
  note,
  runStarted,
} from './support/envelope-server.mjs';
import { assertStreamError, watch } from './support/errors.mjs';
import { refuseAndWait } from './support/stream.mjs';
import { KEY, scenario } from './support/world.mjs';

const url = ENVELOPE_URL;
const ready = (fields) => ({
  type: 'ready',
  protocolVersion: 1,
  sessionId: 's1',
  tools: [],
  ...fields,
});

scenario('a new client is idle, and opens nothing', (world) => {
  assert.deepEqual(
    { ...new AgentClient({ url }).getSnapshot() },
    {
      status: 'idle',
      runStatus: 'idle',
      tools: [],
      transcript: [],
      pendingApproval: null,
      pendingElicitation: null,
      error: null,
    },
  );
  world.assertReleased();
});

scenario('open goes out alone, and ready completes connect()', async (world) => {
  const config = { sessionId: 's1', nested: { list: [1, null, 'é'] } };
  const chat = new Chat(world, { url, config, sessionApiKey: KEY });
  assert.equal(chat.snapshot.status, 'connecting');
  world.socket.accept();
  chat.client.sendUserMessage('early');
  await world.pass(100);
  assert.deepEqual(world.socket.sentJson, [
    { type: 'open', protocolVersion: '1', config, sessionApiKey: KEY },
  ]);
  assert.deepEqual([chat.connected.state, chat.snapshot.status], ['pending', 'connecting']);

  const tools = [{ name: 'edit', schema: {} }, 'search'];
  world.socket.deliver(ready({ tools }));
  await world.pass();
  assert.deepEqual([chat.connected.state, chat.snapshot.status], ['resolved', 'ready']);
  assert.deepEqual(chat.snapshot.tools, tools);
  assert.deepEqual(chat.events, [{ type: 'ready', tools, sessionId: 's1' }]);
  assert.equal(world.socket.sentJson[1].type, 'user-message');
});

const ACCEPTED = [
  { protocolVersion: '1' },
  { protocolVersion: '1.3' },
  { tools: undefined },
  { features: ['new', 'ping'] },
];
for (const fields of ACCEPTED) {
  scenario(`ready is accepted with ${Object.entries(fields)}`, async (world) => {
    const chat = new Chat(world, { url });
    world.socket.accept();
    world.socket.deliver(ready(fields));
    await world.pass();
    assert.deepEqual([chat.snapshot.status, chat.snapshot.tools], ['ready', []]);
  });
}

const FINAL = [
  ['version 2', 'protocol_mismatch', (socket) => socket.deliver(ready({ protocolVersion: 2 }))],
  [
    'version "10"',
    'protocol_mismatch',
    (socket) => socket.deliver(ready({ protocolVersion: '10' })),
  ],
  ['close code 4001', 'auth_failed', (socket) => socket.end(4001, KEY)],
  ['close code 4004', 'not_found', (socket) => socket.end(4004)],
];
for (const [name, code, answer] of FINAL) {
  scenario(`${name} ends connect(), the loop and the outbox with ${code}`, async (world) => {
    const chat = new Chat(world, { url, sessionApiKey: KEY });
    const sent = watch(chat.client.sendUserMessage('hello'));
    world.socket.accept();
    answer(world.socket);
    await world.pass(20);
    for (const { error } of [chat.connected, chat.loop, chat.snapshot])
      assertStreamError(error, code);
    assert.deepEqual([chat.snapshot.status, sent.state], ['error', 'rejected']);
    assert.deepEqual(chat.rows, ['user[failed] hello']);
    world.assertReleased();
  });
}

for (const [bad, code] of [
  ['ftp://editor.test', 'invalid_url'],
  [`${url}?session_api_key=${KEY}`, 'credentials_in_url'],
]) {
  scenario(`connect() rejects with ${code}, and opens nothing`, async (world) => {
    const chat = new Chat(world, { url: bad });
    await world.pass();
    assertStreamError(chat.connected.error, code);
    assert.deepEqual([chat.snapshot.status, world.sockets], ['error', []]);
  });
}

scenario('the handshake timeout covers ready', async (world) => {
  const chat = new Chat(world, { url });
  const first = world.socket;
  await world.pass(4000);
  first.accept();
  assert.equal(await world.until(() => !first.live), 6000);
  assert.deepEqual(chat.errorCodes, ['handshake_timeout']);
  await world.until(() => world.sockets.length === 2);
  assert.equal(chat.connected.state, 'pending');
});

scenario('connect() twice shares one socket, and resolves at once when ready', async (world) => {
  new EnvelopeServer(world);
  const chat = new Chat(world);
  const second = watch(chat.client.connect());
  await world.pass();
  const third = watch(chat.client.connect());
  await world.pass();
  const states = [chat.connected, second, third].map(({ state }) => state);
  assert.deepEqual([states, world.sockets.length], [['resolved', 'resolved', 'resolved'], 1]);
});

scenario('disconnect() settles a pending connect(), awaited or not', async (world) => {
  const chat = new Chat(world, { url });
  chat.client.connect();
  chat.client.disconnect();
  await world.pass();
  assert.notEqual(chat.connected.state, 'pending');
  assert.equal(chat.snapshot.status, 'closed');
  world.assertReleased();
});

scenario('connect() after disconnect() rebuilds the transcript from the replay', async (world) => {
  const server = new EnvelopeServer(world);
  const chat = await Chat.ready(world);
  chat.client.sendUserMessage('hello');
  await world.pass();
  server.emit(note('one'));
  await world.pass();
  chat.client.disconnect();
  assert.deepEqual(chat.rows, ['user[delivered] hello', 'status one']);
  server.emit(note('two'));
  chat.client.connect();
  await world.pass(20);
  assert.deepEqual(chat.rows, ['user[delivered] hello', 'status one', 'status two']);
});

scenario(
  'the first retry after a healthy link takes at most 100 ms, later ones back off',
  async (world) => {
    const server = new EnvelopeServer(world);
    const chat = await Chat.ready(world);
    server.emit(runStarted);
    await world.pass(5000);
    world.server = null;
    world.randomByte = () => 255;
    server.cut();
    assert.ok((await world.until(() => world.liveSockets.length === 1)) <= 100);
    world.withoutJitter();
    const waits = [await refuseAndWait(world), await refuseAndWait(world)];
    assert.ok(waits[0] >= 1000 && waits[1] === 2 * waits[0], `waits of ${waits}`);
    assert.deepEqual(
      chat.ofType('reconnecting').map(({ attempt }) => attempt),
      [1, 2, 3],
    );
    assert.deepEqual(
      chat
        .ofType('reconnecting')
        .slice(1)
        .map(({ delayMs }) => delayMs),
      waits,
    );
  },
);

scenario('a given initialDelayMs is obeyed from the first retry', async (world) => {
  world.withoutJitter();
  const server = new EnvelopeServer(world);
  await Chat.ready(world, { reconnect: { enabled: true, maxAttempts: 5, initialDelayMs: 500 } });
  await world.pass(5000);
  server.cut();
  assert.equal(await world.until(() => world.sockets.length === 2), 500);
});

scenario('reconnect options without `enabled` leave reconnecting on', async (world) => {
  const server = new EnvelopeServer(world);
  const chat = await Chat.ready(world, { reconnect: { maxAttempts: 2 } });
  server.down = true;
  server.cut();
  await world.until(() => chat.loop.state === 'rejected');
  assertStreamError(chat.loop.error, 'retries_exhausted');
  assert.equal(world.sockets.length, 3);

  server.down = false;
  const again = watch(chat.client.connect());
  await world.until(() => again.state === 'resolved');
  assert.deepEqual([chat.snapshot.status, chat.snapshot.error], ['ready', null]);
});

scenario('with reconnect off, a drop is the end', async (world) => {
  const server = new EnvelopeServer(world);
  const chat = await Chat.ready(world, { reconnect: { enabled: false } });
  server.cut();
  await world.pass(20);
  assertStreamError(chat.loop.error, 'connection_lost');
  assert.equal(chat.snapshot.status, 'error');
  world.assertReleased();
});

const PROTOCOLS = [
  [{ url: EVENTS_URL }, `${SESSION_URL}?after_seq=-1`, 'auth'],
  [{ url: `${SESSION_URL}/` }, `${SESSION_URL}?after_seq=-1`, 'auth'],
  [{ url: `${EVENTS_URL}?team=a` }, `${SESSION_URL}?team=a&after_seq=-1`, 'auth'],
  [{ url: EVENTS_URL, protocol: 'envelope' }, EVENTS_URL, 'open'],
  [{ url: `${EVENTS_URL}/more` }, `${EVENTS_URL}/more`, 'open'],
  [
    { url: `${url}?next=/sockets/events/${CONVERSATION}` },
    `${url}?next=/sockets/events/${CONVERSATION}`,
    'open',
  ],
];
for (const [options, expected, firstFrame] of PROTOCOLS) {
  scenario(`${JSON.stringify(options)} begins with ${firstFrame}`, async (world) => {
    world.replace(globalThis, { fetch: () => Promise.reject(new TypeError('Failed to fetch')) });
    new Chat(world, { ...options, sessionApiKey: KEY });
    world.socket.accept();
    assert.deepEqual([world.socket.url, world.socket.sentJson[0].type], [expected, firstFrame]);
  });
}

scenario('a run that stays silent after a reconnect with no replay yields gap', async (world) => {
  const server = new EnvelopeServer(world, []);
  const chat = await Chat.ready(world);
  server.emit(runStarted, delta('He'));
  await world.pass(50);
  server.cut();
  await world.until(() => chat.types.includes('gap'), 6000);
  assert.deepEqual(chat.rows, ['assistant[streaming,incomplete] He']);
});

scenario('disconnect() and connect() inside createWebSocket leave one client', async (world) => {
  new EnvelopeServer(world);
  let restarts = 1;
  const client = new AgentClient({
    url,
    createWebSocket(address) {
      if (restarts-- > 0) {
        client.disconnect();
        client.connect();
      }
      return world.createSocket(address);
    },
  });
  world.atEnd(() => client.disconnect());
  client.connect();
  await world.pass(50);
  assert.deepEqual([client.getSnapshot().status, world.liveSockets.length], ['ready', 1]);
});
