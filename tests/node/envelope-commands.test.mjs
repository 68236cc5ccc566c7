import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { Chat } from './support/chat.mjs';
import {
  ALL_FEATURES,
  EnvelopeServer,
  approval,
  elicitation,
  note,
  runFinished,
  runStarted,
  toolResult,
} from './support/envelope-server.mjs';
import { assertStreamError, watch } from './support/errors.mjs';
import { range } from './support/random.mjs';
import { scenario } from './support/world.mjs';

const image = { type: 'image', image_urls: ['data:image/png;base64,AAAA'] };
const text = (value) => ({ type: 'text', text: value });
const withoutId = (command) => JSON.parse(JSON.stringify({ ...command, id: undefined }));

const COMMANDS = [
  [
    'sendUserMessage',
    ['a "b"\n\ud83d'],
    { type: 'user-message', content: [text('a "b"\n\ud83d')] },
  ],
  [
    'sendUserContent',
    [[text('see'), image]],
    { type: 'user-message', content: [text('see'), image] },
  ],
  ['approveTool', ['a'], { type: 'approve-tool', toolCallId: 'a' }],
  ['rejectTool', ['a'], { type: 'reject-tool', toolCallId: 'a' }],
  ['rejectTool', ['a', 'no'], { type: 'reject-tool', toolCallId: 'a', reason: 'no' }],
  [
    'submitElicitation',
    ['q', { n: [1] }],
    { type: 'submit-elicitation', elicitationId: 'q', value: { n: [1] } },
  ],
  [
    'submitElicitation',
    ['q', false],
    { type: 'submit-elicitation', elicitationId: 'q', value: false },
  ],
  ['abort', [], { type: 'abort' }],
];

async function awaitingInput(world, features, options) {
  const server = new EnvelopeServer(world, features);
  const chat = await Chat.ready(world, options);
  server.emit(runStarted, approval('a'), elicitation('q'));
  await world.pass();
  return { server, chat, client: chat.client };
}

for (const features of [[], ['ack'], ALL_FEATURES]) {
  describe(`with the extensions [${features}]`, () => {
    for (const [method, args, frame] of COMMANDS) {
      scenario(`${method}(${JSON.stringify(args)}) sends its frame and resolves`, async (world) => {
        const { server, client } = await awaitingInput(world, features);
        const fate = watch(client[method](...args));
        // Without `ack`, the only receipt is that the server goes on talking.
        await world.pass(1000);
        server.emit(note('working'));
        await world.pass();
        assert.deepEqual(server.commands.map(withoutId), [frame]);
        assert.deepEqual([typeof server.commands[0].id, fate.state], ['string', 'resolved']);
      });
    }

    scenario(
      'an answer closes its input at once, and a stale one changes nothing',
      async (world) => {
        const { server, chat, client } = await awaitingInput(world, features);
        client.rejectTool('a');
        client.submitElicitation('q', {});
        assert.deepEqual(
          [chat.snapshot.pendingApproval, chat.snapshot.pendingElicitation],
          [null, null],
        );
        client.approveTool('a');
        client.approveTool('z');
        client.submitElicitation('q', 1);
        await world.pass(1000);
        server.emit(note('on'));
        await world.pass(20);
        assert.deepEqual(
          [chat.rows, chat.snapshot.pendingApproval],
          [['tool[rejected] edit', 'status on'], null],
        );
      },
    );
  });
}

scenario(
  'a message keeps its id from sending to delivered, and its echo adds nothing',
  async (world) => {
    new EnvelopeServer(world);
    const chat = await Chat.ready(world);
    chat.client.sendUserContent([text('see'), image]);
    const [before] = chat.snapshot.transcript;
    assert.deepEqual([before.delivery, before.content], ['sending', [text('see'), image]]);
    await world.pass(20);
    assert.deepEqual(chat.rows, ['user[delivered] see']);
    assert.equal(chat.snapshot.transcript[0].id, before.id);
  },
);

scenario('ids differ between commands and between clients', async (world) => {
  const server = new EnvelopeServer(world, []);
  for (const { client } of [await Chat.ready(world), await Chat.ready(world)]) {
    for (const n of range(20)) client.sendUserMessage(`m${n}`);
  }
  await world.pass();
  assert.equal(new Set(server.commands.map(({ id }) => id)).size, 40);
});

