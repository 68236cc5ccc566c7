import assert from 'node:assert/strict';
import { AgentClient } from 'conversation-event-stream';
import { Chat, collect } from './support/chat.mjs';
import {
  EnvelopeServer,
  approval,
  delta,
  elicitation,
  message,
  note,
  runFinished,
  runStarted,
} from './support/envelope-server.mjs';
import { assertStreamError, watch } from './support/errors.mjs';
import { range } from './support/random.mjs';
import { scenario } from './support/world.mjs';

const notes = (count) => range(count).map((n) => note(`n${n}`));
const types = (events) => events.map(({ type }) => type);

async function unread(world) {
  const server = new EnvelopeServer(world);
  const { client } = await Chat.ready(world, { iterate: false, maxTranscriptItems: 10 });
  return { server, client };
}

/** What a loop that starts now gets without waiting. */
async function drain(world, client) {
  const events = [];
  const loop = collect(client, events);
  await world.pass();
  return { events, loop };
}

scenario('a loop that starts late gets all since connect()', async (world) => {
  const { server, client } = await unread(world);
  client.sendUserMessage('hello');
  await world.pass();
  server.emit(runStarted, delta('a'), runFinished());
  await world.pass(60_000);
  const { events } = await drain(world, client);
  assert.deepEqual(types(events), [
    'ready',
    'user-message',
    'run-started',
    'assistant-delta',
    'run-finished',
  ]);
});

scenario('a loop may start before connect()', async (world) => {
  const client = new AgentClient({ url: new EnvelopeServer(world).url });
  world.atEnd(() => client.disconnect());
  const { events } = await drain(world, client);
  client.connect();
  await world.pass();
  assert.deepEqual(types(events), ['ready']);
});

scenario('the loop lives through error, reconnecting and ready', async (world) => {
  const server = new EnvelopeServer(world);
  const chat = await Chat.ready(world);
  server.cut();
  server.emit(message('missed'));
  await world.until(() => chat.ofType('assistant-message').length === 1);
  assert.deepEqual(chat.types, ['ready', 'error', 'reconnecting', 'ready', 'assistant-message']);
  assertStreamError(chat.events[1].error, 'connection_lost');
  assert.deepEqual([chat.loop.state, chat.snapshot.error], ['pending', null]);
});

scenario(
  'history goes to the transcript only, except for inputs that are still open',
  async (world) => {
    const server = new EnvelopeServer(world);
    server.emit(
      runStarted,
      message('old'),
      approval('answered'),
      approval('open'),
      elicitation('q'),
    );
    server.emit({ type: 'input-resolved', toolCallId: 'answered', approved: true });
    const chat = await Chat.ready(world);
    assert.equal(chat.rows.length, 3);
    assert.deepEqual(
      chat.events.filter(({ type }) => type !== 'ready'),
      [approval('open'), elicitation('q')],
    );
  },
);

scenario('a cut in the first replay turns no history into events', async (world) => {
  const server = new EnvelopeServer(world);
  server.emit(...notes(5));
  server.framesUntilCut = 3;
  const chat = new Chat(world);
  await world.pass();
  server.emit(note('new'));
  await world.until(() => chat.rows.length === 6);
  assert.deepEqual(chat.ofType('status'), [note('new')]);
});

scenario('disconnect() ends every loop, after what it had not read', async (world) => {
  const { server, client } = await unread(world);
  const slow = client.events();
  const { loop } = await drain(world, client);
  server.emit(note('last'));
  await world.pass();
  client.disconnect();
  const rest = [];
  for await (const event of slow) rest.push(event.type);
  assert.deepEqual([loop.state, rest], ['resolved', ['ready', 'status']]);
  assert.equal((await drain(world, client)).loop.state, 'resolved');
});

scenario('a loop ends although connect() follows disconnect() at once', async (world) => {
  const { client } = await unread(world);
  const first = await drain(world, client);
  client.disconnect();
  client.connect();
  const second = await drain(world, client);
  assert.deepEqual([first.loop.state, second.loop.state], ['resolved', 'pending']);
  assert.deepEqual([types(first.events), types(second.events)], [['ready'], ['ready']]);
});

