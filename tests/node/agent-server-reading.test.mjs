import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { action, agentMessage, observation, status, userMessage } from './support/agent-events.mjs';
import { faults } from './support/agent-rest.mjs';
import { AgentServer, CONVERSATION } from './support/agent-server.mjs';
import { Chat } from './support/chat.mjs';
import { watch } from './support/errors.mjs';
import { range } from './support/random.mjs';
import { KEY, scenario } from './support/world.mjs';

const replies = (count) => range(count).map((n) => agentMessage(`m${n}`));
const rowsOf = (...numbers) => numbers.map((n) => `assistant m${n}`);

describe('a page loaded while a tool runs', () => {
  function midTool(world, history = []) {
    const server = new AgentServer(world);
    server.store(...history, userMessage('go'), status('running'), action('a'));
    server.beginTool();
    return server;
  }

  scenario('shows all pages of history within a second, and can abort', async (world) => {
    const server = midTool(world, replies(250));
    const chat = new Chat(world, { sessionApiKey: KEY });
    await world.pass(1000);
    assert.deepEqual([chat.connected.state, chat.snapshot.runStatus], ['resolved', 'running']);
    assert.deepEqual(chat.rows, [
      ...rowsOf(...range(250)),
      'user[delivered] go',
      'tool[running] terminal',
    ]);

    const aborted = watch(chat.client.abort());
    await world.until(() => chat.snapshot.runStatus === 'aborted', 1000);
    assert.deepEqual([aborted.state, chat.rows.length], ['resolved', 252]);
    for (const { url, headers } of server.rest.requests) {
      assert.ok(
        url.href.startsWith(`https://agent.test/prefix/api/conversations/${CONVERSATION}/`),
      );
      assert.deepEqual([url.href.includes(KEY), headers.get('X-Session-API-Key')], [false, KEY]);
    }
  });

  scenario('gets what the socket replays later as events, once', async (world) => {
    const server = midTool(world);
    const chat = await Chat.ready(world);
    server.store(observation('a'), agentMessage('m0'), status('finished'));
    server.endTool();
    await world.pass(20);
    assert.deepEqual(chat.rows, ['user[delivered] go', 'tool[done,ok] terminal', 'assistant m0']);
    const types = chat.types.filter((type) => type !== 'server-event');
    assert.deepEqual(types, ['ready', 'tool-result', 'assistant-message', 'run-finished']);
  });

  const BROKEN = {
    blocked: faults.blocked,
    silent: faults.hang,
    'answering 502': faults.status(502),
    'answering HTML': faults.body('<html>'),
    'answering other JSON': faults.body('{"items":7}'),
    'repeating one page': faults.body('{"items":[],"next_page_id":"again"}'),
  };
  for (const [name, fault] of Object.entries(BROKEN)) {
    scenario(`waits for the socket when REST is ${name}`, async (world) => {
      const server = midTool(world);
      server.rest.fail(/./, fault, 500);
      const chat = new Chat(world);
      await world.pass(120_000);
      assert.notEqual(chat.snapshot.status, 'error');
      assert.ok(server.rest.requests.length < 100, `${server.rest.requests.length} requests`);
      server.endTool();
      await world.pass(20);
      assert.deepEqual(
        [chat.connected.state, chat.rows],
        ['resolved', ['user[delivered] go', 'tool[running] terminal']],
      );
    });
  }

  scenario('is not misled by an unreadable event, which REST leaves out', async (world) => {
    const server = midTool(world, replies(3));
    server.unreadable.add(1);
    const chat = await Chat.ready(world);
    server.store(observation('a'), agentMessage('m9'));
    server.endTool();
    await world.pass(10_000);
    assert.deepEqual(chat.rows, [
      ...rowsOf(0, 2),
      'user[delivered] go',
      'tool[done,ok] terminal',
      'assistant m9',
    ]);
  });

  scenario('ignores history that arrives after disconnect()', async (world) => {
    const server = midTool(world);
    server.rest.fail(/search/, (act) => act().then((page) => (chat.client.disconnect(), page)));
    const chat = new Chat(world);
    await world.pass(1000);
    assert.deepEqual([chat.snapshot.status, chat.rows], ['closed', []]);
  });
});

