import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { faults } from './support/agent-rest.mjs';
import { AgentServer } from './support/agent-server.mjs';
import { Chat, comparable } from './support/chat.mjs';
import { range } from './support/random.mjs';
import { RECORDED } from './support/recorded-transcripts.mjs';
import { enact, recordedFrames, recordingNames } from './support/recordings.mjs';
import { forEachCase, inWorld, scenario } from './support/world.mjs';

/** Plays frames to a connected client. The link is cut before `cutAt`, for `missed` frames. */
async function watchLive(world, frames, { cutAt, missed, afterEach } = {}) {
  const server = new AgentServer(world);
  const chat = await Chat.ready(world);
  for (const [index, frame] of frames.entries()) {
    if (index === cutAt) server.cut();
    const away = index >= cutAt && index < cutAt + missed;
    if (!away) await world.until(() => server.subscribers.length > 0);
    enact(server, frame);
    if (!away) await world.pass(afterEach ? 20 : 0);
    afterEach?.(chat);
  }
  await world.pass(5000);
  return chat;
}

const runsOf = (chat) =>
  chat.events
    .filter(({ type }) => type === 'run-started' || type === 'run-finished')
    .map(({ status }) => status ?? '>')
    .join(' ');

/** An approval that opens and closes during an outage is never raised. */
const withoutWaits = (runs) => runs.replaceAll(' awaiting-input', '');

const storedContent = (chat) =>
  chat.events.filter(({ type }) =>
    ['assistant-message', 'tool-call', 'tool-result'].includes(type),
  );

function assertMatches(actual, expected) {
  const fit = (want, index) =>
    want instanceof RegExp && want.test(actual[index]) ? actual[index] : want;
  assert.deepEqual(actual, expected.map(fit));
}

for (const name of recordingNames) {
  const frames = recordedFrames(name);

  describe(name, () => {
    scenario('gives the expected runs and transcript', async (world) => {
      const chat = await watchLive(world, frames);
      assertMatches([runsOf(chat), ...chat.rows], RECORDED[name]);
      assert.deepEqual(chat.ofType('gap'), []);
    });

    for (const source of ['the socket', 'REST']) {
      scenario(`equals a fresh replay over ${source}`, async (world) => {
        const live = await watchLive(world, frames);
        if (source === 'REST') world.server.beginTool();
        else world.server.rest.fail(/./, faults.hang, name === 'oversize-event' ? 0 : Infinity);
        const fresh = await Chat.ready(world);
        await world.pass(3000);
        assert.deepEqual(comparable(fresh.snapshot), comparable(live.snapshot));
        assert.deepEqual(fresh.snapshot.tools, live.snapshot.tools);
        assert.deepEqual(storedContent(fresh), []);
        assert.equal(
          fresh.ofType('approval-required').length,
          fresh.snapshot.pendingApproval ? 1 : 0,
        );
      });
    }

    test('ends the same after a cut at any frame', async () => {
      const outcome = (chat) => [
        comparable(chat.snapshot),
        storedContent(chat),
        withoutWaits(runsOf(chat)),
      ];
      const uncut = await inWorld(async (world) => outcome(await watchLive(world, frames)));
      for (const missed of [2, Infinity]) {
        await forEachCase(
          `missing ${missed} frames from`,
          range(frames.length),
          async (world, cutAt) => {
            assert.deepEqual(outcome(await watchLive(world, frames, { cutAt, missed })), uncut);
          },
        );
      }
    });
  });
}

const played = (world, name, options) => watchLive(world, recordedFrames(name), options);
const distinct = (values) => values.filter((value, index) => value !== values[index - 1]);
const sequence = (chat) =>
  distinct(
    chat.types.filter((type) => !['server-event', 'user-message', 'input-resolved'].includes(type)),
  ).join(' ');

