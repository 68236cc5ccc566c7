import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { agentMessage, status } from './support/agent-events.mjs';
import { AgentServer, EVENTS_URL, SESSION_URL } from './support/agent-server.mjs';
import { range, seeded } from './support/random.mjs';
import { PLAIN_URL, startStream, storedIds } from './support/stream.mjs';
import { forEachCase, scenario } from './support/world.mjs';

const store = (server, count) => {
  for (const n of range(count))
    server.store(n % 3 === 2 ? status('running') : agentMessage('text'));
};
const idsOf = (events) => events.map(({ id }) => id);

async function listening(world, options, history = 0) {
  const server = new AgentServer(world);
  store(server, history);
  const seen = startStream(world, options);
  await world.pass();
  return { server, seen };
}

/** Cuts the link, lets `meanwhile` happen, and waits until the stream has had time to catch up. */
async function outage(world, meanwhile) {
  world.server.cut();
  meanwhile?.();
  await world.until(() => world.server.subscribers.length > 0);
  await world.pass(6000);
}

const SOCKETS = [
  ['events', EVENTS_URL, { resend_mode: 'all' }],
  ['session', SESSION_URL, { after_seq: '-1' }],
];

for (const [name, url, everything] of SOCKETS) {
  describe(`on the ${name} socket`, () => {
    scenario('a reconnect delivers what was missed, and no older history', async (world) => {
      const { server, seen } = await listening(world, { url }, 20);
      assert.deepEqual(world.socket.query, {});
      store(server, 3);
      await world.pass();
      await outage(world, () => store(server, 4));
      assert.deepEqual(storedIds(seen), idsOf(server.log.slice(20)));
    });

    for (const history of [0, 20]) {
      scenario(
        `so does a cut before the first stored event, after ${history} older ones`,
        async (world) => {
          const { server, seen } = await listening(world, { url }, history);
          await outage(world, () => store(server, 4));
          assert.deepEqual(storedIds(seen), idsOf(server.log.slice(history)));
        },
      );
    }

    scenario('and a cut after open, before any frame', async (world) => {
      const server = new AgentServer(world);
      server.beginTool();
      const seen = startStream(world, { url });
      await world.pass();
      server.cut();
      store(server, 2);
      server.endTool();
      await world.pass(10_000);
      assert.deepEqual(storedIds(seen), idsOf(server.log));
    });

    for (const [behindMs, downMs] of [
      [3_600_000, 0],
      [30_000, 60_000],
    ]) {
      scenario(
        `and a restart of ${downMs} ms with the clock ${behindMs} ms behind`,
        async (world) => {
          const { server, seen } = await listening(world, { url });
          store(server, 3);
          await world.pass();
          await outage(world, () => {
            server.clockMs -= behindMs;
            store(server, 4);
            server.clockMs += downMs;
          });
          await world.pass(10_000);
          await outage(world, () => store(server, 2));
          assert.deepEqual(storedIds(seen).toSorted(), idsOf(server.log).toSorted());
        },
      );
    }

    scenario("a caller's replay query is sent unchanged every time", async (world) => {
      const { seen } = await listening(world, { url, queryParams: everything }, 3);
      await outage(world);
      assert.deepEqual(
        world.sockets.map(({ query }) => query),
        [everything, everything],
      );
      assert.equal(storedIds(seen).length, 6);
    });

    test('with resume: true it governs the first connection, wherever that is cut', () =>
      forEachCase('cut after frame', range(12), async (world, frame) => {
        const server = new AgentServer(world);
        store(server, 10);
        server.framesUntilCut = frame + 1;
        const seen = startStream(world, { url, queryParams: everything, resume: true });
        await world.pass(5000);
        await outage(world, () => store(server, 2));
        assert.deepEqual(storedIds(seen), idsOf(server.log));
      }));

    scenario('resume: false neither touches the query nor parses a frame', async (world) => {
      const { server, seen } = await listening(world, { url, resume: false });
      const { parse } = JSON;
      const parsed = [];
      world.replace(JSON, { parse: (text) => (parsed.push(text), parse(text)) });
      world.socket.deliver('{"id":"unread"}');
      await outage(world, () => store(server, 2));
      assert.deepEqual([world.socket.url, parsed.includes('{"id":"unread"}')], [url, false]);
      assert.deepEqual(storedIds(seen), []);
    });

    scenario('frames that cannot be read are forwarded, also twice', async (world) => {
      const { seen } = await listening(world, { url });
      const odd = [
        'no JSON',
        'no JSON',
        'null',
        '{"id":7,"seq":"x"}',
        '{"type":"durable"}',
        new ArrayBuffer(1),
      ];
      for (const frame of odd) world.socket.deliver(frame);
      assert.deepEqual(seen.frames.slice(-odd.length), odd);
    });

    scenario('onEvent hears what onMessage hears', async (world) => {
      const events = [];
      const { server, seen } = await listening(world, {
        url,
        onEvent: (event) => events.push(event),
      });
      store(server, 3);
      await world.pass();
      await outage(world, () => store(server, 2));
      assert.deepEqual(
        events,
        seen.frames.map((frame) => JSON.parse(frame)),
      );
    });

    scenario('reconnect() keeps the cursor, and stop() forgets it', async (world) => {
      const { server, seen } = await listening(world, { url });
      store(server, 2);
      await world.pass();
      seen.stream.reconnect();
      store(server, 2);
      await world.pass();
      assert.deepEqual(storedIds(seen), idsOf(server.log));
      seen.stream.stop();
      seen.stream.start();
      assert.equal(world.socket.url, url);
    });

    scenario("another conversation does not get this one's cursor", async (world) => {
      const { server, seen } = await listening(world, { url });
      store(server, 2);
      await world.pass();
      const other = url.replace(/[^/]+$/, 'other');
      seen.stream.updateOptions({ ...seen.options, url: other });
      store(server, 1);
      await world.pass();
      seen.stream.reconnect();
      assert.equal(world.socket.url, other);
    });

    scenario('an unreadable event does not hold up the rest, or the cursor', async (world) => {
      const { server, seen } = await listening(world, { url });
      server.unreadable.add(3);
      store(server, 500);
      await world.pass(10_000);
      await outage(world);
      await outage(world);
      const before = server.bytesSent;
      await outage(world);
      assert.deepEqual(storedIds(seen), idsOf(server.log.toSpliced(3, 1)));
      assert.ok(
        server.bytesSent - before < before / 20,
        `${server.bytesSent - before} bytes again`,
      );
    });

    scenario('1,000 cuts, some inside replays, lose and double nothing', async (world) => {
      const random = seeded(7);
      const { server, seen } = await listening(world, {
        url,
        reconnect: { enabled: true, maxDelayMs: 1000 },
      });
      // As on the real events socket, a live event may overtake the replay.
      server.beforeReplay = () => random.chance(0.3) && store(server, 1);
      while (world.sockets.length <= 1000) {
        store(server, random.below(4));
        await world.pass();
        server.cut();
        store(server, random.below(6));
        server.framesUntilCut = random.chance(0.4) ? 1 + random.below(5) : Infinity;
        await world.pass(1300);
      }
      server.framesUntilCut = Infinity;
      await world.pass(10_000);
      assert.deepEqual(storedIds(seen).toSorted(), idsOf(server.log).toSorted());
    });
  });
}

