import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { action, observation } from './support/agent-events.mjs';
import { AgentServer, EVENTS_URL, SESSION_URL } from './support/agent-server.mjs';
import { Chat } from './support/chat.mjs';
import { EnvelopeServer, runStarted } from './support/envelope-server.mjs';
import { assertStreamError } from './support/errors.mjs';
import { range } from './support/random.mjs';
import { startStream } from './support/stream.mjs';
import { SUBJECTS } from './support/subjects.mjs';
import { forEachCase, scenario } from './support/world.mjs';

const MESSAGE = JSON.stringify({ role: 'user', content: [{ type: 'text', text: 'hello' }] });

/** What may draw attention to a dead link, and how soon it must then be replaced. */
const TRIGGERS = {
  'a send': [5000, (world, subject) => subject.send('hello')],
  'phoenix 5984: online alone': [5000, ({ page }) => page.setOnline(true)],
  'the tab becoming visible': [5000, ({ page }) => page.setVisible(true)],
  'a return from the back/forward cache': [5000, ({ page }) => page.transition('pageshow')],
  'waking from sleep': [5000, (world) => world.sleep(600_000)],
  'nothing, when idle': [60_000, () => {}],
};

for (const [name, connect] of Object.entries(SUBJECTS)) {
  describe(name, () => {
    async function assertReplaced(world, subject, limitMs, trigger) {
      const dead = world.socket;
      await world.pass(100);
      subject.server.blackHole();
      subject.say('missed');
      trigger?.(world, subject);
      await world.until(() => subject.heard('missed') > 0 && !dead.live, limitMs);
      subject.say('later');
      await world.pass(5000);
      assert.deepEqual([subject.heard('missed'), subject.heard('later')], [1, 1]);
      assert.deepEqual([subject.connected(), world.liveSockets.length], [true, 1]);
    }

    for (const [cause, [limitMs, trigger]] of Object.entries(TRIGGERS)) {
      scenario(`replaces a dead link within ${limitMs} ms of ${cause}`, async (world) => {
        await assertReplaced(world, await connect(world), limitMs, trigger);
      });

      scenario(`shows nothing of the check of a healthy link after ${cause}`, async (world) => {
        const subject = await connect(world);
        trigger(world, subject);
        for (const n of range(4)) {
          await world.pass(65_000);
          subject.say(`m${n}`);
        }
        await world.pass(3000);
        assert.deepEqual(
          [subject.notices(), range(4).map((n) => subject.heard(`m${n}`))],
          [[], [1, 1, 1, 1]],
        );
      });
    }

    scenario('replaces a dead link within 20 s during a run', async (world) => {
      const subject = await connect(world);
      subject.beginRun();
      await assertReplaced(world, subject, 20_000);
    });

    scenario('graphql-ws 289: does not wait for a dead socket to close', async (world) => {
      const subject = await connect(world);
      const dead = world.socket;
      await assertReplaced(world, subject, 60_000);
      assert.equal(dead.readyState, 2);
    });

    scenario('recovers when standby sockets are refused for a while', async (world) => {
      const subject = await connect(world);
      subject.server.blackHole();
      subject.server.down = true;
      subject.say('missed');
      await world.pass(180_000);

      subject.server.down = false;
      await world.until(() => subject.heard('missed') === 1, 60_000);
    });

    scenario('keeps a healthy link although the server takes no second socket', async (world) => {
      const subject = await connect(world);
      subject.server.opened = (link) => link.end(1013, 'too many subscribers');
      await world.pass(300_000);
      subject.say('still here');
      await world.pass();
      assert.deepEqual([subject.notices(), subject.heard('still here')], [[], 1]);
    });

    scenario(
      'phoenix 4307: timers that fire once a minute close no healthy socket',
      async (world) => {
        const subject = await connect(world);
        world.page.setVisible(false);
        for (const minute of range(30)) {
          world.clock.jump(60_000);
          await world.pass();
          if (minute % 10 === 9) subject.say(`m${minute}`);
        }
        world.page.setVisible(true);
        await world.pass(5000);
        assert.deepEqual(
          [subject.notices(), [9, 19, 29].map((n) => subject.heard(`m${n}`))],
          [[], [1, 1, 1]],
        );
      },
    );

    test('holds nothing after a stop at any moment of a check', () =>
      forEachCase(
        'stop after',
        range(12).map((n) => n * 400),
        async (world, ms) => {
          const subject = await connect(world);
          subject.server.blackHole();
          subject.send('hello');
          await world.pass(ms);
          subject.stop();
          await world.pass();
          world.assertReleased();
        },
      ));

    if (name.includes('envelope')) return;

    scenario('reports no loss during a ten-minute tool', async (world) => {
      const subject = await connect(world);
      const { server } = subject;
      subject.beginRun();
      server.store(action('a'));
      server.beginTool();
      await world.pass(100);
      subject.send('meanwhile');
      for (const minute of range(10)) {
        await world.pass(60_000);
        assert.ok(world.liveSockets.length <= 2, `too many sockets in minute ${minute}`);
      }
      server.store(observation('a'));
      server.endTool();
      subject.say('done');
      await world.pass(5000);
      assert.deepEqual(
        [subject.notices(), subject.heard('done'), server.messages],
        [[], 1, ['meanwhile']],
      );
    });

    scenario('replaces a link that died during a tool, once the tool ends', async (world) => {
      const subject = await connect(world);
      subject.beginRun();
      subject.server.beginTool();
      await world.pass(100_000);
      subject.server.blackHole();
      await world.pass(100_000);
      subject.server.endTool();
      subject.say('done');
      await world.until(() => subject.heard('done') === 1, 20_000);
    });
  });
}

