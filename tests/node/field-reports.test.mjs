// Faults that users of similar libraries have reported. Tests in other files carry the name of
// their report too: dead links, outages, envelope resume, the hook, memory, Node sockets, browser.
import assert from 'node:assert/strict';
import { describe } from 'node:test';
import {
  action,
  agentMessage,
  draftDelta,
  draftStarted,
  status,
  userMessage,
} from './support/agent-events.mjs';
import { AgentServer, EVENTS_URL, SESSION_URL } from './support/agent-server.mjs';
import { Chat } from './support/chat.mjs';
import { EnvelopeServer, approval, delta, message } from './support/envelope-server.mjs';
import { range } from './support/random.mjs';
import { refuseAndWait, startStream } from './support/stream.mjs';
import { SUBJECTS } from './support/subjects.mjs';
import { KEY, scenario } from './support/world.mjs';

for (const [name, connect] of Object.entries(SUBJECTS)) {
  describe(name, () => {
    scenario('OpenHands 17619, 12197: after 5,000 events, a drop costs under 1%', async (world) => {
      const subject = await connect(world);
      for (const n of range(5000)) subject.say(`m${n}`);
      await world.pass(1000);
      const before = subject.server.bytesSent;
      subject.server.cut();
      await world.pass(10_000);
      assert.ok(subject.connected());
      assert.ok(
        subject.server.bytesSent - before < before / 100,
        `${subject.server.bytesSent - before} of ${before}`,
      );
      assert.deepEqual(
        range(50).map((n) => subject.heard(`m${4950 + n}`)),
        Array(50).fill(1),
      );
    });

    scenario(
      'OpenHands 16733: a hung upgrade is closed before its successor opens',
      async (world) => {
        const { server } = await connect(world);
        const connecting = [];
        server.connect = () =>
          connecting.push(world.sockets.filter(({ readyState }) => readyState === 0).length);
        server.cut();
        await world.pass(60_000);
        world.page.setOnline(true);
        await world.pass(60_000);
        assert.ok(connecting.length > 3);
        assert.deepEqual([...new Set(connecting)], [1]);
      },
    );

    scenario('loro 705, subxt 1289: socket events after a stop throw nothing', async (world) => {
      const subject = await connect(world);
      const { onopen, onmessage, onerror, onclose } = world.socket;
      subject.stop();
      for (const handler of [onopen, onmessage, onerror, onclose, onclose, onmessage]) {
        handler({ data: '{"text":"late"}', code: 1006, reason: '' });
      }
      assert.deepEqual([subject.connected(), subject.heard('late')], [false, 0]);
    });
  });
}

for (const url of [EVENTS_URL, SESSION_URL]) {
  scenario(
    `OpenHands 5151: a last frame with no id, seq or timestamp spoils no cursor: ${url}`,
    async (world) => {
      const server = new AgentServer(world);
      const { stream } = startStream(world, { url });
      await world.pass();
      server.store(agentMessage('one'));
      await world.pass();
      stream.reconnect();
      const valid = world.socket.url;
      const odd = [
        {},
        { kind: 'ServerErrorEvent' },
        { id: 'x', kind: 'MessageEvent', timestamp: 'soon' },
        { type: 'durable', seq: null },
        { type: 'durable', seq: -7.5, event: {} },
      ];
      for (const frame of odd) {
        await world.pass();
        world.socket.deliver(frame);
        stream.reconnect();
        assert.equal(world.socket.url, valid);
      }
      assert.match(valid, /after_seq=0$|after_timestamp=20\d\d-/);
    },
  );
}

/** The same happenings on either protocol. */
const AGENTS = {
  envelope(world) {
    const server = new EnvelopeServer(world);
    return {
      begin: () => server.emit({ type: 'run-started' }),
      write: (text) => server.emit(delta(text)),
      finish: (text) => server.emit(message(text)),
      hear: (text) =>
        server.emit({ type: 'user-message', id: text, content: [{ type: 'text', text }] }),
      ask: (id) => server.emit(approval(id)),
      approved: () => server.commands.map(({ toolCallId }) => toolCallId),
    };
  },
  'Agent Server'(world) {
    const server = new AgentServer(world);
    let order = 0;
    return {
      begin: () => (server.store(status('running')), server.broadcast(draftStarted('d', 0))),
      write: (text) => server.broadcast(draftDelta('d', order++, text)),
      finish: (text) => server.store(agentMessage(text, order > 0 ? 'd' : undefined)),
      hear: (text) => server.store(userMessage(text)),
      ask: (id) => server.store(action(id), status('waiting_for_confirmation')),
      approved: () => server.ran,
    };
  },
};

