import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { action, observation, status } from './support/agent-events.mjs';
import { faults } from './support/agent-rest.mjs';
import { AgentServer } from './support/agent-server.mjs';
import { Chat } from './support/chat.mjs';
import { assertStreamError, watch } from './support/errors.mjs';
import { KEY, scenario } from './support/world.mjs';
import { DECISION, ask, asking, posts } from './support/approvals.mjs';

/** Somebody else approves `a`, and the agent goes on to ask about `b`. */
function moveOnElsewhere(server) {
  server.store(status('running'), observation('a'), ...ask('b'));
}

scenario('a batch is accepted only when each call has been approved', async (world) => {
  const { server, chat, client } = await asking(world, ['a', 'b']);
  assert.deepEqual(
    chat.ofType('approval-required').map(({ toolCallId }) => toolCallId),
    ['a', 'b'],
  );
  const first = watch(client.approveTool('a'));
  client.approveTool('a');
  await world.pass(1000);
  assert.deepEqual(
    [first.state, chat.snapshot.pendingApproval.toolCallId, posts(server)],
    ['resolved', 'b', []],
  );

  const last = watch(client.approveTool('b'));
  await world.pass(1000);
  assert.deepEqual([last.state, posts(server), server.ran], ['resolved', ['accept'], ['a', 'b']]);
  assert.deepEqual([chat.snapshot.pendingApproval, chat.snapshot.runStatus], [null, 'running']);
});

scenario('one rejection rejects the batch, and the agent goes on', async (world) => {
  const { server, chat, client } = await asking(world, ['a', 'b']);
  client.approveTool('a');
  const fate = watch(client.rejectTool('b', 'Not here'));
  await world.pass(1000);
  assert.deepEqual([fate.state, posts(server), server.ran], ['resolved', ['reject', '/run'], []]);
  assert.equal(server.rest.posts[0].body.reason, 'Not here');
  assert.deepEqual(chat.rows.slice(1), ['tool[rejected] terminal', 'tool[rejected] terminal']);
});

scenario('an approval right after a rejection of its batch approves nothing', async (world) => {
  const { server, client } = await asking(world, ['a', 'b']);
  client.rejectTool('a');
  const late = watch(client.approveTool('b'));
  await world.pass(1000);
  assertStreamError(late.error, 'not_pending');
  assert.deepEqual([posts(server), server.ran], [['reject', '/run'], []]);
});

scenario('a call cannot be approved before its batch is complete', async (world) => {
  const server = new AgentServer(world);
  const chat = await Chat.ready(world);
  server.store(status('running'), action('a'));
  await world.pass();
  chat.client.approveTool('a');
  server.store(...ask('b'));
  await world.pass(1000);
  chat.client.approveTool('b');
  await world.pass(1000);
  assert.deepEqual([server.ran, chat.snapshot.pendingApproval.toolCallId], [[], 'a']);
});

describe('an answer that has gone stale decides nothing else', () => {
  const SITUATIONS = {
    'on a live link': (world) => (moveOnElsewhere(world.server), world.pass()),
    'while the news is on its way': ({ server }) => moveOnElsewhere(server),
    'on a dead link': ({ server }) => (server.blackHole(), moveOnElsewhere(server)),
    'while reconnecting': ({ server }) => (server.cut(), moveOnElsewhere(server)),
  };
  for (const [name, arrange] of Object.entries(SITUATIONS)) {
    for (const method of ['approveTool', 'rejectTool']) {
      scenario(`${method} ${name}`, async (world) => {
        const { server, chat, client } = await asking(world, ['a']);
        const arranged = arrange(world);
        if (arranged) await arranged;
        const fate = watch(client[method]('a'));
        await world.pass(70_000);
        // The call did run, so an approval of it has had its way.
        if (method === 'approveTool') assert.equal(fate.state, 'resolved');
        else assertStreamError(fate.error, 'not_pending');
        assert.deepEqual([posts(server), chat.snapshot.pendingApproval.toolCallId], [[], 'b']);
      });
    }
  }

  scenario('even when the model uses the same call id again', async (world) => {
    const { server, client } = await asking(world, ['a']);
    server.blackHole();
    server.store(status('running'), observation('a'), ...ask('a'));
    client.approveTool('a');
    await world.pass(70_000);
    assert.deepEqual(server.ran, []);
  });
});