const SEQUENCES = {
  plain: 'ready run-started assistant-delta assistant-message run-finished',
  reasoning: 'ready run-started reasoning-delta assistant-delta assistant-message run-finished',
  'llm-cut-retried':
    'ready run-started assistant-delta assistant-reset assistant-delta assistant-message run-finished',
  'finish-tool': 'ready run-started assistant-delta assistant-message run-finished',
  'sigterm-mid-stream': 'ready run-started assistant-delta assistant-reset run-finished',
  'approval-accepted':
    'ready run-started assistant-delta assistant-message tool-call approval-required run-finished tool-result assistant-delta assistant-message run-finished',
};
for (const [name, expected] of Object.entries(SEQUENCES)) {
  scenario(`${name} yields its events in order`, async (world) => {
    assert.equal(sequence(await played(world, name)), expected);
  });
}

scenario(
  'a draft and its message are one item, with reasoning and the raw event',
  async (world) => {
    const ids = new Set();
    const afterEach = ({ snapshot }) =>
      snapshot.transcript[1] && ids.add(snapshot.transcript[1].id);
    const chat = await played(world, 'reasoning', { afterEach });
    const [question, reply] = chat.snapshot.transcript;
    assert.equal(ids.size, 1);
    assert.equal(reply.reasoning, 'The user wants a greeting. I will keep it short.');
    assert.equal(
      chat
        .ofType('assistant-delta')
        .map(({ text }) => text)
        .join(''),
      reply.text,
    );
    assert.deepEqual([question.raw, reply.raw], [world.server.log[1], world.server.log[5]]);
  },
);

scenario('a tool item has its arguments, its result and both raw events', async (world) => {
  const chat = await played(world, 'tool-error-exit-code');
  const { args, result, raw, rawResult } = chat.snapshot.transcript[2];
  assert.deepEqual([args.command, result.exit_code], ['ls /no/such/dir', 2]);
  assert.deepEqual([raw, rawResult], world.server.log.slice(5, 7));
  assert.deepEqual(
    chat.snapshot.tools.map(({ name }) => name),
    ['terminal', 'finish', 'think'],
  );
});

scenario(
  'an invalid call shows the arguments that the model wrote, and the error',
  async (world) => {
    const { args, result } = (await played(world, 'tool-error-unknown-tool')).snapshot
      .transcript[2];
    assert.deepEqual(typeof args === 'string' ? JSON.parse(args) : args, { x: 1 });
    assert.match(result, /not found/);
  },
);

scenario('a rejected call shows the reason', async (world) => {
  const chat = await played(world, 'approval-rejected');
  assert.equal(chat.snapshot.transcript[2].result, 'Not on this machine');
});

scenario(
  "run-finished carries a model's error, which the server stores after the status",
  async (world) => {
    const [finished] = (await played(world, 'llm-401')).ofType('run-finished');
    assert.match(finished.error, /API key/);
  },
);

scenario('other kinds pass through as server-event', async (world) => {
  const chat = await played(world, 'pause-mid-tool');
  const passed = chat.ofType('server-event').find(({ kind }) => kind === 'PauseEvent');
  assert.deepEqual(passed.raw, world.server.log[8]);
});

test('text with a hole is never shown as if it were whole', () => {
  const frames = recordedFrames('plain');
  const whole = 'Hello! This is a streamed reply, with café and 🙂 in it.';
  return forEachCase('cut at', range(frames.length), async (world, cutAt) => {
    const afterEach = ({ snapshot }) => {
      const { text = '', incomplete } = snapshot.transcript[1] ?? {};
      assert.ok(incomplete || whole.startsWith(text), `"${text}" is not marked`);
    };
    const chat = await watchLive(world, frames, { cutAt, missed: 2, afterEach });
    // What a loop that only concatenates has on screen before the message comes.
    let text = '';
    for (const event of chat.events) {
      if (event.type === 'gap' || event.type === 'assistant-reset') break;
      if (event.type === 'assistant-delta') text += event.text;
    }
    assert.ok(whole.startsWith(text), `"${text}" came with no warning`);
  });
});