describe('the log', () => {
  scenario('names the tools by the snapshot until the system prompt comes', async (world) => {
    new AgentServer(world);
    const chat = await Chat.ready(world);
    await world.pass(20);
    assert.deepEqual(
      chat.snapshot.tools.map(({ name }) => name),
      ['terminal'],
    );
  });

  scenario('outranks a snapshot that is older than the replay', async (world) => {
    const server = new AgentServer(world);
    server.store(status('running'));
    const stale = server.snapshot();
    server.store(status('finished'));
    server.snapshot = () => stale;
    const chat = await Chat.ready(world);
    await world.pass(20);
    assert.equal(chat.snapshot.runStatus, 'completed');
  });

  scenario("does not show the server's own nudge as the user's words", async (world) => {
    new AgentServer(world).store({ ...userMessage('Keep going.'), source: 'environment' });
    const chat = await Chat.ready(world);
    assert.deepEqual(
      chat.rows.filter((row) => row.startsWith('user')),
      [],
    );
  });

  for (const order of [
    [1, 0, 2],
    [2, 1, 0],
    [0, 0, 2, 1, 2],
  ]) {
    scenario(`keeps its order when frames come as ${order}`, async (world) => {
      const server = new AgentServer(world);
      const chat = await Chat.ready(world);
      for (const reply of replies(3)) server.append(reply);
      server.broadcast(...order.map((seq) => server.durable(seq)));
      await world.pass(10_000);
      assert.deepEqual(chat.rows, rowsOf(0, 1, 2));
      assert.deepEqual(
        chat.ofType('assistant-message').map(({ text }) => text),
        ['m0', 'm1', 'm2'],
      );
      assert.deepEqual(chat.ofType('gap'), []);
    });
  }

  scenario('is asked for a frame that never came', async (world) => {
    const server = new AgentServer(world);
    const chat = await Chat.ready(world);
    server.store(agentMessage('m0'));
    server.append(agentMessage('m1'));
    server.store(agentMessage('m2'));
    await world.pass(10_000);
    assert.deepEqual([chat.rows, chat.ofType('gap')], [rowsOf(0, 1, 2), []]);
  });

  for (const hole of [0, 1, 3]) {
    for (const live of [true, false]) {
      scenario(
        `is read past a permanent hole at ${hole}, ${live ? 'live' : 'in history'}`,
        async (world) => {
          const server = new AgentServer(world);
          server.unreadable.add(hole);
          if (!live) server.store(...replies(4));
          const chat = await Chat.ready(world);
          if (live) server.store(...replies(4));
          await world.pass(5000);
          server.store(agentMessage('m4'));
          await world.pass(10_000);
          assert.deepEqual(chat.rows, rowsOf(...range(5).filter((n) => n !== hole)));
          assert.ok(world.sockets.length <= 3, `${world.sockets.length} sockets`);
          if (live) assert.equal(chat.ofType('gap').length, 1);
        },
      );
    }
  }

  scenario('is followed again after the server came back with less of it', async (world) => {
    const server = new AgentServer(world);
    server.store(...replies(5));
    const chat = await Chat.ready(world);
    server.cut();
    server.log.length = 2;
    await world.pass(5000);
    server.store(agentMessage('after the restore', 'new-id'));
    await world.pass(5000);
    assert.equal(chat.rows.at(-1), 'assistant after the restore');
    assert.equal(chat.ofType('gap').length, 1);
  });
});

describe('an oversized event', () => {
  for (const positions of [[0], [2], [4], [1, 2], [0, 2, 4]]) {
    for (const restWorks of [true, false]) {
      scenario(
        `at ${positions} is ${restWorks ? 'fetched over REST' : 'stepped over'}`,
        async (world) => {
          const server = new AgentServer(world);
          server.oversized = new Set(positions);
          if (!restWorks) server.rest.fail(/./, faults.blocked);
          const chat = await Chat.ready(world, { reconnect: { maxAttempts: 5 } });
          server.store(...replies(5));
          await world.pass(40_000);
          server.store(agentMessage('m5'));
          await world.pass(20);
          assert.deepEqual(
            chat.rows,
            rowsOf(...range(6).filter((n) => restWorks || !positions.includes(n))),
          );
          assert.equal(chat.ofType('gap').length > 0, !restWorks);
          assert.ok(
            world.sockets.length <= 2 * positions.length + 2,
            `${world.sockets.length} sockets`,
          );
        },
      );
    }
  }

  scenario(
    'that was a tool result does not end the chat, where CORS blocks REST',
    async (world) => {
      const server = new AgentServer(world);
      server.rest.fail(/./, faults.blocked);
      server.oversized.add(2);
      server.store(status('running'), action('a'), observation('a'), status('finished'));
      const chat = await Chat.ready(world);
      chat.client.sendUserMessage('next');
      await world.pass(10_000);
      assert.deepEqual(
        [server.messages, chat.rows.includes('tool[running] terminal')],
        [['next'], false],
      );
    },
  );

  scenario('that is no stored one costs no stored event', async (world) => {
    const server = new AgentServer(world);
    server.rest.fail(/./, faults.blocked);
    const chat = await Chat.ready(world);
    server.store(agentMessage('m0'));
    server.subscribers[0].end(1013, 'frame_too_large');
    await world.pass(10_000);
    server.store(agentMessage('m1'));
    await world.pass(10_000);
    assert.deepEqual(chat.rows, rowsOf(0, 1));
  });

  scenario('is not assumed when 1013 has another reason', async (world) => {
    const server = new AgentServer(world);
    server.rest.fail(/./, faults.blocked);
    const chat = await Chat.ready(world);
    server.subscribers[0].end(1013, 'slow_consumer');
    server.store(...replies(2));
    await world.pass(10_000);
    assert.deepEqual([chat.rows, chat.ofType('gap')], [rowsOf(0, 1), []]);
  });
});