scenario(
  'on the events socket, a live event that overtakes a cut replay hides nothing',
  async (world) => {
    const { server, seen } = await listening(world, { url: EVENTS_URL });
    store(server, 2);
    await world.pass();
    server.cut();
    store(server, 200);
    server.beforeReplay = () => server.store(status('finished'));
    server.framesUntilCut = 6;
    await world.pass(20_000);
    assert.deepEqual(storedIds(seen).toSorted(), idsOf(server.log).toSorted());
  },
);

scenario('on the session socket, the cursor stays below a hole', async (world) => {
  const { server, seen } = await listening(world, { url: SESSION_URL });
  store(server, 2);
  server.append(agentMessage('late'));
  store(server, 2);
  await world.pass();
  await outage(world);
  assert.deepEqual(storedIds(seen).toSorted(), idsOf(server.log));
});

scenario(
  'on the session socket, an oversized event is reported and stepped over',
  async (world) => {
    const { server, seen } = await listening(world, { url: SESSION_URL });
    server.oversized.add(2);
    store(server, 5);
    await world.pass(20_000);
    assert.deepEqual(storedIds(seen), idsOf(server.log.toSpliced(2, 1)));
    assert.ok(seen.errors.some(({ code }) => code === 'too_large'));
    assert.equal(seen.stream.readyState, 1);
  },
);

scenario('other URLs are left alone', async (world) => {
  const seen = startStream(world);
  world.socket.accept();
  const frame = { type: 'durable', seq: 0, id: 'a', timestamp: '2030-01-01T00:00:00' };
  for (const each of [frame, frame]) world.socket.deliver(each);
  seen.stream.reconnect();
  assert.deepEqual([seen.frames.length, world.socket.url], [2, PLAIN_URL]);
});

scenario('a move to an earlier branch brings no history from before the stream', async (world) => {
  const { server, seen } = await listening(world, { url: EVENTS_URL }, 20);
  server.leaf = server.log[3].id;
  await outage(world);
  await world.pass(120_000);
  await outage(world, () => store(server, 4));
  await world.pass(20_000);
  assert.deepEqual(storedIds(seen), idsOf(server.log.slice(20)));
});

scenario(
  'with resume, `since` with no time does not keep the cursor from starting',
  async (world) => {
    const queryParams = { resend_mode: 'since', after_timestamp: undefined };
    const { server, seen } = await listening(world, { url: EVENTS_URL, queryParams, resume: true });
    await outage(world, () => store(server, 4));
    assert.deepEqual(storedIds(seen), idsOf(server.log));
  },
);
