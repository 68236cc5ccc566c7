// How AgentClient shows what the real server does.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  assertEqualsReplay,
  eventsOf,
  itemsOf,
  lines,
  runMarks,
  untilAnswered,
} from './rig/chat-checks.mjs';
import { LONG_TOOL } from './rig/conversation.mjs';
import { startRig } from './rig/index.mjs';

const rig = await startRig();

const joined = (seen, type) =>
  eventsOf(seen, type)
    .map(({ text }) => text)
    .join('');

/** A chat on a new conversation, with `message` delivered. */
async function chatAbout(t, message, options) {
  const conversation = await rig.conversation();
  const chat = await rig.chat(t, conversation, options);
  await chat.call('sendUserMessage', message);
  return { conversation, chat };
}

const untilLine = (chat, line) => chat.until((seen) => lines(seen).includes(line));
const untilRunEnds = (chat) => chat.until((seen) => runMarks(seen).length >= 2);

describe('a run', { concurrency: 3 }, () => {
  test('streams reasoning and a reply', async (t) => {
    const script = '#think A greeting. #say Grüße, #wait reply #say <b>world</b> 🌍';
    const { conversation, chat } = await chatAbout(t, script);
    const midway = await untilLine(chat, 'assistant streaming: Grüße,');
    assert.equal(midway.runStatus, 'running');

    rig.model.release('reply');
    const seen = await untilAnswered(chat, 'Grüße, <b>world</b> 🌍');
    assert.deepEqual(lines(seen), ['user delivered', 'assistant: Grüße, <b>world</b> 🌍']);
    assert.equal(joined(seen, 'assistant-delta'), 'Grüße, <b>world</b> 🌍');
    assert.equal(joined(seen, 'assistant-message'), 'Grüße, <b>world</b> 🌍');
    assert.equal(joined(seen, 'reasoning-delta'), 'A greeting.');
    assert.deepEqual(runMarks(seen), ['started', 'completed']);
    assert.ok(seen.tools.some(({ name }) => name === 'terminal'));

    const reply = seen.transcript[1];
    assert.equal(reply.id, midway.transcript[1].id);
    assert.equal(reply.reasoning, 'A greeting.');
    const stored = (await conversation.log()).find(({ id }) => id === reply.raw.id);
    assert.deepEqual(reply.raw, stored);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  test('shows parallel tool calls with their results', async (t) => {
    const script = '#say Both. #run echo $((6*7)) #run false #then #say Ran.';
    const { conversation, chat } = await chatAbout(t, script);
    const seen = await untilAnswered(chat, 'Ran.');
    assert.deepEqual(lines(seen), [
      'user delivered',
      'assistant: Both.',
      'tool done: echo $((6*7))',
      'tool done: false',
      'assistant: Ran.',
    ]);
    const [echo, failing] = itemsOf(seen, 'tool');
    assert.match(echo.result.content[0].text, /42/);
    assert.deepEqual([echo.ok, failing.ok], [true, false]);
    assert.deepEqual([echo.raw.kind, echo.rawResult.kind], ['ActionEvent', 'ObservationEvent']);
    for (const type of ['tool-call', 'tool-result']) {
      const ids = eventsOf(seen, type).map(({ toolCallId }) => toolCallId);
      assert.deepEqual(ids, [echo.toolCallId, failing.toolCallId]);
    }
    assert.deepEqual(runMarks(seen), ['started', 'completed']);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  test('shows invalid calls as failed, and the finish tool as text', async (t) => {
    const script = '#call nosuch {"a":1} #then #call terminal {broken #then #finish Giving up.';
    const { conversation, chat } = await chatAbout(t, script);
    const seen = await untilAnswered(chat, 'Giving up.');
    assert.deepEqual(lines(seen), [
      'user delivered',
      'tool done: nosuch',
      'tool done: terminal',
      'assistant: Giving up.',
    ]);
    const [unknown, malformed] = itemsOf(seen, 'tool');
    assert.deepEqual([unknown.ok, malformed.ok], [false, false]);
    assert.match(unknown.result, /not found/);
    assert.deepEqual(runMarks(seen), ['started', 'completed']);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  test('voids the draft of a stream that the model dropped', async (t) => {
    const { conversation, chat } = await chatAbout(t, '#say One two #sleep 200 #cut #say three');
    const seen = await untilAnswered(chat, 'One two three');
    assert.deepEqual(lines(seen), ['user delivered', 'assistant: One two three']);
    const reset = seen.events.findLastIndex(({ type }) => type === 'assistant-reset');
    assert.notEqual(reset, -1);
    assert.equal(joined({ events: seen.events.slice(reset) }, 'assistant-delta'), 'One two three');
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  test('ends as an error when the model fails, and the next one works', async (t) => {
    const { conversation, chat } = await chatAbout(t, '#fail 401');
    const failed = await chat.until((seen) => /API key/.test(itemsOf(seen, 'error')[0]?.text));
    assert.equal(failed.runStatus, 'error');
    assert.equal(failed.status, 'ready');

    await chat.call('sendUserMessage', '#say Back.');
    const seen = await untilAnswered(chat, 'Back.');
    assert.deepEqual(runMarks(seen), ['started', 'error', 'started', 'completed']);
    assert.equal(itemsOf(seen, 'error').length, 1);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  test('ends as an error when the agent is stuck', async (t) => {
    const { conversation, chat } = await chatAbout(t, '#run true #then '.repeat(10));
    const seen = await untilRunEnds(chat);
    assert.equal(await conversation.status(), 'stuck');
    assert.deepEqual(runMarks(seen), ['started', 'error']);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  test('passes kinds without an event of their own through', async (t) => {
    const { chat } = await chatAbout(t, '#say Hi.');
    const seen = await untilAnswered(chat, 'Hi.');
    assert.ok(eventsOf(seen, 'server-event').some(({ raw }) => raw.key === 'stats'));
  });
});

describe('abort', { concurrency: 3 }, () => {
  test('stops a stream', async (t) => {
    const { conversation, chat } = await chatAbout(t, '#say So far #wait never');
    await untilLine(chat, 'assistant streaming: So far');
    await chat.call('abort');
    const seen = await untilRunEnds(chat);
    assert.deepEqual(runMarks(seen), ['started', 'aborted']);
    assert.equal(seen.runStatus, 'aborted');
    assert.ok(!seen.transcript.some(({ streaming }) => streaming));
    assert.equal(await conversation.status(), 'paused');
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  test('stops a tool, and the next message is answered', async (t) => {
    const { conversation, chat } = await chatAbout(t, `#run ${LONG_TOOL}`);
    await conversation.untilToolStarts();
    await chat.call('abort');
    await untilRunEnds(chat);

    await chat.call('sendUserMessage', '#say Still here.');
    const seen = await untilAnswered(chat, 'Still here.');
    assert.deepEqual(runMarks(seen), ['started', 'aborted', 'started', 'completed']);
    assert.equal(itemsOf(seen, 'tool')[0].ok, false);
    assert.deepEqual(conversation.files(), ['started']);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  test('works in a page reloaded in mid-tool, whose socket is mute', async (t) => {
    const { conversation, chat } = await chatAbout(t, `#say Working. #run ${LONG_TOOL}`);
    await conversation.untilToolStarts();
    await chat.reload();
    const loaded = await untilLine(chat, `tool running: ${LONG_TOOL}`);
    assert.deepEqual(lines(loaded).slice(0, 2), ['user delivered', 'assistant: Working.']);
    assert.equal(loaded.runStatus, 'running');
    assert.ok(loaded.sockets.every(({ received }) => received === 0));

    await chat.call('abort');
    await chat.until(({ runStatus }) => runStatus === 'aborted');
    assert.deepEqual(conversation.files(), ['started']);
    await assertEqualsReplay(t, rig, conversation, chat);
  });
});

describe('joining late', { concurrency: 3 }, () => {
  test('a page reloaded in mid-tool follows the run to its end', async (t) => {
    const { conversation, chat } = await chatAbout(t, `#run ${LONG_TOOL} #then #say Over.`);
    await conversation.untilToolStarts();
    await chat.reload();
    await untilLine(chat, `tool running: ${LONG_TOOL}`);
    conversation.endTool();
    const seen = await untilAnswered(chat, 'Over.');
    assert.deepEqual(lines(seen), [
      'user delivered',
      `tool done: ${LONG_TOOL}`,
      'assistant: Over.',
    ]);
    assert.equal(eventsOf(seen, 'tool-result').length, 1);
  });

  test('text with a hole from a reconnect is marked until it is whole', async (t) => {
    const proxy = await rig.proxy(t);
    const script = '#say one #wait drop #say two #wait back #say three #wait end';
    const { conversation, chat } = await chatAbout(t, script, { host: proxy.url });
    const witness = await rig.listeningStream(t, conversation, { socket: 'session' });
    const untilStreamed = (word) =>
      witness.until(({ frames }) => frames.some(({ content }) => content === word));
    await untilLine(chat, 'assistant streaming: one');

    proxy.refuse();
    proxy.cut();
    const dropped = await chat.until(({ status }) => status === 'reconnecting');
    assert.equal(dropped.runStatus, 'running');
    rig.model.release('drop');
    await untilStreamed(' two');
    proxy.heal();
    await chat.until(({ status, sockets }) => status === 'ready' && sockets.at(-1).received > 0);
    rig.model.release('back');
    await chat.until((seen) => itemsOf(seen, 'assistant')[0].incomplete);

    rig.model.release('end');
    const seen = await untilAnswered(chat, 'one two three');
    assert.deepEqual(lines(seen), ['user delivered', 'assistant: one two three']);
    assert.deepEqual(runMarks(seen), ['started', 'completed']);
    await assertEqualsReplay(t, rig, conversation, chat);
  });

  test('history goes to the transcript, not to events()', async (t) => {
    const conversation = await rig.conversation();
    await conversation.turn('#run true #then #say Earlier.');
    const chat = await rig.chat(t, conversation);
    const history = ['user delivered', 'tool done: true', 'assistant: Earlier.'];
    assert.deepEqual(lines(await chat.read()), history);

    await chat.call('sendUserMessage', '#say Now.');
    const seen = await untilAnswered(chat, 'Now.');
    assert.equal(joined(seen, 'assistant-message'), 'Now.');
    assert.deepEqual(runMarks(seen), ['started', 'completed']);
  });

  test('a wrong key or an unknown conversation is final', async (t) => {
    const conversation = await rig.conversation();
    for (const [code, options] of [
      ['auth_failed', { sessionApiKey: 'wrong' }],
      ['not_found', { id: crypto.randomUUID() }],
    ]) {
      const chat = await rig.open('chat', t, conversation, options);
      const seen = await chat.until(({ loopError }) => loopError);
      assert.deepEqual([seen.status, seen.error.code, seen.loopError.code], ['error', code, code]);
      assert.equal(seen.sockets.length, 1);
    }
  });
});
