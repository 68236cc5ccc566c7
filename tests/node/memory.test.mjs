import assert from 'node:assert/strict';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { AgentClient, ConversationEventStream, wasmMemoryBytes } from 'conversation-event-stream';
import { action, agentMessage, draftDelta, observation } from './support/agent-events.mjs';
import { AgentServer, EVENTS_URL, SESSION_URL } from './support/agent-server.mjs';
import { Chat } from './support/chat.mjs';
import {
  ENVELOPE_URL,
  EnvelopeServer,
  delta,
  message,
  toolCall,
  toolResult,
} from './support/envelope-server.mjs';
import { startStream } from './support/stream.mjs';
import { scenario } from './support/world.mjs';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

function measure() {
  collectGarbage();
  return { wasm: wasmMemoryBytes(), heap: process.memoryUsage().heapUsed };
}

/** Runs `step` for each number below `total`. The last 70% must take next to no further memory. */
function assertFlat(total, step) {
  const warm = total * 0.3;
  for (let n = 0; n < warm; n++) step(n);
  const before = measure();
  for (let n = warm; n < total; n++) step(n);
  const after = measure();
  assert.ok(after.wasm - before.wasm <= 2 ** 16, `wasm memory grew by ${after.wasm - before.wasm}`);
  assert.ok(after.heap - before.heap < 2 ** 21, `the heap grew by ${after.heap - before.heap}`);
}

const CYCLES = {
  ConversationEventStream(world) {
    const stream = new ConversationEventStream({ url: EVENTS_URL, onMessage() {} });
    stream.start();
    world.socket.accept();
    stream.stop();
  },
  AgentClient(world) {
    const client = new AgentClient({ url: ENVELOPE_URL });
    client.connect();
    world.socket.accept();
    world.socket.deliver({ type: 'ready', protocolVersion: 1 });
    world.socket.deliver({ type: 'event', seq: 1, event: message('hello') });
    client.disconnect();
  },
  'a client that never starts'() {
    new AgentClient({ url: ENVELOPE_URL }).getSnapshot();
    new ConversationEventStream({ url: EVENTS_URL });
  },
};

for (const [name, cycle] of Object.entries(CYCLES)) {
  scenario(`wasm-bindgen 3917: 10,000 cycles in one task level off: ${name}`, (world) => {
    let warm;
    for (let n = 0; n < 10_000; n++) {
      if (n === 1000) warm = wasmMemoryBytes();
      cycle(world);
      world.sockets.length = 0;
    }
    assert.equal(wasmMemoryBytes(), warm);
  });
}

scenario('a million envelope events in a bounded transcript take no more memory', async (world) => {
  new EnvelopeServer(world);
  const chat = await Chat.ready(world, { iterate: false, maxTranscriptItems: 100 });
  const kinds = [(id) => delta('x', id), (id) => message('x', id), toolCall, toolResult];
  assertFlat(1_000_000, (n) => {
    world.socket.deliver({ type: 'event', seq: n + 1, event: kinds[n % 4](`id-${n >> 2}`) });
  });
  await world.pass(20);
  assert.deepEqual(
    [chat.rows.length, chat.snapshot.transcript.at(-1).toolCallId],
    [100, 'id-249999'],
  );
});

scenario('nor do 200,000 Agent Server frames', async (world) => {
  new AgentServer(world);
  const chat = await Chat.ready(world, { iterate: false, maxTranscriptItems: 100 });
  const kinds = [
    (id) => draftDelta(id, 0, 'x'),
    (id) => agentMessage('x', id),
    action,
    observation,
  ];
  let seq = 0;
  assertFlat(200_000, (n) => {
    const fields = kinds[n % 4](`id-${n >> 2}`);
    world.socket.deliver(
      fields.type ? fields : { type: 'durable', seq: seq++, event: { id: `e${n}`, ...fields } },
    );
  });
  await world.pass(20);
  assert.deepEqual(
    [chat.rows.length, chat.snapshot.transcript.at(-1).toolCallId],
    [100, 'id-49999'],
  );
});

const storedEvent = (n) =>
  `{"id":"e${n}","parent_id":"e${n - 1}","kind":"MessageEvent","timestamp":"2030-01-01T00:00:00.${String(n).padStart(6, '0')}"}`;
// The events socket needs the longer run, since its memory of ids has to fill up first.
const STREAMS = [
  [EVENTS_URL, 400_000, storedEvent],
  [SESSION_URL, 200_000, (n) => `{"type":"durable","seq":${n},"event":${storedEvent(n)}}`],
];

for (const [url, total, frame] of STREAMS) {
  scenario(`nor do ${total} events through a resuming stream: ${url}`, async (world) => {
    new AgentServer(world);
    let delivered = 0;
    startStream(world, { url, onMessage: () => delivered++ });
    await world.pass();
    delivered = 0;
    assertFlat(total, (n) => world.socket.deliver(frame(n)));
    assert.equal(delivered, total);
  });
}