scenario(
  'without ack, an approved tool that works in silence is not asked about again',
  async (world) => {
    const { server, chat, client } = await awaitingInput(world, []);
    server.emit(runFinished('awaiting-input'));
    await world.pass();
    client.approveTool('a');
    await world.pass(60_000);
    assert.deepEqual([chat.snapshot.pendingApproval, chat.errorCodes], [null, []]);
    server.emit(toolResult('a'));
    await world.pass(20);
    assert.deepEqual(chat.rows, ['tool[done,ok] edit']);
  },
);

async function refuseLast(world) {
  const { id } = world.socket.sentJson.at(-1);
  world.socket.deliver({ type: 'error', code: 'busy', message: 'Not now', id });
  await world.pass(20);
}

for (const features of [[], ALL_FEATURES]) {
  scenario(`a refused message is marked and reported: [${features}]`, async (world) => {
    const server = new EnvelopeServer(world, features);
    const chat = await Chat.ready(world);
    server.blackHole();
    chat.client.sendUserMessage('hello');
    await refuseLast(world);
    assertStreamError(chat.snapshot.error, 'refused', /Not now/);
    assert.deepEqual([chat.rows, chat.errorCodes], [['user[failed] hello'], ['refused']]);
  });
}

scenario('a refused approval rejects, and does not show the tool as running', async (world) => {
  const { server, chat, client } = await awaitingInput(world);
  server.blackHole();
  const fate = watch(client.approveTool('a'));
  await refuseLast(world);
  assertStreamError(fate.error, 'refused');
  assert.deepEqual(chat.rows, ['tool[awaiting-approval] edit']);
  assert.equal(chat.snapshot.pendingApproval.toolCallId, 'a');
});

const cyclic = {};
cyclic.self = cyclic;
const WRONG_ARGUMENTS = [
  ['sendUserMessage', undefined],
  ['sendUserMessage', { target: 'a click event' }],
  ['sendUserContent', 'text'],
  ['sendUserContent', [cyclic]],
  ['approveTool', undefined],
  ['submitElicitation', 'q', cyclic],
  ['submitElicitation', 'q', 1n],
];
WRONG_ARGUMENTS.forEach(([method, ...args], index) => {
  scenario(
    `${method} rejects a wrong argument, and the outbox goes on (${index})`,
    async (world) => {
      const { server, chat, client } = await awaitingInput(world);
      const fate = watch(client[method](...args));
      client.sendUserMessage('next');
      await world.pass(20);
      assertStreamError(fate.error, 'invalid_option');
      assert.deepEqual([server.commands.length, server.messages], [1, ['next']]);
      assert.equal(chat.snapshot.pendingElicitation.elicitationId, 'q');
    },
  );
});

scenario('encodeCommand maps commands, and nothing else', async (world) => {
  const encodeCommand = (command) => ({ type: 'rpc', call: command.type });
  const { client } = await awaitingInput(world, [], { encodeCommand });
  client.approveTool('a');
  await world.pass();
  assert.equal(world.socket.sentJson[0].type, 'open');
  assert.deepEqual(world.socket.sentJson.slice(1), [{ type: 'rpc', call: 'approve-tool' }]);
});

for (const [name, fail] of [
  ['throws', () => assert.fail('cannot map')],
  ['returns nothing', () => {}],
]) {
  scenario(`an encodeCommand that ${name} fails that command alone`, async (world) => {
    const server = new EnvelopeServer(world);
    const encodeCommand = (command) => (command.content[0].text === 'bad' ? fail() : command);
    const chat = await Chat.ready(world, { encodeCommand });
    const fates = ['bad', 'good'].map((each) => watch(chat.client.sendUserMessage(each)));
    await world.takeUncaught();
    assert.deepEqual(
      fates.map(({ state }) => state),
      ['rejected', 'resolved'],
    );
    assert.deepEqual(chat.rows.toSorted(), ['user[delivered] good', 'user[failed] bad']);
    assert.deepEqual(server.messages, ['good']);
  });
}