for (const options of [
  { url: EVENTS_URL },
  { url: SESSION_URL },
  { url: EVENTS_URL, resume: false },
]) {
  scenario(
    `the stream reports sends into a dead link: ${JSON.stringify(options)}`,
    async (world) => {
      const server = new AgentServer(world);
      const seen = startStream(world, options);
      await world.pass();
      seen.stream.send(MESSAGE);
      await world.pass(100);
      server.blackHole();
      for (const each of [MESSAGE, MESSAGE]) seen.stream.send(each);
      seen.calls.length = 0;
      await world.until(() => seen.calls.includes('open'), 5000);
      assertStreamError(seen.errors[0], 'unconfirmed');
      assert.equal(seen.errors[0].count, 2);
      assert.deepEqual(
        seen.calls.filter((call) => !call.startsWith('state')),
        ['error', 'close(1006)', 'open'],
      );
    },
  );
}

scenario(
  'socket.io 5135: a message sent just after ten minutes of sleep is delivered',
  async (world) => {
    const server = new EnvelopeServer(world);
    const chat = await Chat.ready(world);
    server.blackHole();
    world.sleep(600_000);
    chat.client.sendUserMessage('good morning');
    await world.until(() => chat.rows[0] === 'user[delivered] good morning', 5000);
    assert.deepEqual(server.messages, ['good morning']);
  },
);

scenario(
  'the events socket is never probed, and the session socket never with JSON',
  async (world) => {
    new AgentServer(world);
    for (const url of [EVENTS_URL, SESSION_URL]) {
      const seen = startStream(world, { url });
      await world.pass(300_000);
      assert.deepEqual(
        seen.frames.filter((frame) => frame.includes('JSONDecodeError')),
        [],
      );
    }
    const sentOn = (path) =>
      world.sockets.filter(({ url }) => url.includes(path)).flatMap(({ sent }) => sent);
    assert.deepEqual(sentOn('/events/'), []);
    assert.ok(sentOn('/session/').length > 0);
    for (const probe of sentOn('/session/')) assert.throws(() => JSON.parse(probe));
  },
);

scenario('a check of a healthy link adds no frame for the application', async (world) => {
  new AgentServer(world);
  const seen = startStream(world, { url: EVENTS_URL });
  await world.pass(300_000);
  assert.equal(seen.frames.length, 1);
});

scenario('without a cursor, silence alone starts no check', async (world) => {
  new AgentServer(world);
  startStream(world, { url: EVENTS_URL, queryParams: { resend_mode: 'all' } });
  await world.pass(300_000);
  assert.equal(world.sockets.length, 1);
});

scenario('an envelope server that announces nothing gets no ping and no standby', async (world) => {
  const server = new EnvelopeServer(world, []);
  const chat = await Chat.ready(world);
  chat.client.sendUserMessage('hello');
  await world.pass();
  server.emit(runStarted);
  world.page.setOnline(true);
  await world.pass(300_000);
  assert.deepEqual([server.pings, world.sockets.length, chat.errorCodes], [0, 1, []]);
});

scenario('a message that mentions the auth frame is tracked like any other', async (world) => {
  const server = new AgentServer(world);
  const seen = startStream(world, { url: EVENTS_URL });
  await world.pass();
  server.blackHole();
  seen.stream.send(MESSAGE.replace('hello', 'Where is session_api_key set?'));
  await world.pass(5000);
  assertStreamError(seen.errors[0], 'unconfirmed');
});

scenario('an echo counts however its JSON is spaced', async (world) => {
  const seen = startStream(world, { url: EVENTS_URL });
  world.socket.accept();
  seen.stream.send(MESSAGE);
  world.socket.deliver(`{"source": "user", "llm_message": ${MESSAGE}}`);
  world.socket.end(1006);
  assertStreamError(seen.errors[0], 'connection_lost');
});