describe('a key function that is slow between the look at the log and the decision', () => {
  async function approveWithSlowKey(world, slowKey) {
    let reads = Infinity;
    const key = () => (world.server.rest.requests.length > reads ? slowKey : KEY);
    const { server, chat, client } = await asking(world, ['a'], undefined, key);
    reads = server.rest.requests.length;
    const fate = watch(client.approveTool('a'));
    await world.pass(60_000);
    return { server, chat, fate };
  }

  scenario('does not let the decision land on the next batch', async (world) => {
    let give;
    const { server } = await approveWithSlowKey(world, new Promise((resolve) => (give = resolve)));
    moveOnElsewhere(server);
    await world.pass(1000);
    give(KEY);
    await world.pass(1000);
    assert.equal(server.ran.includes('b'), false);
  });

  scenario('does not hold the outbox for ever', async (world) => {
    const { fate } = await approveWithSlowKey(world, new Promise(() => {}));
    assert.notEqual(fate.state, 'pending');
  });
});

describe('a decision is never retried blindly', () => {
  scenario('its answer is lost, and the agent asks again', async (world) => {
    const { server, chat, client } = await asking(world, ['a']);
    const askAgain = () => server.store(observation('a'), ...ask('b'));
    server.rest.fail(DECISION, (act) => act().then(askAgain).then(faults.blocked), 1);
    const fate = watch(client.approveTool('a'));
    await world.pass(120_000);
    assert.notEqual(fate.state, 'pending');
    assert.deepEqual([server.ran, chat.snapshot.pendingApproval.toolCallId], [['a'], 'b']);
  });

  const FAULTS = {
    'is lost': faults.blocked,
    hangs: faults.hang,
    'gets 500': faults.status(500),
    'gets 429': faults.status(429),
  };
  for (const [name, fault] of Object.entries(FAULTS)) {
    for (const [method, ran] of [
      ['approveTool', ['a']],
      ['rejectTool', []],
    ]) {
      scenario(`${method} ${name}, and can be given again`, async (world) => {
        const { server, chat, client } = await asking(world, ['a']);
        server.rest.fail(DECISION, fault);
        const fate = watch(client[method]('a'));
        await world.until(() => fate.state === 'rejected', 600_000);
        assert.deepEqual([server.ran, chat.snapshot.pendingApproval?.toolCallId], [[], 'a']);
        assert.equal(chat.snapshot.error, fate.error);

        server.rest.heal();
        client[method]('a');
        await world.until(() => server.status === 'running');
        assert.deepEqual(server.ran, ran);
      });
    }
  }

  scenario('the agent goes on after a rejection whose answer was lost', async (world) => {
    const { server, client } = await asking(world, ['a']);
    server.rest.fail(DECISION, faults.answerLost, 1);
    client.rejectTool('a');
    await world.until(() => server.status === 'running');
    assert.deepEqual(server.ran, []);
  });

  scenario('a /run whose answer was lost does not start the next pending call', async (world) => {
    const { server, client } = await asking(world, ['a']);
    server.rest.fail(
      /\/run/,
      (act) =>
        act()
          .then(() => server.store(...ask('b')))
          .then(faults.blocked),
      1,
    );
    client.rejectTool('a');
    await world.pass(120_000);
    assert.deepEqual([server.ran, server.status], [[], 'waiting_for_confirmation']);
  });
});

describe('a batch with a call that the client never saw is not accepted', () => {
  scenario('when it was too large to get', async (world) => {
    const { server, client } = await asking(world, ['a', 'hidden'], (each) => {
      each.oversized.add(3);
      each.rest.fail(/search/, faults.status(502));
    });
    await world.pass(40_000);
    server.rest.heal();
    client.approveTool('a');
    await world.pass(40_000);
    assert.deepEqual(server.ran, []);
  });
});

