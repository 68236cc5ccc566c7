import assert from 'node:assert/strict';
import { ConversationClient as Original } from '@openhands/typescript-client/clients';
import { ConversationClient } from 'conversation-event-stream';
import { agentMessage } from './support/agent-events.mjs';
import { faults } from './support/agent-rest.mjs';
import { AgentServer, CONVERSATION, HOST } from './support/agent-server.mjs';
import { assertStreamError, streamError, watch } from './support/errors.mjs';
import { KEY, scenario } from './support/world.mjs';

const event = { role: 'user', content: [{ type: 'text', text: 'é \ud83d' }] };

const CALLS = [
  ['sendEvent', event],
  ['sendEvent', event, { run: true }],
  ['sendEvent', { ...event, run: true }, { run: false }],
  ['sendEvent', { ...event, run: true }, {}],
  ['searchEvents'],
  ['searchEvents', { limit: 1, page_id: 'event-1', kind: undefined, source: null, body: 'a&b' }],
  ['respondToConfirmation', { accept: false, reason: 'no' }],
  ['interruptConversation'],
  ['runConversation'],
];

for (const [method, ...args] of CALLS) {
  scenario(
    `${method}(${JSON.stringify(args)}) asks and returns what the original does`,
    async (world) => {
      const outcomes = [];
      for (const Client of [Original, ConversationClient]) {
        const server = new AgentServer(world);
        server.store(agentMessage('one'), agentMessage('two'), agentMessage('three'));
        const result = await new Client({ host: `${HOST}/`, apiKey: KEY })[method](
          CONVERSATION,
          ...args,
        );
        const [{ method: verb, url, body = {}, headers }] = server.rest.requests;
        const type = Object.keys(body).length > 0 && headers.get('content-type');
        outcomes.push({
          result,
          verb,
          url: url.href,
          body,
          type,
          key: headers.get('X-Session-API-Key'),
        });
      }
      assert.deepEqual(outcomes[1], outcomes[0]);
    },
  );
}

const HOSTS = [
  [' localhost:8000// ', 'http://localhost:8000'],
  ['agent.test/p', 'https://agent.test/p'],
  ['wss://agent.test/p/sockets/events/other', 'https://agent.test/p'],
];
for (const [host, base] of HOSTS) {
  scenario(`the host "${host}" is ${base}, and the id stays one segment`, async (world) => {
    const { rest } = new AgentServer(world);
    await new ConversationClient({ host }).interruptConversation('a/../b');
    assert.equal(rest.requests[0].url.href, `${base}/api/conversations/a%2F..%2Fb/interrupt`);
    assert.equal(rest.requests[0].headers.has('X-Session-API-Key'), false);
  });
}

const FAILURES = [
  ['401', faults.status(401), 'auth_failed', { status: 401, retryable: false }],
  ['404', faults.status(404), 'not_found', { status: 404, retryable: false }],
  ['422', faults.status(422), 'refused', { status: 422, retryable: false }, /The test said no/],
  ['429', faults.status(429), 'refused', { status: 429, retryable: false }],
  ['503', faults.status(503), 'rest_unreachable', { status: 503, retryable: true }],
  [
    'an answer that repeats the key',
    async () => new Response(KEY, { status: 400 }),
    'refused',
    { status: 400 },
  ],
  [
    'a blocked request',
    faults.blocked,
    'rest_unreachable',
    { status: undefined },
    /allow_cors_origins/,
  ],
];
for (const [name, fault, code, fields, message] of FAILURES) {
  scenario(`${name} rejects with ${code}, after one request`, async (world) => {
    const { rest } = new AgentServer(world);
    rest.fail(/./, fault);
    const request = new ConversationClient({ host: HOST, apiKey: KEY }).runConversation(
      CONVERSATION,
    );
    await assert.rejects(request, streamError(code, message));
    const error = await request.catch((thrown) => thrown);
    for (const [field, value] of Object.entries(fields)) assert.equal(error[field], value, field);
    assert.equal(rest.requests.length, 1);
  });
}

for (const [timeout, expected] of [
  [undefined, 60_000],
  [500, 500],
]) {
  scenario(`a request is given up after ${expected} ms`, async (world) => {
    new AgentServer(world).rest.fail(/./, faults.hang);
    const fate = watch(new ConversationClient({ host: HOST, timeout }).searchEvents(CONVERSATION));
    assert.equal(await world.until(() => fate.state === 'rejected'), expected);
    assertStreamError(fate.error, 'rest_unreachable');
  });
}

scenario('input that cannot work rejects, and sends nothing', async (world) => {
  const { rest } = new AgentServer(world);
  const run = async (options, id = CONVERSATION) =>
    new ConversationClient(options).runConversation(id);
  await assert.rejects(run({ host: HOST }, '..'), streamError('invalid_url'));
  await assert.rejects(
    run({ host: `https://me:${KEY}@agent.test` }),
    streamError('credentials_in_url'),
  );
  await assert.rejects(
    run({ host: HOST, timeout: '1s' }),
    streamError('invalid_option', /timeout/),
  );
  await assert.rejects(run({ host: HOST, apiKey: `${KEY}\nX-Other: 1` }), (error) =>
    assertStreamError(error, error.code, /key/i),
  );
  assert.deepEqual(rest.requests, []);
});
