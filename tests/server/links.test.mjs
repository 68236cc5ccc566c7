// A dead link is replaced, and a healthy one is left alone, although both are silent.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { agentServerSockets } from '../support/fault-proxy.mjs';
import { until } from '../support/until.mjs';
import {
  assertEqualsReplay,
  eventsOf,
  lines,
  runMarks,
  untilAnswered,
  untilApproval,
} from './rig/chat-checks.mjs';
import { LONG_TOOL } from './rig/conversation.mjs';
import { startRig } from './rig/index.mjs';
import { startNginx } from './rig/nginx.mjs';
import { assertDeliveredOnce, send, SOCKETS, storedTexts } from './rig/stream-checks.mjs';

const rig = await startRig();

/** Less than the wait before an idle link is checked, so that only the cause at hand counts. */
const BEFORE_IDLE_CHECK_MS = 40_000;

const goOnline = (tab) => tab.page.evaluate(() => globalThis.dispatchEvent(new Event('online')));

// Each socket that waits for the tool holds one of the server's few threads, so this runs alone.
describe('a healthy link', () => {
  test('is never reported lost while a long tool runs', async (t) => {
    const conversation = await rig.conversation();
    const chat = await rig.chat(t, conversation);
    const streams = [];
    for (const socket of SOCKETS)
      streams.push(await rig.listeningStream(t, conversation, { socket }));
    await chat.call('sendUserMessage', `#run ${LONG_TOOL}`);
    await conversation.untilToolStarts();

    const lateChat = await rig.chat(t, conversation);

    // Every reason for a check: a send, a page signal, and more silence than a run allows.
    for (const stream of streams) await send(stream, `#say From ${stream.options.socket}.`);
    const sent = chat.call('sendUserMessage', '#say From the chat.');
    await sleep(5000);
    await Promise.all([chat, lateChat, ...streams].map(goOnline));
    await sleep(40_000); // Past the server's keep-alive, which a careless probe would upset.
    conversation.endTool();
    await sent;
    await until(async () => (await conversation.userTexts()).length === 4);
    await conversation.untilStatus('finished');

    for (const stream of streams) {
      const seen = await assertDeliveredOnce(stream, conversation);
      assert.ok(seen.sockets.length > 1, 'the link was never checked');
      assert.deepEqual([seen.errors, seen.closeCodes, seen.opens], [[], [], 1]);
    }
    for (const tab of [chat, lateChat]) {
      const seen = await tab.until(({ runStatus }) => runStatus === 'completed');
      assert.deepEqual(seen.statuses.slice(seen.statuses.indexOf('ready')), ['ready']);
      assert.deepEqual([...eventsOf(seen, 'error'), ...eventsOf(seen, 'reconnecting')], []);
    }
    await assertEqualsReplay(t, rig, conversation, chat);
    assert.doesNotMatch(rig.server.output, /Traceback|Stack \(most recent/);
  });
});

describe('a flapping link', () => {
  test('does not use up the threads of the server during a tool', async (t) => {
    const conversation = await rig.conversation();
    const proxy = await rig.proxy(t);
    const chat = await rig.chat(t, conversation, {
      host: proxy.url,
      reconnect: { initialDelayMs: 20, maxDelayMs: 100, maxAttempts: 1000, enabled: true },
    });
    await chat.call('sendUserMessage', `#run ${LONG_TOOL} #then #say Over.`);
    await chat.until((seen) => lines(seen).includes(`tool running: ${LONG_TOOL}`));
    await conversation.untilToolStarts();
    for (let cuts = 0; cuts < 10; cuts++) {
      proxy.cut(agentServerSockets);
      await sleep(700);
    }
    const { sockets } = await chat.read();
    conversation.endTool();
    assert.ok(sockets.length <= 3, `${sockets.length} sockets`);

    const seen = await untilAnswered(chat, 'Over.');
    assert.deepEqual(runMarks(seen), ['started', 'completed']);
    await chat.call('sendUserMessage', '#say Live #wait flapped');
    await chat.until((seen) => lines(seen).includes('assistant streaming: Live'));
  });
});

describe('a silent link', { concurrency: 4 }, () => {
  test('that nginx keeps closing, under a path prefix, carries a whole run', async (t) => {
    const host = await startNginx(t, {
      upstream: rig.server.host,
      prefix: '/team/agent',
      idleSeconds: 6,
    });
    const conversation = await rig.conversation({ approvals: true });
    const reconnect = { enabled: true, maxAttempts: 2 };
    const chat = await rig.chat(t, conversation, { host, reconnect });
    const stream = await rig.listeningStream(t, conversation, { host, reconnect });
    await chat.call('sendUserMessage', `#run ${LONG_TOOL} #then #say Over.`);
    const call = await untilApproval(chat);

    const closes = ({ sockets }) => sockets.filter(({ closeCode }) => closeCode).length;
    // More idle closes than the retry budget holds.
    for (const tab of [chat, stream]) await tab.until((seen) => closes(seen) >= 3);
    await chat.call('approveTool', call);
    await conversation.untilToolStarts();
    const beforeTool = closes(await chat.read());
    await chat.until((seen) => closes(seen) > beforeTool);
    conversation.endTool();
    const seen = await untilAnswered(chat, 'Over.');
    assert.deepEqual(lines(seen), [
      'user delivered',
      `tool done: ${LONG_TOOL}`,
      'assistant: Over.',
    ]);
    assert.deepEqual(runMarks(seen), ['started', 'awaiting-input', 'completed']);
    await assertDeliveredOnce(stream, conversation);
  });

  test('that died during a run is replaced', async (t) => {
    const conversation = await rig.conversation();
    const proxy = await rig.proxy(t);
    const chat = await rig.chat(t, conversation, { host: proxy.url });
    await chat.call('sendUserMessage', '#say Half #wait dead #say and half.');
    await chat.until((seen) => lines(seen).includes('assistant streaming: Half'));
    proxy.blackHoleExisting();
    rig.model.release('dead');

    const seen = await chat.until((seen) => seen.runStatus === 'completed', BEFORE_IDLE_CHECK_MS);
    assert.deepEqual(lines(seen), ['user delivered', 'assistant: Half and half.']);
    assert.deepEqual(runMarks(seen), ['started', 'completed']);
  });

  for (const corsBlocked of [false, true]) {
    const route = corsBlocked ? 'the socket' : 'REST';
    test(`that swallowed a chat message sent over ${route} delivers it once`, async (t) => {
      const conversation = await rig.conversation();
      const proxy = await rig.proxy(t);
      const chat = await rig.chat(t, conversation, { host: proxy.url, corsBlocked });
      await chat.call('sendUserMessage', '#say One.');
      await untilAnswered(chat, 'One.');
      proxy.blackHoleExisting();

      await chat.call('sendUserMessage', '#say Two.');
      await untilAnswered(chat, 'Two.');
      assert.deepEqual(await conversation.userTexts(), ['#say One.', '#say Two.']);
      await assertEqualsReplay(t, rig, conversation, chat);
    });
  }

  for (const socket of SOCKETS) {
    /** A stream on a link that has died unnoticed, and a turn that it has missed. */
    async function deadStream(t) {
      const conversation = await rig.conversation();
      const proxy = await rig.proxy(t);
      const stream = await rig.listeningStream(t, conversation, { host: proxy.url, socket });
      proxy.blackHoleExisting();
      await conversation.turn('#say Missed.');
      return { conversation, stream };
    }

    test(`that swallowed sends on the ${socket} socket is reported and replaced`, async (t) => {
      const { conversation, stream } = await deadStream(t);
      await Promise.all([send(stream, 'lost'), send(stream, 'lost too')]);
      const seen = await stream.until(({ opens }) => opens === 2, BEFORE_IDLE_CHECK_MS);
      assert.deepEqual(
        seen.errors.map(({ code, count }) => [code, count]),
        [['unconfirmed', 2]],
      );
      assert.deepEqual(seen.closeCodes, [1006]);

      await send(stream, '#say Heard.');
      await stream.until((seen) => storedTexts(seen).includes('Heard.'));
      await conversation.untilStatus('finished');
      await assertDeliveredOnce(stream, conversation);
      assert.deepEqual(await conversation.userTexts(), ['#say Missed.', '#say Heard.']);
    });

    test(`that died on the ${socket} socket is replaced at a change of network`, async (t) => {
      const { conversation, stream } = await deadStream(t);
      await goOnline(stream);
      await stream.until((seen) => storedTexts(seen).includes('Missed.'), BEFORE_IDLE_CHECK_MS);
      await assertDeliveredOnce(stream, conversation);
    });
  }
});
