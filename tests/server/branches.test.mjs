// Where the server's pending calls are not those that its log suggests: branches, forks, `finish`.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  assertEqualsReplay,
  itemsOf,
  lines,
  runMarks,
  untilAnswered,
  untilApproval,
} from './rig/chat-checks.mjs';
import { Conversation } from './rig/conversation.mjs';
import { startRig } from './rig/index.mjs';

const rig = await startRig();

const hookOf = (command) => [{ matcher: '*', hooks: [{ type: 'command', command }] }];
const toolLines = (seen) => lines(seen).filter((line) => line.startsWith('tool'));
const lastOfKind = async (conversation, wanted) =>
  (await conversation.log()).findLast(({ kind }) => kind === wanted).id;

async function fork(conversation, options) {
  const { id, workspace } = await conversation.request('POST', '/fork', options);
  return new Conversation(rig.server, { id, workspace: workspace.working_dir });
}

/** A fork may lose the model's key, so its run may end either way. */
async function runOnce(chat) {
  await chat.call('sendUserMessage', '#say Over.');
  return chat.until((seen) => /completed|error/.test(runMarks(seen).at(-1)));
}

async function assertMessageRunsNothing(conversation, chat, message = '#say Over.') {
  await chat.call('sendUserMessage', message);
  await untilAnswered(chat, 'Over.');
  assert.deepEqual(conversation.files(), []);
}

describe('after /navigate', { concurrency: 2 }, () => {
  test('an approval does not run the rejected call that is pending again', async (t) => {
    const { conversation, chat, first } = await rig.chatAtApproval(
      t,
      '#run touch a #then #run touch b',
    );
    const rejected = await lastOfKind(conversation, 'ActionEvent');
    await chat.call('rejectTool', first);
    const second = await untilApproval(chat, first);
    await conversation.request('POST', '/navigate', { event_id: rejected });

    await assert.rejects(chat.call('approveTool', second), { code: 'not_pending' });
    await assertMessageRunsNothing(conversation, chat);
  });

  test('in mid-reply, neither an approval nor a message runs the rejected call', async (t) => {
    const script = '#run touch a #then #say Next. #wait moved #run touch b';
    const { conversation, chat, first } = await rig.chatAtApproval(t, script);
    const rejected = await lastOfKind(conversation, 'ActionEvent');
    await chat.call('rejectTool', first);
    await chat.until((seen) => lines(seen).includes('assistant streaming: Next.'));
    await conversation.request('POST', '/navigate', { event_id: rejected });
    rig.model.release('moved');

    await assert.rejects(chat.call('approveTool', await untilApproval(chat, first)), {
      code: 'refused',
    });
    await assertMessageRunsNothing(conversation, chat);
  });

  test('and an abort, a message does not run the rejected call', async (t) => {
    const { conversation, chat, first } = await rig.chatAtApproval(t, '#run touch a');
    const rejected = await lastOfKind(conversation, 'ActionEvent');
    await chat.call('rejectTool', first);
    await untilAnswered(chat, 'Done.');
    await conversation.request('POST', '/navigate', { event_id: rejected });
    await chat.call('abort');
    await assertMessageRunsNothing(conversation, chat);
  });

  test('a message that a hook rewrites does not run the rejected call', async (t) => {
    const command = `grep -q Over && echo '{"additionalContext":"#say Over."}'; exit 0`;
    const hooks = { user_prompt_submit: hookOf(command) };
    const conversation = await rig.conversation({ approvals: true, hooks });
    const chat = await rig.chat(t, conversation);
    await chat.call('sendUserMessage', '#run touch a');
    await chat.call('rejectTool', await untilApproval(chat));
    await untilAnswered(chat, 'Done.');
    const rejected = await lastOfKind(conversation, 'ActionEvent');
    await conversation.request('POST', '/navigate', { event_id: rejected });
    await assertMessageRunsNothing(conversation, chat, 'Over');
  });

  test('an abandoned call is not asked about again', async (t) => {
    const { conversation, chat, first } = await rig.chatAtApproval(t, '#run touch a');
    const start = await lastOfKind(conversation, 'SystemPromptEvent');
    await conversation.request('POST', '/navigate', { event_id: start });

    await chat.call('sendUserMessage', '#run touch b #then #say Over.');
    await chat.call('approveTool', await untilApproval(chat, first));
    const seen = await untilAnswered(chat, 'Over.');
    assert.deepEqual(conversation.files(), ['b']);
    assert.deepEqual(toolLines(seen), ['tool rejected: touch a', 'tool done: touch b']);
    await assertEqualsReplay(t, rig, conversation, chat);
  });
});

describe('a fork', { concurrency: 2 }, () => {
  test('that was made at an approval takes a message, and runs nothing for it', async (t) => {
    const forked = await fork((await rig.chatAtApproval(t, '#run touch a')).conversation, {});
    const chat = await rig.chat(t, forked);
    await chat.until((seen) => toolLines(seen)[0] === 'tool rejected: touch a');
    assert.deepEqual(toolLines(await runOnce(chat)), ['tool rejected: touch a']);
    assert.deepEqual(forked.files(), []);
  });

  test('whose log has no status announces its first run', async (t) => {
    const conversation = await rig.conversation();
    await conversation.turn('#say One.');
    const from_event_id = await lastOfKind(conversation, 'MessageEvent');
    const chat = await rig.chat(t, await fork(conversation, { from_event_id }));
    assert.deepEqual(runMarks(await runOnce(chat)).slice(0, -1), ['started']);
  });
});

test('the events of hooks, which are siblings, are not taken for another branch', async (t) => {
  const always = hookOf('true');
  const hooks = { user_prompt_submit: always, pre_tool_use: always, post_tool_use: always };
  const conversation = await rig.conversation({ approvals: true, hooks });
  const chat = await rig.chat(t, conversation);
  await chat.call('sendUserMessage', '#run touch a #then #run touch b #then #say Over.');
  const first = await untilApproval(chat);
  await chat.call('approveTool', first);
  const second = await untilApproval(chat, first);
  await conversation.post('#say Over.', { run: false });
  await chat.call('approveTool', second);
  await untilAnswered(chat, 'Over.');
  assert.deepEqual(conversation.files(), ['a', 'b']);
  assert.ok(await lastOfKind(conversation, 'HookExecutionEvent'));
});

test('a call that the server skips after finish does not run with the next message', async (t) => {
  const { conversation, chat, first } = await rig.chatAtApproval(t, '#finish Bye. #run touch a');
  await chat.call('approveTool', first);
  assert.equal(itemsOf(await untilAnswered(chat, 'Bye.'), 'tool')[0].state, 'rejected');
  await assertMessageRunsNothing(conversation, chat);
  await assertEqualsReplay(t, rig, conversation, chat);
});
