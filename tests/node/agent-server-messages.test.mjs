import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { action, agentMessage, observation, status, userMessage } from './support/agent-events.mjs';
import { faults } from './support/agent-rest.mjs';
import { AgentServer } from './support/agent-server.mjs';
import { Chat } from './support/chat.mjs';
import { assertStreamError, watch } from './support/errors.mjs';
import { KEY, scenario } from './support/world.mjs';

const MESSAGE = /\/events$/;

async function connected(world, prepare, options) {
  const server = new AgentServer(world);
  prepare?.(server);
  const chat = await Chat.ready(world, { sessionApiKey: KEY, ...options });
  return { server, chat, send: (text) => watch(chat.client.sendUserMessage(text)) };
}

const blockRest = ({ rest }) => rest.fail(/./, faults.blocked);

scenario('a message is stored over REST without a run, and the run follows', async (world) => {
  const { server, chat } = await connected(world);
  const content = [
    { type: 'text', text: 'see' },
    { type: 'image', image_urls: ['data:,'] },
  ];
  const fate = watch(chat.client.sendUserContent(content));
  const [{ id }] = chat.snapshot.transcript;
  await world.pass(1000);
  assert.deepEqual(
    server.rest.posts.map(({ route }) => route),
    ['/events', '/run'],
  );
  const { body } = server.rest.posts[0];
  assert.deepEqual([body.role, body.content, body.run], ['user', content, false]);
  assert.deepEqual([fate.state, chat.rows], ['resolved', ['user[delivered] see']]);
  assert.deepEqual(
    [chat.snapshot.transcript[0].id, chat.snapshot.transcript[0].raw],
    [id, server.log[0]],
  );
});

for (const [route, prepare] of [
  ['REST', undefined],
  ['the socket', blockRest],
]) {
  describe(`over ${route}`, () => {
    scenario('equal texts are separate messages, in order', async (world) => {
      const { server, chat, send } = await connected(world, (each) => {
        each.store(userMessage('yes'));
        prepare?.(each);
      });
      const fates = ['yes', 'no', 'yes'].map(send);
      while (fates.some(({ state }) => state === 'pending')) {
        await world.until(() => server.status === 'running');
        server.store(status('finished'));
        await world.pass(1000);
      }
      assert.deepEqual(server.messages, ['yes', 'yes', 'no', 'yes']);
      assert.deepEqual(
        chat.rows,
        server.messages.map((text) => `user[delivered] ${text}`),
      );
    });

    scenario('a message given during an outage follows it', async (world) => {
      const { server, chat, send } = await connected(world, prepare);
      server.down = true;
      server.cut();
      blockRest(server);
      const fate = send('hello');
      await world.pass(40_000);
      server.down = false;
      server.rest.heal();
      prepare?.(server);
      await world.until(() => fate.state !== 'pending' && server.status === 'running');
      assert.deepEqual([server.messages, chat.rows], [['hello'], ['user[delivered] hello']]);
    });

    scenario('a message into a dead link is delivered once', async (world) => {
      const { server, chat, send } = await connected(world, prepare);
      server.blackHole();
      const fate = send('hello');
      await world.until(() => fate.state === 'resolved', 30_000);
      await world.pass(60_000);
      assert.deepEqual([server.messages, chat.rows], [['hello'], ['user[delivered] hello']]);
    });

    scenario('a message waits for a ten-minute tool, and arrives once', async (world) => {
      const { server, chat, send } = await connected(world, prepare);
      server.store(status('running'), action('a'));
      server.beginTool();
      await world.pass();
      send('meanwhile');
      await world.pass(600_000);
      server.store(observation('a'));
      server.endTool();
      server.store(status('finished'));
      await world.pass(10_000);
      assert.deepEqual(
        [server.messages, chat.rows.at(-1)],
        [['meanwhile'], 'user[delivered] meanwhile'],
      );
      assert.deepEqual(chat.errorCodes, []);
    });
  });
}

scenario('a socket message whose echo was cut off is not sent again', async (world) => {
  const { server, chat, send } = await connected(world, blockRest);
  const { addMessage } = server;
  server.addMessage = (...args) => (server.cut(), addMessage.apply(server, args));
  send('hello');
  await world.pass(60_000);
  assert.deepEqual([server.messages, chat.rows], [['hello'], ['user[delivered] hello']]);
});

scenario('a socket message that the server refuses is marked', async (world) => {
  const { server, chat, send } = await connected(world, blockRest);
  const { heard } = server;
  server.heard = (link, data) =>
    data.includes('anyone?')
      ? link.write({ type: 'error', code: 'ValueError', detail: 'inactive_service' })
      : heard.call(server, link, data);
  const fate = send('anyone?');
  await world.pass(10_000);
  assertStreamError(fate.error, 'not_found', /inactive_service/);
  assert.deepEqual(chat.rows, ['user[failed] anyone?']);
});

