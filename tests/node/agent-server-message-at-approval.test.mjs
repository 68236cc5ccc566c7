import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { status } from './support/agent-events.mjs';
import { faults } from './support/agent-rest.mjs';
import { AgentServer } from './support/agent-server.mjs';
import { Chat } from './support/chat.mjs';
import { assertStreamError, watch } from './support/errors.mjs';
import { scenario } from './support/world.mjs';
import { DECISION, ask, asking, posts } from './support/approvals.mjs';

describe('a message never runs a pending tool', () => {
  scenario('typed at an approval, it rejects it and is then delivered', async (world) => {
    const { server, chat, client } = await asking(world, ['a']);
    client.sendUserMessage('No, do not');
    await world.pass(1000);
    assert.deepEqual([posts(server), server.ran], [['reject', '/events', '/run'], []]);
    assert.deepEqual(chat.rows.slice(1), ['tool[rejected] terminal', 'user[delivered] No, do not']);
  });

  scenario('typed at an approval that a dead link hides', async (world) => {
    const server = new AgentServer(world);
    const { client } = await Chat.ready(world);
    server.blackHole();
    server.store(status('running'), ...ask('a'));
    const fate = watch(client.sendUserMessage('hello'));
    await world.pass(70_000);
    assert.deepEqual([fate.state, server.messages, server.ran], ['resolved', ['hello'], []]);
  });

  scenario('when the approval opens while the message is on its way', async (world) => {
    const server = new AgentServer(world);
    const { client } = await Chat.ready(world);
    server.rest.fail(/events$/, (act) => (server.store(status('running'), ...ask('a')), act()), 1);
    client.sendUserMessage('hello');
    await world.pass(70_000);
    assert.deepEqual([server.messages, server.ran], [['hello'], []]);
  });

  for (const state of ['paused', 'error', 'idle']) {
    scenario(`when a call was left without a result and the status is ${state}`, async (world) => {
      const { server, client } = await asking(world, ['a']);
      server.store(status(state));
      await world.pass(3000);
      client.sendUserMessage('hello');
      await world.pass(70_000);
      assert.deepEqual(
        [server.messages, server.ran, server.status],
        [['go', 'hello'], [], 'running'],
      );
    });
  }

  scenario('when the rejection fails', async (world) => {
    const { server, client } = await asking(world, ['a']);
    server.rest.fail(DECISION, faults.status(500));
    const fate = watch(client.sendUserMessage('No, do not'));
    await world.until(() => fate.state !== 'pending', 600_000);
    assert.deepEqual(server.ran, []);
  });

  scenario('when CORS blocks REST', async (world) => {
    const { server, chat, client } = await asking(world, ['a'], ({ rest }) =>
      rest.fail(/./, faults.blocked),
    );
    const fate = watch(client.sendUserMessage('No, do not'));
    await world.pass(120_000);
    assertStreamError(fate.error, 'rest_unreachable', /allow_cors_origins/);
    assert.deepEqual([server.ran, chat.rows.at(-1)], [[], 'user[failed] No, do not']);
  });
});
