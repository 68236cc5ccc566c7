import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { Chat } from './support/chat.mjs';
import {
  ALL_FEATURES,
  EnvelopeServer,
  approval,
  delta,
  elicitation,
  message,
  note,
  runFinished,
  runStarted,
  toolCall,
  toolResult,
} from './support/envelope-server.mjs';
import { range } from './support/random.mjs';
import { scenario } from './support/world.mjs';

const resolved = (fields) => ({ type: 'input-resolved', ...fields });
const waiting = runFinished('awaiting-input');

/** Events in; transcript, run status and open inputs out. */
const CASES = {
  'deltas grow one draft': {
    events: [runStarted, delta('Hel'), delta(''), delta('lo')],
    rows: ['assistant[streaming] Hello'],
    runStatus: 'running',
  },
  'the message replaces the draft': {
    events: [runStarted, delta('Helo'), message('Hello'), runFinished()],
    rows: ['assistant Hello'],
    runStatus: 'completed',
  },
  'a delta needs no start, and a message no delta': {
    events: [delta('a'), message('a'), message('b')],
    rows: ['assistant a', 'assistant b'],
  },
  'drafts with ids may interleave': {
    events: [delta('a', 'm1'), delta('x', 'm2'), delta('b', 'm1'), message('xy', 'm2')],
    rows: ['assistant[streaming] ab', 'assistant xy'],
  },
  'a status in mid-text does not split the draft': {
    events: [delta('a'), note('starting preview'), delta('b'), message('ab')],
    rows: ['assistant ab', 'status starting preview'],
  },
  'the end of a run ends its draft': {
    events: [runStarted, delta('cut sh'), runFinished('aborted'), runStarted, delta('next')],
    rows: ['assistant cut sh', 'assistant[streaming] next'],
    runStatus: 'running',
  },
  'a failed run shows its error': {
    events: [runStarted, { ...runFinished('error'), error: 'out of tokens' }],
    rows: ['error out of tokens'],
    runStatus: 'error',
  },
  'results find their calls in any order': {
    events: [toolCall('a'), toolCall('b'), toolCall('c'), toolResult('b', false), toolResult('a')],
    rows: ['tool[done,ok] edit', 'tool[done,failed] edit', 'tool[running] edit'],
  },
  'an approval may follow its call': {
    events: [runStarted, toolCall('a'), approval('a'), waiting],
    rows: ['tool[awaiting-approval] edit'],
    runStatus: 'awaiting-input',
    open: ['a'],
  },
  'an approval may precede its call': {
    events: [approval('a'), toolCall('a')],
    rows: ['tool[awaiting-approval] edit'],
    open: ['a'],
  },
  'a repeated approval is one approval': {
    events: [approval('a'), approval('a'), resolved({ toolCallId: 'a', approved: true })],
    rows: ['tool[running] edit'],
  },
  'the oldest open approval is the pending one': {
    events: [
      approval('a'),
      approval('b'),
      approval('c'),
      resolved({ toolCallId: 'a', approved: false }),
    ],
    rows: ['tool[rejected] edit', 'tool[awaiting-approval] edit', 'tool[awaiting-approval] edit'],
    open: ['b'],
  },
  'a result closes its approval': {
    events: [approval('a'), toolResult('a')],
    rows: ['tool[done,ok] edit'],
  },
  'a call id that a later run uses again is another call': {
    events: [runStarted, toolCall('a'), toolResult('a'), runFinished(), runStarted, approval('a')],
    rows: ['tool[done,ok] edit', 'tool[awaiting-approval] edit'],
    open: ['a'],
  },
  'an elicitation stays open while the run awaits input': {
    events: [runStarted, elicitation('q'), waiting],
    rows: [],
    runStatus: 'awaiting-input',
    open: ['q'],
  },
  'an answer from elsewhere closes an elicitation': {
    events: [elicitation('q'), elicitation('r'), resolved({ elicitationId: 'q' })],
    rows: [],
    open: ['r'],
  },
  'an approval and an elicitation may have the same id': {
    events: [approval('1'), elicitation('1')],
    rows: ['tool[awaiting-approval] edit'],
    open: ['1', '1'],
  },
  'an answer to nothing changes nothing': {
    events: [approval('a'), resolved({ toolCallId: 'z' }), resolved({ elicitationId: 'a' })],
    rows: ['tool[awaiting-approval] edit'],
    open: ['a'],
  },
  "another tab's message shows": {
    events: [{ type: 'user-message', id: 'theirs', content: [{ type: 'text', text: 'hi' }] }],
    rows: ['user[delivered] hi'],
  },
  'ids that are names in Object.prototype are ordinary': {
    events: [toolCall('__proto__'), toolCall('constructor'), toolResult('__proto__')],
    rows: ['tool[done,ok] edit', 'tool[running] edit'],
  },
};

