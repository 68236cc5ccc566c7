import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Chat, comparable } from './support/chat.mjs';
import { generateConversation, playConversation, serverEvents } from './support/conversations.mjs';
import { EnvelopeServer, delta, message, note } from './support/envelope-server.mjs';
import { range } from './support/random.mjs';
import { forEachCase, inWorld, scenario } from './support/world.mjs';

async function converse(world, seed, cutAfter) {
  const server = new EnvelopeServer(world);
  server.framesUntilCut = cutAfter;
  const chat = await Chat.ready(world);
  await playConversation(world, chat, generateConversation(seed));
  assert.deepEqual(
    serverEvents(chat),
    JSON.parse(JSON.stringify(server.log.map(({ event }) => event))),
  );
  const outcome = {
    ...comparable(chat.snapshot),
    commands: server.commands.map(({ type }) => type),
  };
  return { outcome, frames: cutAfter - server.framesUntilCut };
}

describe('cloudflare/agents 1951: a cut at any frame boundary ends with the uncut transcript', () => {
  for (const seed of range(15)) {
    test(`conversation ${seed}`, async () => {
      const uncut = await inWorld(async (world) => {
        const live = await converse(world, seed, 1_000_000);
        const reloaded = await Chat.ready(world);
        assert.deepEqual(comparable(reloaded.snapshot).items, live.outcome.items);
        return live;
      });
      await forEachCase('cut after frame', range(uncut.frames), async (world, frame) => {
        assert.deepEqual((await converse(world, seed, frame + 1)).outcome, uncut.outcome);
        assert.equal(world.sockets.length, 2);
      });
    });
  }
});

const frame = (seq, event = note(`n${seq}`)) => ({ type: 'event', seq, event });

async function reconnected(world, chat) {
  const readies = chat.ofType('ready').length;
  world.server.cut();
  await world.until(() => chat.ofType('ready').length > readies);
}

describe('with resume', () => {
  scenario('open names the last seq, and an overlap is dropped', async (world) => {
    const server = new EnvelopeServer(world);
    const chat = await Chat.ready(world);
    assert.equal('afterSeq' in world.socket.sentJson[0], false);
    server.emit(note('n1'), note('n2'));
    await world.pass();
    await reconnected(world, chat);
    assert.equal(world.socket.sentJson[0].afterSeq, 2);
    for (const seq of [1, 2, 3]) world.socket.deliver(frame(seq));
    await world.pass(20);
    assert.deepEqual(
      [chat.rows, chat.ofType('gap')],
      [['status n1', 'status n2', 'status n3'], []],
    );
  });

  scenario('a server that has dropped old events causes a gap', async (world) => {
    const server = new EnvelopeServer(world);
    const chat = await Chat.ready(world);
    server.emit(note('n1'));
    await world.pass();
    server.cut();
    server.emit(note('n2'), note('n3'));
    server.log.splice(1, 1);
    await world.until(() => chat.rows.includes('status n3'));
    assert.equal(chat.ofType('gap').length, 1);
  });

  scenario('a server restored to an earlier point shows nothing twice', async (world) => {
    const server = new EnvelopeServer(world);
    const chat = await Chat.ready(world);
    server.emit(note('n1'), note('n2'), note('n3'));
    await world.pass();
    server.log.length = 1;
    await reconnected(world, chat);
    await world.pass(1000);
    assert.equal(chat.rows.filter((row) => row === 'status n1').length, 1);
  });

  scenario('a server that has lost its log is heard again, after a gap', async (world) => {
    const server = new EnvelopeServer(world);
    const chat = await Chat.ready(world);
    server.emit(note('n1'), note('n2'), note('n3'));
    await world.pass();
    server.log = [];
    await reconnected(world, chat);
    server.emit(note('afresh'));
    await world.until(() => chat.rows.includes('status afresh'));
    assert.equal(chat.ofType('gap').length, 1);
  });
});

describe('without resume', () => {
  for (const [next, gaps] of [
    [3, 0],
    [5, 1],
    [1, 1],
    [2, 1],
  ]) {
    scenario(`seq ${next} after 2 and a reconnect is kept, with ${gaps} gap`, async (world) => {
      new EnvelopeServer(world, []);
      const chat = await Chat.ready(world);
      for (const seq of [1, 2]) world.socket.deliver(frame(seq));
      await reconnected(world, chat);
      assert.equal('afterSeq' in world.socket.sentJson[0], false);
      world.socket.deliver(frame(next, note('after')));
      await world.pass(20);
      assert.deepEqual([chat.rows.at(-1), chat.ofType('gap').length], ['status after', gaps]);
    });
  }

  scenario('a draft with a hole is marked until its message comes', async (world) => {
    const server = new EnvelopeServer(world, []);
    const chat = await Chat.ready(world);
    server.emit(delta('Do '));
    await world.pass();
    server.cut();
    server.emit(delta('not '));
    await world.until(() => chat.ofType('ready').length === 2);
    server.emit(delta('delete'));
    await world.pass(20);
    assert.equal(chat.snapshot.transcript[0].incomplete, true);
    server.emit(message('Do not delete'));
    await world.pass(20);
    assert.deepEqual(chat.rows, ['assistant Do not delete']);
  });

  scenario('events with no seq are all kept', async (world) => {
    new EnvelopeServer(world, []);
    const chat = await Chat.ready(world);
    for (const text of ['a', 'b']) world.socket.deliver(frame(undefined, delta(text)));
    await world.pass(20);
    assert.deepEqual(chat.rows, ['assistant[streaming] ab']);
  });
});
