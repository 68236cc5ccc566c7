// Sending, and what the server's limits and a blocked REST API do to a chat.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  assertEqualsReplay,
  eventsOf,
  itemsOf,
  lines,
  untilAnswered,
  untilApproval,
} from './rig/chat-checks.mjs';
import { LONG_TOOL } from './rig/conversation.mjs';
import { startRig } from './rig/index.mjs';

const rig = await startRig();

const MIB = 2 ** 20;
const text = (text) => ({ type: 'text', text });
const image = (size) => ({
  type: 'image',
  image_urls: [`data:image/png;base64,${'A'.repeat(size)}`],
});
const userTexts = (seen) => itemsOf(seen, 'user').map(({ text }) => text);

describe('a message', { concurrency: 3 }, () => {
  test('with an image is delivered', async (t) => {
    const conversation = await rig.conversation();
    const chat = await rig.chat(t, conversation);
    await chat.call('sendUserContent', [text('#say Seen.'), image(3 * MIB)]);
    const seen = await untilAnswered(chat, 'Seen.');
    assert.deepEqual(lines(seen), ['user delivered', 'assistant: Seen.']);
    const stored = (await conversation.log()).find(({ source }) => source === 'user');
    assert.ok(stored.llm_message.content[1].image_urls[0] === image(3 * MIB).image_urls[0]);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  test('that would make an oversized event is refused', async (t) => {
    const conversation = await rig.conversation();
    const chat = await rig.chat(t, conversation);
    await assert.rejects(chat.call('sendUserContent', [image(4 * MIB)]), { code: 'too_large' });
    // The server's limit counts bytes, and this is only half as many characters.
    await assert.rejects(chat.call('sendUserMessage', '語'.repeat(2 * MIB)), { code: 'too_large' });

    await chat.call('sendUserMessage', '#say Small.');
    const seen = await untilAnswered(chat, 'Small.');
    assert.equal(seen.sockets.length, 1);
    assert.equal((await conversation.log()).filter(({ source }) => source === 'user').length, 1);
  });

  test('sent in mid-stream takes its place in the log', async (t) => {
    const conversation = await rig.conversation();
    const chat = await rig.chat(t, conversation);
    await chat.call('sendUserMessage', '#say First #wait interjected #say reply.');
    await chat.until((seen) => lines(seen).includes('assistant streaming: First'));
    await chat.call('sendUserMessage', '#say Second reply.');
    rig.model.release('interjected');
    const seen = await untilAnswered(chat, 'Second reply.');
    const replies = itemsOf(seen, 'assistant').map(({ text }) => text);
    assert.deepEqual(replies, ['First reply.', 'Second reply.']);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  for (const trigger of ['assistant-message', 'run-finished']) {
    test(`sent at the instant of ${trigger}, as the run winds down, is answered`, async (t) => {
      const conversation = await rig.conversation();
      const replies = ['1', '2', '3', '4', '5', '6'];
      const [first, ...others] = replies.map((reply) => ['sendUserMessage', `#say ${reply}`]);
      const chat = await rig.chat(t, conversation, { answers: { [trigger]: others } });
      await chat.call(...first);
      const seen = await untilAnswered(chat, replies.at(-1));
      assert.deepEqual(
        itemsOf(seen, 'assistant').map(({ text }) => text),
        replies,
      );
    });
  }

  test('sent in mid-tool arrives once and in order, despite a drop', async (t) => {
    const conversation = await rig.conversation();
    const proxy = await rig.proxy(t);
    const chat = await rig.chat(t, conversation, { host: proxy.url });
    const texts = [`#run ${LONG_TOOL}`, '#say Again.', '#say Again.', '#say Last.'];
    await chat.call('sendUserMessage', texts[0]);
    await conversation.untilToolStarts();
    const sends = Promise.all(texts.slice(1).map((text) => chat.call('sendUserMessage', text)));
    await chat.until((seen) => userTexts(seen).length === texts.length);
    proxy.cut();
    conversation.endTool();

    await sends;
    await untilAnswered(chat, 'Last.');
    assert.deepEqual(await conversation.userTexts(), texts);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  for (const lost of ['request', 'response']) {
    test(`whose ${lost} is lost is stored once`, async (t) => {
      const conversation = await rig.conversation();
      const proxy = await rig.proxy(t);
      const chat = await rig.chat(t, conversation, { host: proxy.url });
      await chat.page.route(
        '**/events',
        async (route) => {
          proxy.cut();
          if (lost === 'response') await conversation.post('#say Once.', { run: false });
          await route.abort('connectionreset');
        },
        { times: 1 },
      );
      await chat.call('sendUserMessage', '#say Once.');
      const seen = await untilAnswered(chat, 'Once.');
      assert.deepEqual(lines(seen), ['user delivered', 'assistant: Once.']);
      assert.deepEqual(await conversation.userTexts(), ['#say Once.']);
    });
  }

  test('to a deleted conversation fails', async (t) => {
    const conversation = await rig.conversation();
    const chat = await rig.chat(t, conversation);
    await conversation.request('DELETE', '');
    await assert.rejects(chat.call('sendUserMessage', 'Anyone?'), { code: 'not_found' });
    assert.deepEqual(lines(await chat.read()), ['user failed']);
  });
});

describe('an event over 4 MiB', { concurrency: 2 }, () => {
  /** One tab that is there when the event is stored, and one that finds it in the history. */
  async function tabsAroundOversizedEvent(t, options) {
    const conversation = await rig.conversation();
    await conversation.post('before', { run: false });
    const live = await rig.chat(t, conversation, options);
    await live.until(({ sockets }) => sockets[0].received > 0);
    const content = [text('oversized'), image(5 * MIB)];
    await conversation.request('POST', '/events', { role: 'user', content, run: false });
    await conversation.turn('#say After.');
    return [live, await rig.chat(t, conversation, options)];
  }

  test('is fetched over REST', async (t) => {
    for (const tab of await tabsAroundOversizedEvent(t)) {
      await untilAnswered(tab, 'After.');
      const seen = await tab.until(({ sockets }) => {
        return sockets.at(-1).received > 0 && !sockets.at(-1).closeCode;
      });
      assert.deepEqual(userTexts(seen), ['before', 'oversized', '#say After.']);
      assert.deepEqual(eventsOf(seen, 'gap'), []);
      assert.ok(seen.sockets.length <= 4, `${seen.sockets.length} sockets`);
    }
  });

  test('is stepped over, with a gap, without REST', async (t) => {
    for (const tab of await tabsAroundOversizedEvent(t, { corsBlocked: true })) {
      const seen = await untilAnswered(tab, 'After.');
      assert.deepEqual(userTexts(seen), ['before', '#say After.']);
      assert.equal(eventsOf(seen, 'gap').length, 1);
      assert.ok(seen.sockets.length <= 6, `${seen.sockets.length} sockets`);
    }
  });
});

describe('when CORS blocks REST', { concurrency: 3 }, () => {
  const corsBlocked = true;

  test('chat works over the socket', async (t) => {
    const conversation = await rig.conversation();
    const chat = await rig.chat(t, conversation, { corsBlocked });
    await chat.call('sendUserMessage', '#run touch a #then #say One.');
    await chat.call('sendUserContent', [text('#say Two.'), image(100)]);
    const seen = await untilAnswered(chat, 'Two.');
    assert.equal(seen.sockets[0].sent.filter((frame) => frame.includes('#say')).length, 2);
    assert.deepEqual(conversation.files(), ['a']);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  test('decisions fail with the remedy, and a message runs no tool', async (t) => {
    const conversation = await rig.conversation({ approvals: true });
    const chat = await rig.chat(t, conversation, { corsBlocked });
    await chat.call('sendUserMessage', '#run touch a');
    const call = await untilApproval(chat);
    const unreachable = { code: 'rest_unreachable', message: /allow_cors_origins/ };
    await assert.rejects(chat.call('approveTool', call), unreachable);
    await assert.rejects(chat.call('rejectTool', call), unreachable);
    await assert.rejects(chat.call('abort'), unreachable);
    await assert.rejects(chat.call('sendUserMessage', 'No!'), unreachable);

    assert.equal((await chat.read()).pendingApproval.toolCallId, call);
    assert.equal(await conversation.status(), 'waiting_for_confirmation');
    assert.deepEqual(conversation.files(), []);
  });

  test('a page loaded in mid-tool waits for the socket', async (t) => {
    const conversation = await rig.conversation();
    await conversation.post(`#run ${LONG_TOOL} #then #say Over.`);
    await conversation.untilToolStarts();
    const chat = await rig.open('chat', t, conversation, { corsBlocked });
    await chat.until(({ sockets }) => sockets[0]?.sent.length > 0);
    conversation.endTool();
    const seen = await untilAnswered(chat, 'Over.');
    assert.deepEqual(lines(seen), [
      'user delivered',
      `tool done: ${LONG_TOOL}`,
      'assistant: Over.',
    ]);
    assert.equal(seen.error, null);
  });
});