scenario('abort() at an approval rejects it, and ends the run', async (world) => {
  const { server, chat, client } = await asking(world, ['a']);
  const fate = watch(client.abort());
  await world.pass(5000);
  assert.deepEqual(
    [fate.state, posts(server).slice(-2), server.ran],
    ['resolved', ['reject', '/interrupt'], []],
  );
  assert.deepEqual([chat.snapshot.runStatus, chat.snapshot.pendingApproval], ['aborted', null]);
  assert.deepEqual(
    chat.ofType('run-finished').map((event) => event.status),
    ['awaiting-input', 'aborted'],
  );
});

scenario('abort() also stops a run that reaches an approval just before it', async (world) => {
  const server = new AgentServer(world);
  const chat = await Chat.ready(world);
  server.store(status('running'));
  await world.pass();
  server.rest.fail(/interrupt/, (act) => (server.store(...ask('a')), act()), 1);
  chat.client.abort();
  await world.pass(5000);
  assert.deepEqual(
    [chat.snapshot.runStatus, chat.snapshot.pendingApproval, server.ran],
    ['aborted', null, []],
  );
});

for (const method of ['approveTool', 'rejectTool', 'abort']) {
  scenario(`${method} names allow_cors_origins when CORS blocks REST`, async (world) => {
    const { chat, client } = await asking(world, ['a'], ({ rest }) =>
      rest.fail(/./, faults.blocked),
    );
    const fate = watch(client[method]('a'));
    await world.until(() => fate.state === 'rejected', 10_000);
    assertStreamError(fate.error, 'rest_unreachable', /allow_cors_origins/);
    assert.equal(chat.snapshot.pendingApproval.toolCallId, 'a');
  });
}

scenario('an approval that was answered during an outage is never raised', async (world) => {
  const server = new AgentServer(world);
  const chat = await Chat.ready(world);
  server.cut();
  server.store(status('running'), ...ask('a'));
  moveOnElsewhere(server);
  await world.pass(5000);
  assert.deepEqual(
    chat.ofType('approval-required').map(({ toolCallId }) => toolCallId),
    ['b'],
  );
});

scenario('submitElicitation is unsupported', async (world) => {
  const { client } = await asking(world, ['a']);
  const fate = watch(client.submitElicitation('q', {}));
  await world.pass();
  assertStreamError(fate.error, 'unsupported');
});

scenario('no approval goes out while the branch cannot be checked', async (world) => {
  const { server, chat, client } = await asking(world, ['a']);
  server.rest.fail(/^$/, faults.status(503));
  const fate = watch(client.approveTool('a'));
  await world.pass(10_000);
  assertStreamError(fate.error, 'rest_unreachable');
  assert.deepEqual([posts(server), chat.snapshot.pendingApproval.toolCallId], [[], 'a']);
});

for (const isReused of [false, true]) {
  const outcome = isReused ? 'is not for a later call with its id' : 'holds for the call it saw';
  scenario(`an approval given after disconnect() ${outcome}`, async (world) => {
    const { server, client } = await asking(world, ['a']);
    client.disconnect();
    if (isReused) server.store(status('running'), observation('a'), ...ask('a'));
    const fate = watch(client.approveTool('a'));
    client.connect();
    await world.pass(1000);
    assert.deepEqual(
      [fate.error?.code, posts(server)],
      isReused ? ['not_pending', []] : [undefined, ['accept']],
    );
  });
}

scenario('an approval does not wait for ever for the snapshot that ends a task', async (world) => {
  const server = new AgentServer(world);
  const { client } = await Chat.ready(world);
  for (const event of [status('running'), ...ask('a')]) server.publish(event);
  await world.pass(20);
  const fate = watch(client.approveTool('a'));
  await world.pass(4000);
  assert.deepEqual([fate.state, server.ran], ['resolved', ['a']]);
});
