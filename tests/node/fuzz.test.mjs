import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  StreamError,
  buildConversationEventStreamUrl,
  buildConversationSessionUrl,
} from 'conversation-event-stream';
import { AgentServer, EVENTS_URL, SESSION_URL } from './support/agent-server.mjs';
import { Chat } from './support/chat.mjs';
import { generateConversation } from './support/conversations.mjs';
import { EnvelopeServer } from './support/envelope-server.mjs';
import { assertStreamError } from './support/errors.mjs';
import { range, seeded } from './support/random.mjs';
import { recordedFrames, recordingNames } from './support/recordings.mjs';
import { startStream } from './support/stream.mjs';
import { KEY, forEachCase } from './support/world.mjs';

const ODD_VALUES = [
  undefined,
  null,
  true,
  0,
  -1,
  0.5,
  2 ** 31,
  2 ** 32,
  2 ** 53,
  -1e308,
  '',
  'x',
  '\ud800',
  '語'.repeat(30),
  KEY,
  [],
  [null],
  [[]],
  {},
  { type: 'text' },
  { length: 1e9 },
  { toString: 1 },
];

/** A copy of `value` with one part, at any depth, replaced by something odd. */
function mutate(random, value) {
  const keys = value !== null && typeof value === 'object' ? Object.keys(value) : [];
  if (keys.length === 0 || random.chance(0.1)) return random.pick(ODD_VALUES);
  const key = random.pick(keys);
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, {
    [key]: mutate(random, value[key]),
  });
}

/** Damages, repeats and drops frames, with commands, cuts and time in between. */
async function bombard(world, random, frames, act) {
  for (const frame of frames) {
    let text = JSON.stringify(random.chance(0.3) ? mutate(random, frame) : frame) ?? '';
    if (random.chance(0.02)) text = text.slice(0, random.below(text.length));
    world.server.broadcast(...Array(random.pick([0, 1, 1, 1, 1, 1, 2])).fill(text));
    if (random.chance(0.02)) world.server.cut();
    if (random.chance(0.1)) act?.();
    await world.pass(random.pick([0, 0, 0, 20, 1500]));
  }
}

const recordings = recordingNames.map(recordedFrames);

function envelopeFrames(seed) {
  const events = generateConversation(seed).filter((step) => !Array.isArray(step));
  return events.flatMap((event, index) => [
    { type: 'event', seq: index + 1, event },
    ...(index % 7 === 6
      ? [
          { type: 'ready', protocolVersion: 1, features: ['resume'], throughSeq: index },
          { type: 'ack', id: 'x' },
          { type: 'error', id: 'x', message: 'no' },
        ]
      : []),
  ]);
}

const PROTOCOLS = {
  envelope: [EnvelopeServer, envelopeFrames],
  'Agent Server': [
    AgentServer,
    (seed) => [
      { type: 'sync', from_seq: -1, through_seq: 2 },
      ...recordings[seed % recordings.length],
    ],
  ],
};

for (const [name, [Server, framesOf]] of Object.entries(PROTOCOLS)) {
  test(`damaged ${name} frames cause only StreamErrors, and a well-formed snapshot`, () =>
    forEachCase('seed', range(120), async (world, seed) => {
      const random = seeded(seed);
      new Server(world);
      const chat = await Chat.ready(world, {
        sessionApiKey: KEY,
        maxTranscriptItems: random.pick([2, undefined]),
      });
      const { client } = chat;
      const commands = [
        () => client.sendUserMessage('hello'),
        () => client.approveTool(chat.snapshot.pendingApproval?.toolCallId ?? 'none'),
        () => client.rejectTool(chat.snapshot.pendingApproval?.toolCallId ?? 'none'),
        () => client.abort(),
      ];
      await bombard(world, random, framesOf(seed), () => random.pick(commands)());

      for (const { error } of chat.ofType('error')) assertStreamError(error, error.code);
      const { transcript, tools } = chat.snapshot;
      assert.ok(Array.isArray(tools));
      assert.equal(new Set(transcript.map(({ id }) => id)).size, transcript.length);
      for (const item of transcript) {
        assert.equal(typeof (item.kind === 'tool' ? item.toolCallId : item.text), 'string');
      }
    }));
}

for (const [url, unwrap] of [
  [SESSION_URL, (frame) => frame],
  [EVENTS_URL, (frame) => frame.event ?? frame],
]) {
  test(`damaged frames leave a resuming stream alive, with a valid cursor: ${url}`, () =>
    forEachCase('seed', range(60), async (world, seed) => {
      new AgentServer(world);
      const seen = startStream(world, { url, sessionApiKey: KEY, onEvent() {} });
      await bombard(world, seeded(seed), recordings[seed % recordings.length].map(unwrap));
      seen.stream.reconnect();
      await world.until(() => seen.state.isConnected);
      for (const { query } of world.sockets) {
        assert.match(query.after_seq ?? '-1', /^(-1|\d+)$/);
        assert.ok(
          !Number.isNaN(Date.parse(query.after_timestamp ?? '2030')),
          query.after_timestamp,
        );
      }
    }));
}

test('the URL builders give a socket URL with no credentials, or a StreamError', () => {
  const PIECES = [
    'http',
    'WSS',
    '://',
    ':',
    '/',
    '//',
    '\\',
    '.',
    '..',
    '@',
    '?',
    '#',
    '%',
    '%2e',
    '[',
    ']',
    '::1',
    'localhost',
    'a.test',
    '80',
    '99999',
    ' ',
    '\t',
    '\0',
    'é',
    '\ud800',
    '🙂',
    '/sockets/events/',
    'session_api_key=',
  ];
  const random = seeded(1);
  const typed = (most) =>
    range(random.below(most))
      .map(() => random.pick(PIECES))
      .join('');
  let built = 0;
  for (const round of range(8000)) {
    const input = [random.pick(['', 'https://', 'ws://a.test']) + typed(6), typed(4)];
    const build = round % 2 ? buildConversationEventStreamUrl : buildConversationSessionUrl;
    let result;
    try {
      result = build(...input);
    } catch (error) {
      assert.ok(error instanceof StreamError, `${JSON.stringify(input)}: ${error}`);
      continue;
    }
    const { protocol, username, password, search, hash, pathname } = new URL(result);
    const shape = `${protocol}${username}${password}${search}${hash} ${pathname}`;
    assert.match(shape, /^wss?: \S*\/sockets\/(events|session)\/[^/]+$/, JSON.stringify(input));
    built += 1;
  }
  assert.ok(built > 800, `only ${built} inputs were valid`);
});