describe('one fault of REST still ends in one message and a run', () => {
  const late = (ms) => (act) => (setTimeout(act, ms), faults.blocked());
  const CASES = {
    'the request is lost': [MESSAGE, faults.blocked],
    'the answer is lost': [MESSAGE, faults.answerLost],
    'the request fails at once, and still arrives 300 ms later': [MESSAGE, late(300)],
    'the answer never comes': [MESSAGE, (act) => act().then(faults.hang)],
    'a gateway answers 504 for a stored message': [
      MESSAGE,
      (act) => act().then(faults.status(504)),
    ],
    '429 says that it is stored': [MESSAGE, (act) => act().then(faults.status(429))],
    '/run is lost': [/\/run/, faults.blocked],
    '/run gets 429': [/\/run/, faults.status(429)],
    '/run gets 409 from a run that is just ending': [/\/run/, faults.status(409)],
    'a read of the log is lost': [/search/, faults.blocked],
    'a read of the log gets 502': [/search/, faults.status(502)],
  };
  for (const [name, [route, fault]] of Object.entries(CASES)) {
    scenario(name, async (world) => {
      const { server, chat, send } = await connected(world);
      send('first');
      await world.until(() => server.status === 'running');
      server.store(status('finished'));
      await world.pass(1000);

      server.rest.fail(route, fault, 1);
      const fate = send('second');
      await world.pass(180_000);
      assert.deepEqual([server.messages, server.status], [['first', 'second'], 'running']);
      assert.deepEqual(
        [fate.state, chat.rows],
        ['resolved', ['user[delivered] first', 'user[delivered] second']],
      );
    });
  }
});

for (const [code, expected] of [
  [401, 'auth_failed'],
  [404, 'not_found'],
  [422, 'refused'],
]) {
  scenario(`${code} fails that message, and the next one goes on`, async (world) => {
    const { server, chat, send } = await connected(world);
    server.rest.fail(MESSAGE, faults.status(code), 1);
    const [first] = ['one', 'two'].map(send);
    await world.pass(10_000);
    assertStreamError(first.error, expected);
    assert.equal(first.error.status, code);
    assert.deepEqual(chat.rows.toSorted(), ['user[delivered] two', 'user[failed] one']);
  });
}

for (const [name, route] of [
  ['message', MESSAGE],
  ['/run', /\/run/],
]) {
  scenario(`a ${name} that always gets 500 is reported, not tried for ever`, async (world) => {
    const { server, chat, send } = await connected(world);
    server.rest.fail(route, faults.status(500));
    const fate = send('hello');
    await world.pass(600_000);
    assert.notEqual(fate.state, 'pending');
    assert.ok(chat.errorCodes.length > 0);
    assert.ok(server.rest.posts.length < 30, `${server.rest.posts.length} requests`);
  });
}

const OVERSIZED = {
  letters: 'x'.repeat(4 * 2 ** 20),
  'three-byte characters': '語'.repeat(1.5 * 2 ** 20),
};
for (const [name, text] of Object.entries(OVERSIZED)) {
  scenario(`over 4 MiB of ${name} is refused with too_large`, async (world) => {
    const { server, chat, send } = await connected(world);
    const fate = send(text);
    await world.pass(20);
    assertStreamError(fate.error, 'too_large');
    assert.deepEqual([server.log, chat.snapshot.transcript[0].delivery], [[], 'failed']);
  });
}

scenario('3 MiB of text is an ordinary message', async (world) => {
  const { send } = await connected(world);
  const fate = send('x'.repeat(3 * 2 ** 20));
  await world.until(() => fate.state === 'resolved', 1000);
});

scenario('abort() does not wait behind a message that waits for the tool', async (world) => {
  const { server, chat, send } = await connected(world);
  server.store(status('running'), action('a'));
  server.beginTool();
  await world.pass();
  send('meanwhile');
  chat.client.abort();
  await world.until(() => server.log.some(({ kind }) => kind === 'InterruptEvent'), 1000);
});

scenario('a message right after abort() is answered', async (world) => {
  const { server, chat, send } = await connected(world);
  server.store(status('running'));
  await world.pass();
  chat.client.abort();
  send('instead');
  await world.pass(10_000);
  assert.deepEqual([server.messages, server.status], [['instead'], 'running']);
});

scenario('abort() right after a message leaves no run going', async (world) => {
  const { server, chat, send } = await connected(world);
  send('oops');
  chat.client.abort();
  await world.pass(10_000);
  assert.notEqual(server.status, 'running');
});

scenario('a message that is stored as the run ends still gets a run', async (world) => {
  const { server, send } = await connected(world);
  server.store(status('running'));
  await world.pass();
  const finish = () => server.store(agentMessage('done'), status('finished'));
  server.rest.fail(MESSAGE, (act) => (finish(), act()), 1);
  send('one more thing');
  await world.pass(10_000);
  assert.equal(server.status, 'running');
});

scenario('REST asks a key function for a fresh key', async (world) => {
  let key = 'old';
  const { server, send } = await connected(world, undefined, { sessionApiKey: async () => key });
  key = 'new';
  send('hello');
  await world.pass(1000);
  assert.deepEqual(
    server.rest.posts.map(({ headers }) => headers.get('X-Session-API-Key')),
    ['new', 'new'],
  );
});

const INTERRUPTIONS = {
  'disconnect()': [faults.hang, (client) => client.disconnect()],
  'a refusal': [faults.status(400), () => {}],
};
for (const [name, [fault, act]] of Object.entries(INTERRUPTIONS)) {
  scenario(`a stored message whose run meets ${name} says not to resend it`, async (world) => {
    const server = new AgentServer(world);
    const chat = await Chat.ready(world);
    server.rest.fail(/run$/, fault);
    const fate = watch(chat.client.sendUserMessage('go'));
    await world.pass(100);
    act(chat.client);
    await world.pass(10_000);
    assertStreamError(fate.error, 'not_started');
    assert.deepEqual(chat.rows, ['user[delivered] go']);
  });
}