async function chatAfter(world, events, features, options) {
  const server = new EnvelopeServer(world, features);
  const chat = await Chat.ready(world, options);
  server.emit(...events);
  await world.pass(20);
  return chat;
}

for (const features of [[], ALL_FEATURES]) {
  describe(`with the extensions [${features}]`, () => {
    for (const [name, { events, rows, runStatus, open = [] }] of Object.entries(CASES)) {
      scenario(name, async (world) => {
        const chat = await chatAfter(world, events, features);
        const { pendingApproval, pendingElicitation } = chat.snapshot;
        assert.deepEqual(chat.rows, rows);
        assert.deepEqual(
          [pendingApproval?.toolCallId, pendingElicitation?.elicitationId].filter(Boolean),
          open,
        );
        if (runStatus) assert.equal(chat.snapshot.runStatus, runStatus);
        assert.deepEqual(chat.events.slice(1), JSON.parse(JSON.stringify(events)));
      });
    }
  });
}

for (const status of ['completed', 'aborted', 'error']) {
  scenario(`a run that ends as ${status} leaves nothing open`, async (world) => {
    const events = [runStarted, approval('a'), elicitation('q'), runFinished(status)];
    const { snapshot } = await chatAfter(world, events);
    assert.deepEqual([snapshot.pendingApproval, snapshot.pendingElicitation], [null, null]);
    assert.equal(snapshot.runStatus, status);
    assert.notEqual(snapshot.transcript[0].state, 'awaiting-approval');
  });
}

scenario('items and open inputs carry the fields of their events', async (world) => {
  const events = [
    toolCall('a'),
    toolResult('a'),
    { ...approval('b'), risk: 'high' },
    elicitation('q'),
  ];
  const { snapshot } = await chatAfter(world, events);
  const { id, ...item } = snapshot.transcript[0];
  assert.notEqual(id, snapshot.transcript[1].id);
  assert.deepEqual(item, {
    kind: 'tool',
    toolCallId: 'a',
    toolName: 'edit',
    args: { file: 'a' },
    state: 'done',
    ok: true,
    result: { changed: 1 },
  });
  assert.deepEqual([snapshot.pendingApproval, snapshot.pendingElicitation], events.slice(2));
});

scenario('a result with no call disturbs no other item', async (world) => {
  const chat = await chatAfter(world, [toolCall('a'), toolResult('z', false), message('on')]);
  assert.deepEqual([chat.rows[0], chat.rows.at(-1)], ['tool[running] edit', 'assistant on']);
  assert.deepEqual(chat.ofType('tool-result'), [toolResult('z', false)]);
});

scenario('unknown types and fields pass through whole', async (world) => {
  const events = [
    { type: 'preview-ready', url: 'x', deep: { list: [1, { a: null }] }, text: 7, status: [] },
    { type: 'assistant-delta', text: 'a', tokens: 3 },
    JSON.parse('{"type":"run-started","__proto__":{"polluted":true}}'),
    runFinished('a-status-of-the-future'),
  ];
  const chat = await chatAfter(world, events);
  assert.deepEqual(chat.events.slice(1), events);
  assert.notEqual(chat.snapshot.runStatus, 'running');
});

scenario(
  'maxTranscriptItems keeps the newest, and open approvals stay answerable',
  async (world) => {
    const events = [toolCall('old'), approval('a'), ...range(50).map((n) => note(`n${n}`))];
    const chat = await chatAfter(world, events, ALL_FEATURES, { maxTranscriptItems: 3 });
    assert.deepEqual(chat.rows, ['status n47', 'status n48', 'status n49']);
    chat.client.approveTool('a');
    await world.pass(20);
    assert.equal(world.server.commands[0].toolCallId, 'a');
    assert.deepEqual(chat.rows, ['status n47', 'status n48', 'status n49']);
  },
);