for (const [protocol, createAgent] of Object.entries(AGENTS)) {
  async function running(world) {
    const agent = createAgent(world);
    const chat = await Chat.ready(world);
    agent.begin();
    await world.pass(20);
    return { agent, chat };
  }

  describe(protocol, () => {
    scenario(
      'OpenHands 16965: a user message between deltas leaves one assistant item',
      async (world) => {
        const { agent, chat } = await running(world);
        agent.write('one ');
        agent.hear('wait');
        agent.write('two');
        agent.finish('one two');
        await world.pass(20);
        assert.deepEqual(chat.rows.toSorted(), ['assistant one two', 'user[delivered] wait']);
      },
    );

    scenario("OpenHands 5817: a drop changes the link's status, not the agent's", async (world) => {
      const { chat } = await running(world);
      const heard = new Set();
      chat.client.subscribe((snapshot) => heard.add(`${snapshot.status} ${snapshot.runStatus}`));
      world.server.down = true;
      world.server.cut();
      await world.pass(5000);
      world.server.down = false;
      await world.pass(20_000);
      assert.deepEqual([...heard], ['ready running', 'reconnecting running']);
      assert.deepEqual([chat.snapshot.status, chat.ofType('run-finished')], ['ready', []]);
    });

    // What a delta costs is for the benchmarks to say. These pin the result and the publications.
    scenario(
      'OpenHands 16164: 20,000 one-letter deltas make one item and few snapshots',
      async (world) => {
        const { agent, chat } = await running(world);
        let snapshots = 0;
        chat.client.subscribe(() => snapshots++);
        const letters = range(20_000).map((n) => String.fromCharCode(97 + (n % 26)));
        for (const letter of letters) agent.write(letter);
        await world.pass(20);
        assert.deepEqual(chat.rows, [`assistant[streaming] ${letters.join('')}`]);
        assert.ok(snapshots <= 3, `${snapshots} snapshots`);
      },
    );

    scenario(
      'software-agent-sdk 1824: a history of 30,000 events loads with few snapshots',
      async (world) => {
        const agent = createAgent(world);
        for (const n of range(30_000)) agent.finish(`m${n}`);
        const chat = new Chat(world);
        let snapshots = 0;
        chat.client.subscribe(() => snapshots++);
        await world.pass(100);
        assert.deepEqual([chat.rows.length, chat.rows.at(-1)], [30_000, 'assistant m29999']);
        assert.ok(snapshots <= 5, `${snapshots} snapshots`);
      },
    );

    scenario(
      'letta-code 2578: an approval from before a drop can be answered after it',
      async (world) => {
        const { agent, chat } = await running(world);
        agent.ask('a');
        await world.pass(20);
        world.server.cut();
        await world.until(() => chat.ofType('ready').length === 2);
        chat.client.approveTool(chat.snapshot.pendingApproval.toolCallId);
        await world.pass(1000);
        assert.deepEqual([agent.approved(), chat.ofType('approval-required').length], [['a'], 1]);
      },
    );

    scenario('wasm-bindgen 1348: an emoji split over two deltas arrives whole', async (world) => {
      const { agent, chat } = await running(world);
      for (const half of ['\ud83d', '\ude42']) {
        agent.write(half);
        await world.pass(20);
      }
      assert.deepEqual(chat.rows, ['assistant[streaming] 🙂']);
      assert.equal(
        chat
          .ofType('assistant-delta')
          .map(({ text }) => text)
          .join(''),
        '🙂',
      );
    });
  });
}

scenario('partykit 252: reconnect() works after the retries are spent', async (world) => {
  const seen = startStream(world, { reconnect: { enabled: true, maxAttempts: 1 } });
  await refuseAndWait(world);
  world.socket.refuse();
  world.assertReleased();
  seen.stream.reconnect();
  await refuseAndWait(world);
  world.socket.accept();
  assert.equal(seen.state.isConnected, true);
});

scenario(
  'partykit 403: queued messages survive a key change, and stay in their session',
  async (world) => {
    const server = new EnvelopeServer(world);
    let key = 'old';
    const chat = await Chat.ready(world, { sessionApiKey: () => key });
    server.cut();
    for (const text of ['one', 'two']) chat.client.sendUserMessage(text);
    key = 'new';
    await Chat.ready(world, { url: server.url.replace('s1', 's2') });
    const other = world.socket;
    await world.until(() => server.messages.length === 2);
    const sent = world.socket.sentJson.map((frame) => frame.sessionApiKey ?? frame.content[0].text);
    assert.deepEqual([sent, other.sent.length], [['new', 'one', 'two'], 1]);
  },
);

scenario('cloudflare/agents 836: a stop while the key is awaited opens nothing', async (world) => {
  const pending = [];
  const sessionApiKey = () => new Promise((resolve) => pending.push(resolve));
  startStream(world, { sessionApiKey }).stream.stop();
  new Chat(world, { url: 'wss://editor.test/socket', sessionApiKey }).client.disconnect();
  for (const resolve of pending) resolve(KEY);
  await world.pass(60_000);
  assert.deepEqual([pending.length, world.sockets], [2, []]);
});
