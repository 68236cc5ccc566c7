import assert from 'node:assert/strict';
import { Chat } from './support/chat.mjs';
import {
  ENVELOPE_URL,
  EnvelopeServer,
  delta,
  message,
  note,
  toolCall,
} from './support/envelope-server.mjs';
import { assertStreamError } from './support/errors.mjs';
import { KEY, scenario } from './support/world.mjs';

const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const envelope = (event) => ({ type: 'event', seq: 2, event });

const UNREADABLE = {
  'no JSON': `<html>${KEY}</html>`,
  'cut-off JSON': '{"type":"event","se',
  empty: '',
  binary: new ArrayBuffer(4),
  null: 'null',
  'a number': '7',
  'an array': '["event"]',
  'an array 20,000 deep': nested(20_000),
  'no type': {},
  'a type that is no string': { type: 7 },
  'an envelope with no event': { type: 'event', seq: 2 },
  'an event that is a string': envelope('assistant-delta'),
  'an event with no type': envelope({ text: 'x' }),
  'a delta with no text': envelope({ type: 'assistant-delta' }),
  'a delta whose text is an object': envelope(delta({ toString: 'x' })),
  'a delta whose text nests deeply': `{"type":"event","seq":2,"event":{"type":"assistant-delta","text":${nested(20_000)}}}`,
  'an approval with no id': envelope({ type: 'approval-required', toolName: 'edit' }),
};

for (const [name, frame] of Object.entries(UNREADABLE)) {
  scenario(`${name} is reported and skipped`, async (world) => {
    const server = new EnvelopeServer(world, []);
    const chat = await Chat.ready(world, { sessionApiKey: KEY });
    const bystander = await Chat.ready(world);
    server.emit(delta('a'));
    await world.pass();
    world.sockets[0].deliver(frame);
    server.emit(delta('b'));
    await world.pass(20);
    assert.deepEqual(chat.errorCodes, ['invalid_frame']);
    assertStreamError(chat.ofType('error')[0].error, 'invalid_frame');
    for (const { rows, snapshot } of [chat, bystander]) {
      assert.deepEqual([rows, snapshot.status], [['assistant[streaming] ab'], 'ready']);
      assert.equal(snapshot.pendingApproval, null);
    }
    assert.deepEqual([bystander.errorCodes, world.sockets.length], [[], 2]);
  });
}

scenario(
  'a bad stored event moves the cursor, so it is neither a gap nor asked for again',
  async (world) => {
    const server = new EnvelopeServer(world);
    const chat = await Chat.ready(world);
    server.emit(note('one'), delta(7), note('two'), { no: 'type' });
    await world.pass();
    server.cut();
    await world.until(() => chat.ofType('ready').length === 2);
    assert.equal(world.socket.sentJson[0].afterSeq, 4);
    assert.deepEqual([chat.rows, chat.ofType('gap')], [['status one', 'status two'], []]);
  },
);

scenario('deep nesting passes through in unknown events and in arguments', async (world) => {
  new EnvelopeServer(world, []);
  const chat = await Chat.ready(world);
  const deep = nested(20_000);
  world.socket.deliver(`{"type":"event","seq":1,"event":{"type":"tree","value":${deep}}}`);
  world.socket.deliver(
    JSON.stringify(envelope({ ...toolCall('a'), args: 0 })).replace('"args":0', `"args":${deep}`),
  );
  await world.pass(20);
  assert.deepEqual(chat.types, ['ready', 'tree', 'tool-call']);
  assert.ok(Array.isArray(chat.events[1].value[0][0]));
  assert.ok(Array.isArray(chat.snapshot.transcript[0].args[0][0]));
});

scenario('frames of unknown type, and receipts for nothing, are harmless', async (world) => {
  const server = new EnvelopeServer(world);
  const chat = await Chat.ready(world);
  for (const frame of [{ type: 'presence' }, { type: 'pong' }, { type: 'ack', id: 'nobody' }]) {
    world.socket.deliver(frame);
  }
  server.emit(message('on'));
  await world.pass(20);
  assert.deepEqual([chat.rows, chat.snapshot.status], [['assistant on'], 'ready']);
});

scenario(
  "a server's events that share a name with the client's own do not steer it",
  async (world) => {
    const server = new EnvelopeServer(world);
    const chat = await Chat.ready(world);
    server.emit(
      { type: 'ready', tools: 7 },
      { type: 'reconnecting' },
      { type: 'error' },
      message('on'),
    );
    await world.pass(20);
    assert.deepEqual([chat.snapshot.status, chat.snapshot.tools], ['ready', server.tools]);
    assert.deepEqual([chat.rows, chat.loop.state], [['assistant on'], 'pending']);
  },
);

scenario('an error frame is reported with its message, but without the key', async (world) => {
  new EnvelopeServer(world);
  const chat = await Chat.ready(world, { sessionApiKey: KEY });
  world.socket.deliver({ type: 'error', code: 'quota', message: `Out of credit on ${KEY}` });
  await world.pass(20);
  assertStreamError(chat.snapshot.error, 'refused', /Out of credit/);
  assert.deepEqual([chat.errorCodes, chat.snapshot.status], [['refused'], 'ready']);
});

scenario('rubbish before ready does not complete the handshake', async (world) => {
  const chat = new Chat(world, { url: ENVELOPE_URL });
  world.socket.accept();
  for (const frame of ['hello', { type: 'pong' }, envelope(note('early'))])
    world.socket.deliver(frame);
  await world.pass(20);
  assert.deepEqual([chat.snapshot.status, chat.connected.state], ['connecting', 'pending']);
});

scenario('a frame over 64 Mi characters gets too_large', async (world) => {
  const server = new EnvelopeServer(world, []);
  const chat = await Chat.ready(world);
  world.socket.deliver(`"${'x'.repeat(64 * 2 ** 20)}"`);
  server.emit(message('on'));
  await world.pass(20);
  assert.deepEqual([chat.errorCodes, chat.rows], [['too_large'], ['assistant on']]);
});
