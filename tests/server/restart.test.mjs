// Clients that stay open while the server goes away and comes back.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import {
  assertEqualsReplay,
  eventsOf,
  itemsOf,
  runMarks,
  untilAnswered,
  untilApproval,
} from './rig/chat-checks.mjs';
import { LONG_TOOL } from './rig/conversation.mjs';
import { startRig } from './rig/index.mjs';
import { assertDeliveredOnce, SOCKETS, turnDuringOutage } from './rig/stream-checks.mjs';

const rig = await startRig();

const reconnect = { enabled: true, maxAttempts: 1000, maxDelayMs: 1000 };

async function startRun(t, script, { approvals }) {
  const conversation = await rig.conversation({ approvals });
  const chat = await rig.chat(t, conversation, { reconnect });
  await chat.call('sendUserMessage', script);
  return { conversation, chat, call: approvals && (await untilApproval(chat)) };
}

// A restart is slow, so three conversations go through the same one.
test('a server that is killed', async (t) => {
  const atApproval = await startRun(t, '#run touch a #then #say Over.', { approvals: true });
  const inTool = await startRun(t, `#run ${LONG_TOOL}`, { approvals: false });
  const inApprovedTool = await startRun(t, `#run echo ran >> runs; ${LONG_TOOL}`, {
    approvals: true,
  });
  await inApprovedTool.chat.call('approveTool', inApprovedTool.call);
  for (const { conversation } of [inTool, inApprovedTool]) await conversation.untilToolStarts();

  await rig.server.stop('SIGKILL');
  const down = await atApproval.chat.until(({ status }) => status === 'reconnecting');
  assert.equal(down.runStatus, 'awaiting-input');
  await rig.server.start();

  await t.test('leaves an open approval answerable', async (t) => {
    const { conversation, chat, call } = atApproval;
    const back = await chat.until(({ status }) => status === 'ready');
    assert.equal(back.pendingApproval.toolCallId, call);
    assert.equal(eventsOf(back, 'approval-required').length, 1);
    assert.deepEqual(conversation.files(), []);

    await chat.call('approveTool', call);
    await chat.until((seen) => itemsOf(seen, 'tool')[0].state === 'done');
    assert.deepEqual(conversation.files(), ['a']);

    // A restarted server hides a call that was open from its model, which therefore asks again.
    await chat.call('rejectTool', await untilApproval(chat, call));
    const seen = await untilAnswered(chat, 'Over.');
    assert.deepEqual(runMarks(seen), ['started', 'awaiting-input', 'awaiting-input', 'completed']);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  await t.test('ends a run that was in mid-tool as an error', async (t) => {
    const { conversation, chat } = inTool;
    await chat.until(({ runStatus }) => runStatus === 'error');
    await chat.call('sendUserMessage', '#say Recovered.');
    const seen = await untilAnswered(chat, 'Recovered.');
    assert.deepEqual(runMarks(seen), ['started', 'error', 'started', 'completed']);
    assert.equal(itemsOf(seen, 'tool')[0].ok, false);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  // The server comes back with the call pending, although its log says that the call is running.
  await t.test('asks again about an approved tool, and does not run it unasked', async (t) => {
    const { conversation, chat, call } = inApprovedTool;
    assert.equal(await untilApproval(chat), call);
    await assertEqualsReplay(t, rig, conversation, chat);

    await chat.call('sendUserMessage', '#say Recovered.');
    await untilAnswered(chat, 'Recovered.');
    assert.equal(readFileSync(join(conversation.workspace, 'runs'), 'utf8'), 'ran\n');
  });
});

describe('a server that restarts with its clock behind', () => {
  test('loses nothing for any client', async (t) => {
    const conversation = await rig.conversation();
    const proxy = await rig.proxy(t);
    const host = proxy.url;
    const chat = await rig.chat(t, conversation, { host, reconnect });
    const streams = [];
    for (const socket of SOCKETS) {
      streams.push(await rig.listeningStream(t, conversation, { host, socket, reconnect }));
    }
    const allCaughtUp = () => Promise.all(streams.map((s) => assertDeliveredOnce(s, conversation)));
    await conversation.turn('#say Before.');
    await allCaughtUp();

    proxy.refuse();
    await rig.server.restart('SIGTERM', { TZ: 'WEST+5' });
    await turnDuringOutage(proxy, conversation);
    const log = await conversation.log();
    assert.ok(log.at(-1).timestamp < log[0].timestamp);
    await allCaughtUp();

    // The log now holds times that lie ahead of every new event.
    await turnDuringOutage(proxy, conversation);
    await conversation.turn('#say After.');
    await allCaughtUp();
    await untilAnswered(chat, 'After.');
    await assertEqualsReplay(t, rig, conversation, chat);
  });
});
