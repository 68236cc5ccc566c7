import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dial, join, serverFor } from './wire.mjs';

const OPEN = { type: 'open', protocolVersion: '1' };
const COMPLETED = { type: 'run-finished', status: 'completed' };
const withoutType = (envelopes) => envelopes.map(({ seq, event }) => ({ seq, event }));

test('ready names the session, its features and its newest event', async (t) => {
  const server = await serverFor(t);
  server.emit('s', { type: 'status', message: 'earlier' });
  const { tools, ...ready } = (await join(server)).frames[0];
  assert.equal(tools[0].name, 'terminal');
  assert.deepEqual(ready, {
    type: 'ready',
    protocolVersion: 1,
    sessionId: 's',
    features: ['resume', 'ack', 'ping'],
    throughSeq: 1,
  });
});

test('a failed handshake closes with its own code, and reveals no event', async (t) => {
  const server = await serverFor(t, { sessionApiKey: 'right' });
  server.emit('s', { type: 'status', message: 'private' });
  const keyed = { ...OPEN, sessionApiKey: 'right' };
  for (const [sessionId, frame, code] of [
    ['s', OPEN, 4001],
    ['s', { ...OPEN, sessionApiKey: 'wrong' }, 4001],
    ['s', { ...OPEN, sessionApiKey: ['right'] }, 4001],
    ['no such session', keyed, 4004],
    ['s', { ...keyed, protocolVersion: '2' }, 1002],
    ['s', { type: 'abort', id: '1' }, 1002],
  ]) {
    const peer = await dial(server.url(sessionId));
    peer.send(frame);
    peer.send(keyed);
    assert.equal(await peer.closed, code, JSON.stringify(frame));
    assert.deepEqual(peer.events(), []);
  }
  await (await join(server, keyed)).event({ message: 'private' });
});

test('pages of other sites are refused, and pages of this machine are not', async (t) => {
  const server = await serverFor(t);
  for (const origin of ['https://site.example', 'http://localhost.site.example', 'null']) {
    await assert.rejects(dial(server.url('s'), { origin }), /403/);
  }
  await dial(server.url('s'), { origin: 'http://localhost:3000' });
  await assert.rejects(dial(`ws://127.0.0.1:${server.port}/elsewhere`), /404/);
});

test('resume replays what follows the cursor, or everything without one', async (t) => {
  const server = await serverFor(t);
  const first = await join(server);
  first.say('echo one two three');
  await first.event(COMPLETED);
  for (const afterSeq of [undefined, 3, -5, 'three']) {
    const peer = await join(server, { afterSeq });
    await peer.event(COMPLETED);
    assert.deepEqual(withoutType(peer.envelopes()), server.log('s').slice(afterSeq === 3 ? 3 : 0));
  }
});

test('a command that is sent again is acknowledged again, and acted on once', async (t) => {
  const server = await serverFor(t);
  for (const peer of [await join(server), await join(server)]) {
    peer.say('echo once', 'same');
    await peer.frame({ type: 'ack', id: 'same' });
    await peer.event(COMPLETED);
  }
  assert.equal(server.commands('s').length, 2);
  assert.equal(server.log('s').filter(({ event }) => event.type === 'run-started').length, 1);
});

test('with no features there is no replay, ack, pong or event of our own', async (t) => {
  const server = await serverFor(t, { features: [] });
  server.emit('s', { type: 'status', message: 'earlier' });
  const peer = await join(server);
  peer.send({ type: 'ping' });
  peer.say('echo hi');
  await peer.event(COMPLETED);
  assert.deepEqual(Object.keys(peer.frames[0]), ['type', 'protocolVersion', 'sessionId', 'tools']);
  assert.deepEqual(
    peer.frames.slice(1).map(({ type, seq, event }) => (event ? `${seq} ${event.type}` : type)),
    ['error', '1 run-started', '2 assistant-delta', '3 assistant-message', '4 run-finished'],
  );
});

test('bad frames get an error each, and the connection goes on', async (t) => {
  const server = await serverFor(t);
  const peer = await join(server);
  const deep = '['.repeat(100_000) + ']'.repeat(100_000);
  const bad = [
    ...['', '{', 'null', '[]', '7', deep, Buffer.from([0, 255])],
    '{"type":"constructor","id":"1"}',
    '{"type":"abort"}',
    '{"type":"user-message","id":"2","content":[null]}',
    '{"type":"reject-tool","id":"3","toolCallId":"t","reason":{}}',
    `{"type":"user-message","id":"4","content":[{"type":"text","text":${deep}}]}`,
  ];
  for (const frame of bad) peer.socket.send(frame);
  peer.send({ type: 'ping' });
  await peer.frame({ type: 'pong' });
  assert.equal(peer.frames.filter(({ code }) => code === 'invalid_frame').length, bad.length);
  assert.deepEqual(server.log('s'), []);
});

test('a frame that breaks the WebSocket rules ends that connection only', async (t) => {
  const server = await serverFor(t);
  const [broken, other] = [await join(server), await join(server)];
  broken.socket.send(Buffer.from([0xff, 0xfe]), { binary: false });
  assert.equal(await broken.closed, 1007);
  other.say('echo still here');
  await other.event({ type: 'assistant-message', text: 'still here' });
});

test('a cut drops the named session only, with no closing handshake', async (t) => {
  const server = await serverFor(t);
  const [cut, other] = [await join(server), await join(server, {}, 'other')];
  server.cut('s');
  assert.equal(await cut.closed, 1006);
  other.send({ type: 'ping' });
  await other.frame({ type: 'pong' });
});

test('a black hole passes nothing either way, stays open, and spares new sockets', async (t) => {
  const server = await serverFor(t);
  const dead = await join(server);
  server.blackHole();
  dead.say('echo swallowed');
  const fresh = await join(server);
  fresh.say('echo heard');
  await fresh.event(COMPLETED);
  assert.deepEqual(
    server.commands('s').map(({ id }) => id),
    ['echo heard'],
  );
  assert.deepEqual(dead.events(), []);
  assert.equal(dead.socket.readyState, dead.socket.OPEN);
});

test('a restart refuses connections for a while, and keeps the log', async (t) => {
  const server = await serverFor(t);
  const before = await join(server);
  const restarted = server.restart({ downMs: 500 });
  await assert.rejects(dial(server.url('s')), /ECONNREFUSED/);
  assert.equal(await before.closed, 1012);
  server.emit('s', { type: 'status', message: 'while down' });
  await restarted;
  await (await join(server)).event({ message: 'while down' });
});
