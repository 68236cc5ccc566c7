// ConversationEventStream delivers each stored event once, whatever happens to the link.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { until } from '../support/until.mjs';
import { assertEqualsReplay, untilAnswered } from './rig/chat-checks.mjs';
import { startRig } from './rig/index.mjs';
import {
  assertDeliveredOnce,
  REPLAY_ALL,
  SOCKETS,
  storedEvents,
  storedTexts,
} from './rig/stream-checks.mjs';

const rig = await startRig();

async function postMany(conversation, count) {
  for (let i = 0; i < count; i++) await conversation.post(`note ${i}`, { run: false });
}

/** Stores a whole turn while nothing gets through the proxy. */
async function turnDuringOutage(proxy, conversation) {
  proxy.refuse();
  proxy.cut();
  await conversation.turn('#run true #then #say Missed.');
  proxy.heal();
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

describe('a server that restarts with its clock behind', () => {
  test('loses nothing for any client', async (t) => {
    const conversation = await rig.conversation();
    const proxy = await rig.proxy(t);
    const host = proxy.url;
    const reconnect = { enabled: true, maxAttempts: 1000, maxDelayMs: 1000 };
    const chat = await rig.chat(t, conversation, { host, reconnect });
    const streams = [];
    for (const socket of SOCKETS) {
      streams.push(await rig.stream(t, conversation, { host, socket, reconnect }));
      await streams.at(-1).until(({ frames }) => frames.length > 0);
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