scenario(
  'a loop that starts after the client gave up gets the events, then the error',
  async (world) => {
    const { server, client } = await unread(world);
    server.emit(note('last'));
    await world.pass();
    world.socket.end(4004);
    const { events, loop } = await drain(world, client);
    assert.deepEqual(types(events).slice(0, 2), ['ready', 'status']);
    assertStreamError(loop.error, 'not_found');
  },
);

scenario('leaving a loop keeps the link, and the next loop goes on from there', async (world) => {
  const { server, client } = await unread(world);
  server.emit(...notes(3));
  await world.pass();
  for await (const event of client.events()) if (event.message === 'n0') break;
  server.emit(note('later'));
  const { events } = await drain(world, client);
  assert.deepEqual(
    events.map((event) => event.message),
    ['n1', 'n2', 'later'],
  );
  assert.equal(client.getSnapshot().status, 'ready');
});

scenario('several loops each get every event', async (world) => {
  const { server, client } = await unread(world);
  const first = await drain(world, client);
  server.emit(note('one'));
  await world.pass();
  const second = await drain(world, client);
  server.emit(note('two'));
  await world.pass();
  assert.deepEqual(types(first.events), ['ready', 'status', 'status']);
  assert.deepEqual(second.events, first.events);
});

scenario('overlapping next() calls resolve in order, and return() releases them', async (world) => {
  const { server, client } = await unread(world);
  const iterator = client.events();
  assert.equal(iterator[Symbol.asyncIterator](), iterator);
  const reads = range(4).map(() => watch(iterator.next()));
  server.emit(...notes(2));
  await world.pass();
  const left = watch(iterator.return());
  await world.pass();
  const results = reads.map(({ value }) =>
    value?.done ? 'done' : (value?.value.message ?? value?.value.type),
  );
  assert.deepEqual([results, left.state], [['ready', 'n0', 'n1', 'done'], 'resolved']);
});

const BACKLOGS = [
  ['with no loop', 10_000, () => null],
  ['behind a slow loop', 100_000, (client) => client.events()],
];
for (const [name, limit, begin] of BACKLOGS) {
  for (const overflows of [false, true]) {
    scenario(
      `${name}, ${overflows ? 'overflow yields gap' : `${limit} events are kept`}`,
      async (world) => {
        const { server, client } = await unread(world);
        const iterator = begin(client);
        const first = iterator?.next();
        const count = overflows ? limit * 1.5 : limit - 1;

        for (const event of notes(count)) server.emit(event);
        await world.pass();
        await first;
        const { events } = await drain(world, iterator ? { events: () => iterator } : client);
        const kept = events.filter(({ type }) => type === 'status').length;
        assert.equal(types(events).filter((type) => type === 'gap').length, overflows ? 1 : 0);
        assert.ok(overflows ? kept <= limit : kept === count, `${kept} of ${count} were kept`);
        assert.equal(events.at(-1).message, `n${count - 1}`);
      },
    );
  }
}

scenario('an open approval outlives an overflow of the backlog', async (world) => {
  const { server, client } = await unread(world);
  server.emit(approval('a'), ...notes(12_000));
  await world.pass();
  const { events } = await drain(world, client);
  assert.deepEqual(
    events.filter(({ type }) => type === 'approval-required'),
    [approval('a')],
  );
});

const ENDINGS = {
  'disconnect()': (client) => client.disconnect(),
  'a wrong key': (_, world) => world.socket.end(4001),
};
for (const [name, end] of Object.entries(ENDINGS)) {
  scenario(`after ${name}, a loop started just before connect() follows it`, async (world) => {
    const server = new EnvelopeServer(world);
    const { client } = await Chat.ready(world, { iterate: false });
    end(client, world);
    const events = [];
    const loop = collect(client, events);
    client.connect();
    await world.pass(50);
    server.emit(note('again'));
    await world.pass(50);
    assert.deepEqual([loop.state, events.length, events[1]], ['pending', 2, note('again')]);
  });
}
