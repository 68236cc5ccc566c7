// What follows an answer to an approval or an elicitation, mostly with no extension to tell.
import assert from 'node:assert/strict';
import { Chat } from './support/chat.mjs';
import {
  ALL_FEATURES,
  EnvelopeServer,
  approval,
  delta,
  elicitation,
  message,
  runFinished,
  runStarted,
  toolCall,
  toolResult,
} from './support/envelope-server.mjs';
import { watch } from './support/errors.mjs';
import { scenario } from './support/world.mjs';

const waiting = runFinished('awaiting-input');

/** A chat in a run that has come as far as `events`. */
async function asked(world, events, features = []) {
  const server = new EnvelopeServer(world, features);
  const chat = await Chat.ready(world);
  const play = (...more) => (server.emit(...more), world.pass(50));
  await play(runStarted, ...events);
  return { server, chat, client: chat.client, play };
}

const QUICK_REPLIES = {
  'an elicitation': [[elicitation('q')], (client) => client.submitElicitation('q', 1)],
  'a rejection with no result': [[approval('a')], (client) => client.rejectTool('a')],
};
for (const [name, [questions, answer]] of Object.entries(QUICK_REPLIES)) {
  scenario(`the end of the run confirms ${name}, however soon it comes`, async (world) => {
    const { client, play } = await asked(world, questions);
    const answered = watch(answer(client));
    await play(message('Thanks'), runFinished());
    assert.equal(answered.state, 'resolved');
  });
}

scenario('a result confirms its approval and those sent before it', async (world) => {
  const { chat, client, play } = await asked(world, [approval('a'), approval('b')]);
  const both = watch(Promise.all([client.approveTool('a'), client.approveTool('b')]));
  await play(toolResult('b'));
  assert.equal(both.state, 'resolved');
  assert.deepEqual(chat.rows, ['tool[running] edit', 'tool[done,ok] edit']);
});

scenario('a loop that awaits each answer gets through a batch', async (world) => {
  const { server, client, play } = await asked(world, [approval('a')]);
  void (async () => {
    for await (const { type, toolCallId } of client.events()) {
      if (type === 'approval-required') await client.approveTool(toolCallId).catch(() => {});
    }
  })();
  await play();
  await play(approval('b'));
  assert.deepEqual(
    server.commands.map(({ toolCallId }) => toolCallId),
    ['a', 'b'],
  );
});

scenario('an answer that resolved early is asked for again if the link fails', async (world) => {
  const { server, chat, client } = await asked(world, [approval('a'), approval('b')]);
  server.blackHole();
  await client.approveTool('a');
  server.cut();
  await world.pass(2000);
  assert.equal(chat.snapshot.pendingApproval.toolCallId, 'a');
  assert.ok(chat.errorCodes.includes('unconfirmed'));
});

scenario('a result that names no call goes to the oldest that can have run', async (world) => {
  const { chat, client, play } = await asked(world, [approval('a'), toolCall('b'), approval('c')]);
  await play(toolResult(undefined));
  client.approveTool('c');
  await play(toolResult(undefined, false), toolResult(undefined));
  assert.deepEqual(chat.rows, [
    'tool[awaiting-approval] edit',
    'tool[done,ok] edit',
    'tool[done,failed] edit',
  ]);
  assert.deepEqual([chat.ofType('tool-result').length, chat.errorCodes], [3, []]);
});

scenario('a message with no text ends the draft as it stands', async (world) => {
  const { chat } = await asked(world, [delta('Hello'), message(undefined)]);
  assert.deepEqual(chat.rows, ['assistant Hello']);
  assert.equal(chat.types.at(-1), 'assistant-message');
});

for (const features of [[], ALL_FEATURES]) {
  scenario(`the run goes on once all is answered, with [${features}]`, async (world) => {
    const questions = [delta('Let me', 'm'), approval('a'), approval('b'), waiting];
    const { chat, client, play } = await asked(world, questions, features);
    assert.equal(chat.rows[0], 'assistant Let me');
    client.approveTool('a');
    await play(toolResult('a'));
    assert.equal(chat.snapshot.runStatus, 'awaiting-input');
    client.rejectTool('b');
    await play(delta(' go', 'm'));
    assert.equal(chat.snapshot.runStatus, 'running');
    await play(runStarted, toolResult('b', false), message('Let me go on', 'm'));
    assert.deepEqual(chat.rows, [
      'assistant Let me go on',
      'tool[done,ok] edit',
      'tool[rejected] edit',
    ]);
  });
}

scenario('every open question outlasts disconnect() and connect()', async (world) => {
  const questions = [approval('a'), elicitation('p'), approval('b'), elicitation('q'), waiting];
  const { chat, client } = await asked(world, questions);
  client.disconnect();
  client.connect();
  client.approveTool('a');
  client.submitElicitation('p', 1);
  await world.pass(50);
  const { pendingApproval, pendingElicitation } = chat.snapshot;
  assert.deepEqual([pendingApproval, pendingElicitation], [approval('b'), elicitation('q')]);
});

scenario(
  'text with no id does not take the place of a draft from before a pause',
  async (world) => {
    const { chat } = await asked(world, [delta('Hi', 'm'), waiting, runStarted, message('Next')]);
    assert.deepEqual(chat.rows, ['assistant Hi', 'assistant Next']);
  },
);
