import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { inspect } from 'node:util';
import { AgentClient, ConversationEventStream } from 'conversation-event-stream';
import { Chat } from './support/chat.mjs';
import { EnvelopeServer } from './support/envelope-server.mjs';
import { streamError } from './support/errors.mjs';
import { PLAIN_URL, refuseAndWait, startStream } from './support/stream.mjs';
import { KEY, scenario } from './support/world.mjs';

/** Each is an option path and a value that cannot work. */
const WRONG_FOR_BOTH = [
  ['url', 8000],
  ['sessionApiKey', 7],
  ['sessionApiKey', { key: KEY }],
  ['createWebSocket', 'ws'],
  ['reconnect', 'yes'],
  ['reconnect.enabled', 'false'],
  ['reconnect.maxAttempts', '3'],
  ['reconnect.maxAttempts', -1],
  ['reconnect.maxAttempts', NaN],
  ['reconnect.initialDelayMs', -1],
  ['reconnect.initialDelayMs', '1s'],
  ['reconnect.maxDelayMs', -0.5],
  ['reconnect.maxDelayMs', NaN],
];

const WRONG_FOR_STREAM = [
  ['handshakeTimeoutMs', -1],
  ['handshakeTimeoutMs', '10'],
  ['queryParams', `session_api_key=${KEY}`],
  ['resume', 'true'],
  ...['onOpen', 'onClose', 'onMessage', 'onEvent', 'onError', 'onStateChange'].map((name) => [
    name,
    {},
  ]),
];

const WRONG_FOR_CLIENT = [
  ['protocol', 'websocket'],
  ['protocol', 1],
  ['encodeCommand', {}],
  ['maxTranscriptItems', -1],
  ['maxTranscriptItems', '100'],
];

function optionsWith(path, value) {
  const [outer, inner] = path.split('.');
  return { url: PLAIN_URL, [outer]: inner ? { [inner]: value } : value };
}

const CLASSES = [
  [ConversationEventStream, WRONG_FOR_STREAM],
  [AgentClient, WRONG_FOR_CLIENT],
];

for (const [Client, wrong] of CLASSES) {
  describe(Client.name, () => {
    for (const [path, value] of [...WRONG_FOR_BOTH, ...wrong]) {
      test(`names ${path} when it is ${inspect(value)}`, () => {
        const named = streamError('invalid_option', new RegExp(path.split('.').at(-1)));
        assert.throws(() => new Client(optionsWith(path, value)), named);
      });
    }

    for (const options of [undefined, null, PLAIN_URL, 7]) {
      test(`refuses ${options} in place of its options`, () => {
        assert.throws(() => new Client(options), streamError('invalid_option'));
      });
    }
  });
}

scenario('a refused updateOptions() leaves the old options in force', (world) => {
  const seen = startStream(world);
  const update = () => seen.stream.updateOptions({ url: PLAIN_URL, resume: 1 });
  assert.throws(update, streamError('invalid_option', /resume/));
  world.socket.accept();
  world.socket.deliver('still heard');
  assert.deepEqual(seen.frames, ['still heard']);
});

for (const absent of [undefined, null]) {
  const allAbsent = (wrong) => Object.fromEntries(wrong.map(([name]) => [name, absent]));
  const shared = { sessionApiKey: absent, createWebSocket: absent, reconnect: absent };

  scenario(`${absent} is an option left out of a stream`, (world) => {
    const { stream } = startStream(world, { ...shared, ...allAbsent(WRONG_FOR_STREAM) });
    world.socket.accept();
    world.socket.deliver('{}');
    assert.deepEqual([stream.readyState, world.socket.sent], [1, []]);
    world.socket.end();
    world.assertReleased();
  });

  scenario(`${absent} is an option left out of reconnect`, async (world) => {
    world.withoutJitter();
    const limits = { maxAttempts: absent, initialDelayMs: absent, maxDelayMs: absent };
    startStream(world, { reconnect: { enabled: true, ...limits } });
    assert.deepEqual([await refuseAndWait(world), await refuseAndWait(world)], [1000, 2000]);
  });

  scenario(`${absent} is an option left out of an AgentClient`, async (world) => {
    new EnvelopeServer(world);
    const chat = await Chat.ready(world, {
      ...shared,
      ...allAbsent(WRONG_FOR_CLIENT),
      config: absent,
    });
    assert.equal(chat.snapshot.status, 'ready');
  });
}

scenario('unknown options are not even read', (world) => {
  const cyclic = {};
  cyclic.self = cyclic;
  const stream = new ConversationEventStream({
    url: PLAIN_URL,
    children: cyclic,
    reconnect: { enabled: true, strategy: Symbol('ours'), maxAttempts: Infinity },
    get secret() {
      throw new Error('not meant for the stream');
    },
  });
  world.atEnd(() => stream.stop());
  stream.start();
  assert.equal(world.liveSockets.length, 1);
});

scenario('options may be frozen or inherited, and callbacks get them as `this`', (world) => {
  const receivers = [];
  class Options {
    url = PLAIN_URL;
    onOpen() {
      receivers.push(this);
    }
  }
  const options = Object.freeze(new Options());
  const stream = new ConversationEventStream(options);
  world.atEnd(() => stream.stop());
  stream.start();
  world.socket.accept();
  assert.deepEqual(receivers, [options]);
});
