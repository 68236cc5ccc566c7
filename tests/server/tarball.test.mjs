// The transport and its typed clients, as a user gets them: packed, then installed elsewhere.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { run } from '../../scripts/tools/shell.mjs';
import { pack, removeFolder, scratchFolder } from '../packaging/support/project.mjs';
import { LONG_TOOL, textsOf, userMessage } from './rig/conversation.mjs';
import { startRig } from './rig/index.mjs';
import {
  assertDeliveredOnce,
  REPLAY_ALL,
  send,
  SOCKETS,
  storedTexts,
} from './rig/stream-checks.mjs';

async function installTarball() {
  const project = await scratchFolder();
  after(() => removeFolder(project));
  writeFileSync(join(project, 'package.json'), '{}');
  run('npm', ['install', '--offline', '--no-audit', '--silent', await pack(project)], {
    cwd: project,
  });
  return project;
}

const rig = await startRig({ resolveDir: await installTarball() });

const untilSaid = (stream, text) => stream.until((seen) => storedTexts(seen).includes(text));

describe('ConversationEventStream', () => {
  test('authenticates, replays, chats and survives a restart', async (t) => {
    const conversation = await rig.conversation();
    await conversation.turn('#say From history.');
    const stream = await rig.stream(t, conversation, {
      queryParams: REPLAY_ALL.events,
      resume: true,
      reconnect: { enabled: true, maxAttempts: 10 },
    });
    const replayed = await assertDeliveredOnce(stream, conversation);
    assert.deepEqual(JSON.parse(replayed.sockets[0].sent[0]), {
      type: 'auth',
      session_api_key: rig.server.sessionApiKey,
    });

    await send(stream, '#say Word by word.');
    const { frames } = await untilSaid(stream, 'Word by word.');
    const deltas = frames.filter(({ kind }) => kind === 'StreamingDeltaEvent');
    assert.deepEqual(
      deltas.map(({ content }) => content),
      ['Word', ' by', ' word.'],
    );
    await conversation.untilStatus('finished');

    await rig.server.stop('SIGTERM');
    await stream.until(({ state }) => state.isReconnecting);
    await assert.rejects(send(stream, 'Too early.'), { code: 'not_open' });
    await rig.server.start();
    const back = await stream.until(({ state }) => state.isConnected);
    assert.equal(back.closeCodes[0], 1012);
    assert.equal(back.state.error, null);

    await send(stream, '#say After the restart.');
    await untilSaid(stream, 'After the restart.');
    await conversation.untilStatus('finished');
    await assertDeliveredOnce(stream, conversation);
  });
});

describe('a refusal ends the stream after one attempt', { concurrency: 4 }, () => {
  const refusals = {
    auth_failed: { sessionApiKey: 'wrong-key' },
    not_found: { id: crypto.randomUUID() },
  };
  for (const socket of SOCKETS) {
    for (const [code, options] of Object.entries(refusals)) {
      test(`with ${code} on the ${socket} socket`, async (t) => {
        const stream = await rig.stream(t, await rig.conversation(), { socket, ...options });
        await stream.until(({ state }) => state.error);
        await sleep(1000); // Many times the retry delay.
        const { state, sockets, frames } = await stream.read();
        assert.equal(state.error.code, code);
        assert.doesNotMatch(state.error.message, /wrong-key/);
        assert.deepEqual([state.isConnected, state.isReconnecting], [false, false]);
        assert.deepEqual([sockets.length, frames], [1, []]);
      });
    }
  }
});

describe('WebSocketCallbackClient', { concurrency: 2 }, () => {
  test('hands over parsed events, across a drop, until it is stopped', async (t) => {
    const conversation = await rig.conversation();
    const proxy = await rig.proxy(t);
    const client = await rig.open('callbacks', t, conversation, { host: proxy.url });
    await client.until(({ events }) => events.length > 0);
    await conversation.turn('#say Live.');
    proxy.refuse();
    proxy.cut();
    await conversation.turn('#say Missed.');
    proxy.heal();

    const texts = ({ events }) => events.flatMap(textsOf);
    const seen = await client.until((seen) => texts(seen).includes('Missed.'));
    assert.deepEqual(texts(seen), ['#say Live.', 'Live.', '#say Missed.', 'Missed.']);
    await client.call('stop');
    await client.until(({ sockets }) => sockets.every(({ closeCode }) => closeCode));
  });

  test('reports a wrong key', async (t) => {
    const options = { sessionApiKey: 'wrong-key' };
    const client = await rig.open('callbacks', t, await rig.conversation(), options);
    const { errors } = await client.until(({ errors }) => errors.length > 0);
    assert.equal(errors[0].code, 'auth_failed');
  });
});

describe('ConversationClient', { concurrency: 3 }, () => {
  test('sends, runs, decides and interrupts', async (t) => {
    const conversation = await rig.conversation({ approvals: true });
    const { id } = conversation;
    const rest = await rig.open('rest', t, conversation);
    const witness = await rig.listeningStream(t, conversation);
    // A snapshot marks the very end of a run. Before it, the server drops a request for the next.
    const isPause = ({ value }) => value?.execution_status === 'waiting_for_confirmation';
    const untilPause = (count) =>
      witness.until(({ frames }) => frames.filter(isPause).length === count);

    const script = `#run touch refused #then #run ${LONG_TOOL}`;
    await rest.call('sendEvent', id, userMessage(script), { run: false });
    assert.deepEqual(await conversation.userTexts(), [script]);
    assert.equal(await conversation.status(), undefined);

    assert.deepEqual(await rest.call('runConversation', id), { success: true });
    await untilPause(1);
    await rest.call('respondToConfirmation', id, { accept: false, reason: 'Not that one.' });
    const rejection = (await conversation.log()).find((event) => event.rejection_reason);
    assert.equal(rejection.rejection_reason, 'Not that one.');

    await rest.call('runConversation', id);
    await untilPause(2);
    await rest.call('respondToConfirmation', id, { accept: true });
    await conversation.untilToolStarts();
    await rest.call('interruptConversation', id);
    await conversation.untilStatus('paused');
    assert.deepEqual(conversation.files(), ['started']);
  });

  test('starts a run with a message, and searches page by page', async (t) => {
    const conversation = await rig.conversation();
    const { id } = conversation;
    const rest = await rig.open('rest', t, conversation);
    await rest.call('sendEvent', id, userMessage('#say Q&A = 100%'), { run: true });
    await conversation.untilStatus('finished');

    const query = { body: 'q&a = 100%', limit: 1 };
    const first = await rest.call('searchEvents', id, query);
    const second = await rest.call('searchEvents', id, { ...query, page_id: first.next_page_id });
    assert.deepEqual(first.items.flatMap(textsOf), ['#say Q&A = 100%']);
    assert.deepEqual(second.items.flatMap(textsOf), ['Q&A = 100%']);
    assert.equal(second.next_page_id, null);
  });

  test('names the cause of a failure', async (t) => {
    const conversation = await rig.conversation();
    for (const [expected, options, id = conversation.id] of [
      [{ code: 'auth_failed' }, { sessionApiKey: 'wrong-key' }],
      [{ code: 'not_found' }, {}, crypto.randomUUID()],
      [{ code: 'rest_unreachable', message: /allow_cors_origins/ }, { corsBlocked: true }],
    ]) {
      const rest = await rig.open('rest', t, conversation, options);
      await assert.rejects(rest.call('sendEvent', id, userMessage('Hello')), expected);
    }
    assert.deepEqual(await conversation.log(), []);
  });
});
