// No tool runs without its own approval. The workspace tells what really ran.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveBundle } from '../support/browser.mjs';
import { agentServerSockets } from '../support/fault-proxy.mjs';
import { until } from '../support/until.mjs';
import {
  assertEqualsReplay,
  eventsOf,
  itemsOf,
  lines,
  runMarks,
  untilAnswered,
  untilApproval,
} from './rig/chat-checks.mjs';
import { startRig } from './rig/index.mjs';

const rig = await startRig();

const ONE_CALL = '#run touch a #then #say Over.';
const BATCH = '#run touch a #run touch b #then #say Over.';
const TWO_STEPS = '#run touch a #then #run touch b #then #say Over.';

const toolStates = (seen) => itemsOf(seen, 'tool').map(({ state }) => state);

describe('an approval', { concurrency: 3 }, () => {
  test('runs a batch only once each call is approved', async (t) => {
    const { conversation, chat, first } = await rig.chatAtApproval(t, BATCH);
    const waiting = await chat.read();
    assert.equal(waiting.runStatus, 'awaiting-input');
    assert.deepEqual(toolStates(waiting), ['awaiting-approval', 'awaiting-approval']);

    await chat.call('approveTool', first);
    const second = await untilApproval(chat, first);
    await chat.call('approveTool', first);
    assert.equal(await conversation.status(), 'waiting_for_confirmation');
    assert.deepEqual(conversation.files(), []);

    await chat.call('approveTool', second);
    const seen = await untilAnswered(chat, 'Over.');
    assert.deepEqual(conversation.files(), ['a', 'b']);
    assert.deepEqual(toolStates(seen), ['done', 'done']);
    assert.equal(eventsOf(seen, 'approval-required').length, 2);
    assert.deepEqual(runMarks(seen), ['started', 'awaiting-input', 'completed']);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  test('rejects the whole batch with one call, and the agent goes on', async (t) => {
    const { conversation, chat, first } = await rig.chatAtApproval(t, BATCH);
    await chat.call('approveTool', first);
    await chat.call('rejectTool', await untilApproval(chat, first), 'Not b.');
    const seen = await untilAnswered(chat, 'Over.');
    assert.deepEqual(conversation.files(), []);
    assert.deepEqual(toolStates(seen), ['rejected', 'rejected']);
    assert.equal(itemsOf(seen, 'tool')[1].result, 'Not b.');
    assert.deepEqual(runMarks(seen), ['started', 'awaiting-input', 'completed']);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  test('given repeatedly, or late, approves nothing else', async (t) => {
    const { conversation, chat, first } = await rig.chatAtApproval(t, TWO_STEPS);
    await Promise.allSettled([1, 2, 3].map(() => chat.call('approveTool', first)));
    const second = await untilApproval(chat, first);
    await chat.call('approveTool', first);
    await assert.rejects(chat.call('rejectTool', first), { code: 'not_pending' });
    await assert.rejects(chat.call('approveTool', 'no-such-call'), { code: 'not_pending' });

    await chat.call('rejectTool', second);
    const seen = await untilAnswered(chat, 'Over.');
    assert.deepEqual(conversation.files(), ['a']);
    assert.deepEqual(runMarks(seen), ['started', 'awaiting-input', 'awaiting-input', 'completed']);
  });

  test('counts when it is answered the instant it is raised', async (t) => {
    const conversation = await rig.conversation({ approvals: true });
    const names = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'];
    const decisions = names.map((_, i) => [i % 2 ? 'rejectTool' : 'approveTool']);
    const chat = await rig.chat(t, conversation, { answers: { 'approval-required': decisions } });
    await chat.call('sendUserMessage', names.map((name) => `#run touch ${name} #then`).join(' '));
    const seen = await untilAnswered(chat, 'Done.');
    assert.deepEqual(conversation.files(), ['a', 'c', 'e', 'g']);
    assert.deepEqual(runMarks(seen), [
      'started',
      ...names.map(() => 'awaiting-input'),
      'completed',
    ]);
  });

  test('whose response is lost is not sent again', async (t) => {
    const proxy = await rig.proxy(t);
    const { conversation, chat, first } = await rig.chatAtApproval(t, TWO_STEPS, {
      host: proxy.url,
    });
    await chat.page.route(
      '**/respond_to_confirmation',
      async (route) => {
        // The decision arrives, the next approval opens, and only then does the request fail.
        proxy.blackHoleExisting();
        await conversation.request('POST', '/events/respond_to_confirmation', { accept: true });
        await until(() => conversation.files().length > 0);
        await conversation.untilStatus('waiting_for_confirmation');
        proxy.cut();
        await route.abort('connectionreset');
      },
      { times: 1 },
    );
    await Promise.allSettled([chat.call('approveTool', first)]);

    await chat.call('rejectTool', await untilApproval(chat, first));
    await untilAnswered(chat, 'Over.');
    assert.deepEqual(conversation.files(), ['a']);
  });

  for (const socket of ['alive', 'silent']) {
    // Browsers send a request again by themselves when a kept-alive connection drops unanswered.
    test(`on a connection that is cut counts once, with the socket ${socket}`, async (t) => {
      const proxy = await rig.proxy(t);
      const { conversation, chat, first } = await rig.chatAtApproval(t, TWO_STEPS, {
        host: proxy.url,
      });

      const affected = (link) => socket === 'silent' || !agentServerSockets(link);
      proxy.loseAnswersAfter('"accept"', affected);
      const approving = Promise.allSettled([chat.call('approveTool', first)]);
      await until(() => conversation.files().includes('a'));
      await conversation.untilStatus('waiting_for_confirmation');
      if (socket === 'alive') await untilApproval(chat, first);
      // A client that hears nothing can only withdraw its request once that is overdue.
      await sleep(socket === 'alive' ? 500 : 4000);
      proxy.cut(affected);
      await approving;

      const seen = await chat.until(
        ({ pendingApproval, runStatus }) =>
          runStatus === 'completed' || pendingApproval?.args.command === 'touch b',
      );
      await Promise.allSettled([chat.call('rejectTool', seen.pendingApproval?.toolCallId ?? '')]);
      await untilAnswered(chat, 'Over.');
      assert.deepEqual(conversation.files(), ['a']);
    });
  }

  test('is rejected by a typed message, which is then answered', async (t) => {
    const { conversation, chat } = await rig.chatAtApproval(t, ONE_CALL);
    await chat.call('sendUserMessage', 'No, leave it. #say Left alone.');
    const seen = await untilAnswered(chat, 'Left alone.');
    assert.deepEqual(conversation.files(), []);
    assert.deepEqual(lines(seen), [
      'user delivered',
      'tool rejected: touch a',
      'user delivered',
      'assistant: Left alone.',
    ]);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  test('is ended by abort, so that the next run cannot pick it up', async (t) => {
    const { conversation, chat } = await rig.chatAtApproval(t, ONE_CALL);
    await chat.call('abort');
    const aborted = await chat.until(({ runStatus }) => runStatus === 'aborted');
    assert.equal(aborted.pendingApproval, null);
    assert.deepEqual(toolStates(aborted), ['rejected']);
    assert.deepEqual(runMarks(aborted), ['started', 'awaiting-input', 'aborted']);
    await assertEqualsReplay(t, rig, conversation, chat);

    await conversation.turn('#say Next.');
    assert.deepEqual(conversation.files(), []);
  });

  test('that was answered is not raised after a reload; an open one is', async (t) => {
    const { conversation, chat, first } = await rig.chatAtApproval(t, TWO_STEPS);
    await chat.call('approveTool', first);
    const second = await untilApproval(chat, first);

    await chat.reload();
    await chat.call('approveTool', await untilApproval(chat));
    const seen = await untilAnswered(chat, 'Over.');
    const raised = eventsOf(seen, 'approval-required').map(({ toolCallId }) => toolCallId);
    assert.deepEqual(raised, [second]);
    assert.deepEqual(conversation.files(), ['a', 'b']);
  });

  test('is no elicitation', async (t) => {
    const { chat, first } = await rig.chatAtApproval(t, ONE_CALL);
    await assert.rejects(chat.call('submitElicitation', first, {}), { code: 'unsupported' });
    assert.equal((await chat.read()).pendingApproval.toolCallId, first);
  });

  test('is answered through useAgentChat', async (t) => {
    const site = await serveBundle({ script: `import './tests/server/rig/react-chat.jsx';` });
    t.after(() => site.close());
    const conversation = await rig.conversation({ approvals: true });
    const page = await rig.openPage(t, site.url);
    const { host, sessionApiKey } = rig.server;
    const props = { host, id: conversation.id, sessionApiKey, message: ONE_CALL };
    await page.evaluate((props) => globalThis.mount(props), props);

    await page.getByRole('button', { name: 'Send' }).click();
    await page.getByRole('button', { name: 'Approve terminal' }).click();
    await page.getByText('ready, completed').waitFor();
    assert.deepEqual(await page.getByRole('listitem').allTextContents(), [
      ONE_CALL,
      'done',
      'Over.',
    ]);
    assert.deepEqual(conversation.files(), ['a']);
  });
});

describe('two tabs', { concurrency: 2 }, () => {
  test('show the same chat, and either may answer', async (t) => {
    const conversation = await rig.conversation({ approvals: true });
    const tabs = [await rig.chat(t, conversation), await rig.chat(t, conversation)];
    await tabs[0].call('sendUserMessage', ONE_CALL);
    await tabs[1].call('approveTool', await untilApproval(tabs[1]));

    for (const tab of tabs) {
      const seen = await untilAnswered(tab, 'Over.');
      assert.deepEqual(lines(seen), ['user delivered', 'tool done: touch a', 'assistant: Over.']);
      assert.equal(seen.pendingApproval, null);
      assert.deepEqual(runMarks(seen), ['started', 'awaiting-input', 'completed']);
    }
  });

  test('the one that lags cannot approve the next call by mistake', async (t) => {
    const proxy = await rig.proxy(t);
    const { conversation, chat, first } = await rig.chatAtApproval(t, TWO_STEPS);
    const lagging = await rig.chat(t, conversation, { host: proxy.url });
    await lagging.until(({ pendingApproval, sockets }) => pendingApproval && sockets[0].received);
    proxy.blackHoleExisting(agentServerSockets);

    await chat.call('rejectTool', first);
    const second = await untilApproval(chat, first);
    await assert.rejects(lagging.call('approveTool', first), { code: 'not_pending' });

    await chat.call('rejectTool', second);
    await untilAnswered(chat, 'Over.');
    assert.deepEqual(conversation.files(), []);
  });
});
