import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Chat } from './support/chat.mjs';
import {
  EnvelopeServer,
  approval,
  delta,
  message,
  note,
  runStarted,
  toolCall,
  toolResult,
} from './support/envelope-server.mjs';
import { range } from './support/random.mjs';
import { forEachCase, scenario } from './support/world.mjs';

async function subscribed(world, options) {
  const server = new EnvelopeServer(world);
  const chat = await Chat.ready(world, { iterate: false, ...options });
  await world.pass(20);
  const heard = [];
  const unsubscribe = chat.client.subscribe((snapshot) => heard.push(snapshot));
  const show = async (...events) => {
    server.emit(...events);
    await world.pass(20);
    return chat.snapshot;
  };
  return { server, chat, heard, unsubscribe, show };
}

scenario('subscribe() calls at once, and not after unsubscribing', async (world) => {
  const { chat, heard, unsubscribe, show } = await subscribed(world);
  assert.equal(heard.length, 1);
  assert.equal(heard[0], chat.snapshot);
  assert.equal(await show(note('one')), heard[1]);
  unsubscribe();
  unsubscribe();
  await show(note('two'));
  assert.equal(heard.length, 2);
});

scenario('one function may subscribe twice', async (world) => {
  const { chat, show } = await subscribed(world);
  let calls = 0;
  const listener = () => calls++;
  chat.client.subscribe(listener);
  chat.client.subscribe(listener)();
  await show(note('one'));
  assert.equal(calls, 3);
});

scenario('nothing is published while nothing changes', async (world) => {
  const { chat, heard } = await subscribed(world);
  const before = chat.snapshot;
  await world.pass(300_000);
  assert.equal(chat.snapshot, before);
  assert.equal(heard.length, 1);
});

scenario('a published snapshot never changes', async (world) => {
  const { show } = await subscribed(world);
  const before = await show(runStarted, toolCall('a'), delta('x'));
  const copy = structuredClone(before);
  await show(delta('y'), approval('a'), toolResult('a'), message('xy'), note('more'));
  assert.deepEqual(before, copy);
});

scenario('unchanged parts keep their identity, and changed items their id', async (world) => {
  const { server, show } = await subscribed(world);
  const first = await show(message('done'), approval('a'), toolCall('b'), delta('x'));
  const second = await show(delta('y'), toolResult('b'));
  const same = second.transcript.map((item, index) => item === first.transcript[index]);
  assert.deepEqual(same, [true, true, false, false]);
  assert.equal(second.tools, first.tools);
  assert.equal(second.pendingApproval, first.pendingApproval);

  const third = await show(message('xy'));
  const ids = ({ transcript }) => transcript.map(({ id }) => id);
  assert.deepEqual(ids(third), ids(first));
  assert.equal(new Set(ids(third)).size, 4);

  server.cut();
  const fourth = await show();
  assert.equal(fourth.status, 'reconnecting');
  assert.equal(fourth.transcript, third.transcript);
});

scenario('items keep their identity when older ones roll out', async (world) => {
  const { show } = await subscribed(world, { maxTranscriptItems: 2 });
  const before = await show(note('one'), note('two'));
  const after = await show(note('three'));
  assert.equal(after.transcript[0], before.transcript[1]);
});

for (const visible of [true, false]) {
  scenario(`a ${visible ? 'visible' : 'hidden'} tab hears one snapshot in 16 ms`, async (world) => {
    const { server, heard } = await subscribed(world);
    world.page.setVisible(visible);
    for (const n of range(320)) {
      server.emit(delta(`${n % 10}`));
      await world.pass(1);
    }
    await world.pass(16);
    assert.ok(heard.length >= 15 && heard.length <= 22, `${heard.length} snapshots`);
    assert.equal(heard.at(-1).transcript[0].text, '0123456789'.repeat(32));
  });
}

scenario('getSnapshot() is never behind an event that the loop was given', async (world) => {
  const { server, chat } = await subscribed(world);
  const iterator = chat.client.events();
  await iterator.next();
  for (const n of range(5)) {
    server.emit(delta('x'));
    await iterator.next();
    assert.equal(chat.snapshot.transcript[0].text.length, n + 1);
  }
});

scenario('listeners hear that the client closed', async (world) => {
  const { chat, heard, server } = await subscribed(world);
  server.emit(note('one'));
  await world.pass();
  chat.client.disconnect();
  world.assertReleased();
  assert.equal(heard.at(-1).status, 'closed');
});

scenario('a clock that steps back does not hold up snapshots', async (world) => {
  const { heard, show } = await subscribed(world);
  await show(note('one'));
  world.sleep(-3_600_000);
  await show(note('two'));
  assert.equal(heard.at(-1).transcript.length, 2);
});

scenario('a listener that throws is reported, and the others still hear', async (world) => {
  const { chat, show } = await subscribed(world);
  const failure = new Error('in a listener');
  chat.client.subscribe(({ transcript, status }) => {
    if (transcript.length > 0 && status === 'ready') throw failure;
  });
  let last;
  chat.client.subscribe((snapshot) => (last = snapshot));
  await show(note('one'));
  assert.deepEqual([await world.takeUncaught(), last.transcript.length], [[failure], 1]);
});

describe('from a listener, at each of its calls', () => {
  const ACTIONS = {
    connect: (client) => client.connect(),
    disconnect: (client) => client.disconnect(),
    'disconnect and connect': (client) => (client.disconnect(), client.connect()),
    sendUserMessage: (client) => client.sendUserMessage('from a listener'),
    approveTool: (client) => client.approveTool('a'),
    abort: (client) => client.abort(),
    subscribe: (client) => client.subscribe(() => {})(),
    events: (client) => client.events().return(),
  };
  for (const [name, act] of Object.entries(ACTIONS)) {
    test(`${name} leaves one socket, and the last snapshot heard is the newest`, () =>
      forEachCase('call', range(5), async (world, chosen) => {
        const server = new EnvelopeServer(world);
        const chat = new Chat(world);
        let calls = 0;
        let last;
        chat.client.subscribe(() => calls++ === chosen && act(chat.client));
        chat.client.subscribe((snapshot) => (last = snapshot));
        const steps = [() => {}, () => server.emit(approval('a')), () => server.cut(), () => {}];
        for (const step of steps) {
          step();
          await world.pass(700);
          assert.ok(world.liveSockets.length <= 1);
        }
        assert.ok(calls > chosen);
        assert.equal(last, chat.snapshot);
        assert.equal(last.status, name === 'disconnect' ? 'closed' : 'ready');
        assert.equal(server.messages.length, name === 'sendUserMessage' ? 1 : 0);
      }));
  }
});
