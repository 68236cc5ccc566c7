import assert from 'node:assert/strict';
import { WebSocketCallbackClient } from 'conversation-event-stream';
import { agentMessage } from './support/agent-events.mjs';
import { AgentServer, CONVERSATION, EVENTS_URL, HOST } from './support/agent-server.mjs';
import { assertStreamError } from './support/errors.mjs';
import { KEY, scenario } from './support/world.mjs';

async function started(world, overrides) {
  const server = new AgentServer(world);
  const events = [];
  const errors = [];
  const client = new WebSocketCallbackClient({
    host: HOST,
    conversationId: CONVERSATION,
    apiKey: KEY,
    callback: (event) => event.kind === 'MessageEvent' && events.push(event),
    onError: (error) => errors.push(error),
    ...overrides,
  });
  world.atEnd(() => client.stop());
  client.start();
  await world.pass();
  return { server, client, events, errors };
}

scenario('it authenticates, and calls back with parsed events across a drop', async (world) => {
  const { server, events, errors } = await started(world);
  assert.equal(world.socket.url, EVENTS_URL);
  assert.deepEqual(world.socket.sentJson, [{ type: 'auth', session_api_key: KEY }]);
  server.store(agentMessage('one'));
  await world.pass();
  server.cut();
  server.store(agentMessage('two'));
  await world.pass(5000);
  assert.deepEqual([events, errors.map(({ code }) => code)], [server.log, ['connection_lost']]);
});

scenario('start() twice opens one socket, and it starts again after stop()', async (world) => {
  const { client } = await started(world);
  client.start();
  assert.equal(world.sockets.length, 1);
  client.stop();
  world.assertReleased();
  client.start();
  assert.equal(world.liveSockets.length, 1);
});

scenario(
  'a frame that is no JSON goes to onError, and the next one to the callback',
  async (world) => {
    const { server, events, errors } = await started(world);
    server.broadcast('no JSON');
    server.store(agentMessage('one'));
    await world.pass();
    assertStreamError(errors[0], 'invalid_frame');
    assert.deepEqual([errors.length, events], [1, server.log]);
  },
);

scenario('as in the original, what the callback throws goes to onError', async (world) => {
  const { errors } = await started(world, { callback: () => assert.fail('in the callback') });
  assert.match(errors[0].message, /in the callback/);
  assert.equal(world.liveSockets.length, 1);
});

scenario('a wrong key is reported once', async (world) => {
  const { errors } = await started(world);
  world.socket.end(4001);
  assert.deepEqual(
    errors.map(({ code }) => code),
    ['auth_failed'],
  );
  world.assertReleased();
});

scenario('a bad host goes to onError, and nothing is thrown', async (world) => {
  const { errors } = await started(world, { host: 'ftp://agent.test' });
  assert.deepEqual([errors.map(({ code }) => code), world.sockets], [['invalid_url'], []]);
});

scenario('createWebSocket stands in for a missing global', async (world) => {
  world.replace(globalThis, { WebSocket: undefined });
  const { errors } = await started(world, { createWebSocket: (url) => world.createSocket(url) });
  assert.deepEqual([errors, world.socket.readyState], [[], 1]);
});
