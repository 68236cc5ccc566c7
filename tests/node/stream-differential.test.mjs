import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ConversationEventStream as Original } from '@openhands/typescript-client/clients';
import { ConversationEventStream } from 'conversation-event-stream/clients';
import { EVENTS_URL } from './support/agent-server.mjs';
import { range, seeded } from './support/random.mjs';
import { PLAIN_URL, describeState } from './support/stream.mjs';
import { inWorld } from './support/world.mjs';

const STEPS = 60;
const HEALTHY_AFTER_MS = 5000;
const RECONNECT_OPTIONS = [
  undefined,
  { enabled: false },
  { maxAttempts: 3 },
  { enabled: true },
  { enabled: true },
  { enabled: true, maxAttempts: 0 },
  { enabled: true, maxAttempts: 2 },
  { enabled: true, maxAttempts: Infinity },
];

/** Plays the script of one seed against one implementation, and returns all that could be seen. */
function play(world, Stream, seed, { sends, ...address }) {
  const random = seeded(seed);
  const start = Date.now();
  const trace = [];
  const log = (line) => trace.push(`${Date.now() - start} ${line}`);
  world.withoutJitter();
  world.replace(Math, { random: () => 0 });

  const options = (version) => ({
    ...address,
    sessionApiKey: random.pick([undefined, null, '', `key-${version}`]),
    reconnect: random.pick(RECONNECT_OPTIONS),
    createWebSocket(url) {
      log(`socket ${url}`);
      const socket = world.createSocket(url);
      socket.peer = { heard: (data) => log(`wrote ${data}`), left() {} };
      return socket;
    },
    onOpen: (event) => log(`v${version} onOpen ${event.type}`),
    onClose: (event) => log(`v${version} onClose ${event.code} ${event.reason}`),
    onError: (event) => log(`v${version} onError ${event.type}`),
    onMessage: (event) => log(`v${version} onMessage ${event.data}`),
    onStateChange: (state) => log(`v${version} ${describeState(state)}`),
  });
  const stream = new Stream(options(0));

  const inState = (state) => random.pick(world.sockets.filter((each) => each.readyState === state));
  // A link that dies young keeps its retry count here, which is a deliberate difference.
  const healthy = () => {
    const socket = inState(1);
    if (socket) world.clock.tick(HEALTHY_AFTER_MS);
    return socket;
  };
  const steps = {
    start: () => stream.start(),
    stop: () => random.chance(0.5) && stream.stop(),
    reconnect: () => random.chance(0.5) && stream.reconnect(),
    updateOptions: (step) => stream.updateOptions(options(step)),
    send(step) {
      try {
        if (sends) stream.send(`out-${step}`);
      } catch (error) {
        log(`threw ${/not open/.test(error.message)}`);
      }
    },
    accept: () => inState(0)?.accept(),
    refuse: () => inState(0)?.refuse(),
    refuseWithoutClose: () => inState(0)?.raiseError(),
    closeBeforeOpen: () => inState(0)?.end(1006),
    message: (step) => inState(1)?.deliver(`in-${step}`),
    serverCloses: () => healthy()?.end(random.pick([1000, 1001, 1006, 1012, 1013]), 'why'),
    linkBreaks: () => healthy()?.refuse(),
    closeCompletes: () => inState(2)?.end(1005),
    lateMessage: (step) => inState(2)?.deliver(`late-${step}`),
    lateError: () => inState(2)?.refuse(),
    wait: () => world.clock.tick(random.pick([1, 999, 1000, 2000, 4000, 9999, 10_000, 45_000])),
  };
  const names = [...Object.keys(steps), 'accept', 'accept', 'wait', 'wait'];

  stream.start();
  for (const step of range(STEPS)) {
    const name = random.pick(names);
    log(`> ${name}`);
    steps[name](step + 1);
    log(`readyState ${stream.readyState}, ${world.liveSockets.length} live`);
  }
  stream.stop();
  return trace;
}

const ADDRESSES = {
  'any URL': { url: `${PLAIN_URL}?a=1`, queryParams: { b: 'x y', c: true }, sends: true },
  // A send to an Agent Server starts a check of the link, which the original does not make.
  'an Agent Server with a replay query': { url: EVENTS_URL, queryParams: { resend_mode: 'all' } },
  'an Agent Server without resume': { url: EVENTS_URL, resume: false },
};

for (const [name, address] of Object.entries(ADDRESSES)) {
  test(`random scripts give the original's callbacks at its times: ${name}`, async () => {
    const everything = [];
    for (const seed of range(150)) {
      const expected = await inWorld((world) => play(world, Original, seed, address));
      const actual = await inWorld((world) => play(world, ConversationEventStream, seed, address));
      const at = expected.findIndex((line, index) => line !== actual[index]);
      const around = (trace) => (at < 0 ? trace : trace.slice(Math.max(0, at - 14), at + 4));
      assert.deepEqual({ seed, trace: around(actual) }, { seed, trace: around(expected) });
      everything.push(...expected);
    }
    for (const reached of ['onOpen', 'onMessage', 'onClose 1000', 'onError close', '-R3 E']) {
      assert.ok(
        everything.some((line) => line.includes(reached)),
        `no script reached ${reached}`,
      );
    }
  });
}
