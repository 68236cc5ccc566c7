// A client delivers each stored event once, whatever happens to the link.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { until } from '../support/until.mjs';
import { assertEqualsReplay, eventsOf, runMarks, untilAnswered } from './rig/chat-checks.mjs';
import { startRig } from './rig/index.mjs';
import {
  assertDeliveredOnce,
  REPLAY_ALL,
  SOCKETS,
  storedEvents,
  storedTexts,
  turnDuringOutage,
} from './rig/stream-checks.mjs';

const rig = await startRig();

async function postMany(conversation, count) {
  for (let i = 0; i < count; i++) await conversation.post(`note ${i}`, { run: false });
}

for (const socket of SOCKETS) {
  describe(`the ${socket} socket resumes`, { concurrency: 3 }, () => {
    const fromTheStart = { queryParams: REPLAY_ALL[socket], resume: true };

    async function setUp(t, conversation, options) {
      const proxy = await rig.proxy(t);
      const start = () => rig.stream(t, conversation, { host: proxy.url, socket, ...options });
      return { proxy, start };
    }

    test('after cuts inside replays that live events overtake', async (t) => {
      const conversation = await rig.conversation();
      await postMany(conversation, 100);
      const history = await conversation.log();
      const { proxy, start } = await setUp(t, conversation, fromTheStart);

      let cutting = true;
      let cutsInHistory = 0;
      proxy.cutAfterBytes(10_000); // Compressed bytes: just past the system prompt.
      const stream = await start();

      async function keepWriting() {
        while (cutting) await conversation.turn('#say Live words. #run true');
      }
      async function keepCutting() {
        for (let cuts = 1; cuts <= 12; cuts++) {
          await until(() => proxy.cuts === cuts);
          const delivered = storedEvents(await stream.read());
          if (!delivered.some(({ id }) => id === history.at(-1).id)) cutsInHistory += 1;
          proxy.cutAfterBytes(1500 + ((cuts * 7919) % 3000));
        }
        proxy.heal();
      }
      await Promise.all([keepWriting(), keepCutting().finally(() => (cutting = false))]);

      await assertDeliveredOnce(stream, conversation);
      assert.ok(cutsInHistory > 1, `${cutsInHistory} cuts fell inside the history`);
    });

    test('without downloading the history again', async (t) => {
      const conversation = await rig.conversation();
      await postMany(conversation, 50);
      const { proxy, start } = await setUp(t, conversation, fromTheStart);
      const stream = await start();
      await assertDeliveredOnce(stream, conversation);
      await conversation.turn('#say Live.');
      await assertDeliveredOnce(stream, conversation);

      await turnDuringOutage(proxy, conversation);
      const { sockets } = await assertDeliveredOnce(stream, conversation);
      assert.ok(sockets.at(-1).received < 30, `${sockets.at(-1).received} frames`);
    });

    for (const earlierTurns of [0, 1]) {
      test(`from before its first stored event, after ${earlierTurns} earlier turns`, async (t) => {
        const conversation = await rig.conversation();
        if (earlierTurns) await conversation.turn('#say Not asked for.');
        const from = (await conversation.log()).length;
        const { proxy, start } = await setUp(t, conversation);
        const stream = await start();
        await stream.until(({ frames }) => frames.length > 0);

        await turnDuringOutage(proxy, conversation);
        await assertDeliveredOnce(stream, conversation, from);
      });
    }

    test('from before its first frame', async (t) => {
      const conversation = await rig.conversation();
      const { proxy, start } = await setUp(t, conversation);
      proxy.delay({ up: 1500 }); // Holds the auth frame, so that the open socket stays mute.
      const stream = await start();
      await stream.until(({ opens }) => opens > 0);

      await turnDuringOutage(proxy, conversation);
      await assertDeliveredOnce(stream, conversation);
    });

    test("with the caller's own replay query, unchanged", async (t) => {
      const conversation = await rig.conversation();
      await conversation.turn('#say Twice.');
      const { proxy, start } = await setUp(t, conversation, { queryParams: REPLAY_ALL[socket] });
      const stream = await start();
      await assertDeliveredOnce(stream, conversation);

      proxy.cut();
      const { sockets } = await stream.until((seen) => {
        return storedTexts(seen).filter((text) => text === 'Twice.').length === 2;
      });
      assert.equal(sockets[1].url, sockets[0].url);
    });
  });
}

describe('AgentClient resumes', () => {
  test('after cuts throughout a run, with each event once', async (t) => {
    const conversation = await rig.conversation();
    await conversation.turn('#say Past the long system prompt.');
    const proxy = await rig.proxy(t);
    const reconnect = { enabled: true, maxAttempts: 1000, maxDelayMs: 100, initialDelayMs: 20 };
    const chat = await rig.chat(t, conversation, { host: proxy.url, reconnect });
    const commands = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'].map((name) => `touch ${name}`);
    await conversation.post(
      commands.map((command) => `#say Next. #sleep 300 #run ${command} #then`).join(' '),
    );

    const cutAgain = () => proxy.cutAfterBytes(1500 + ((proxy.cuts * 7919) % 2000)).then(cutAgain);
    cutAgain();
    await conversation.untilStatus('finished');
    proxy.heal();

    const seen = await untilAnswered(chat, 'Done.');
    assert.ok(proxy.cuts > 0);
    assert.deepEqual(
      eventsOf(seen, 'tool-call').map(({ args }) => args.command),
      commands,
    );
    assert.equal(eventsOf(seen, 'tool-result').length, commands.length);
    assert.deepEqual(runMarks(seen), ['started', 'completed']);
    await assertEqualsReplay(t, rig, conversation, chat);
  });
});
