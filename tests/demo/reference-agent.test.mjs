import assert from 'node:assert/strict';
import { test } from 'node:test';
import { join, serverFor } from './wire.mjs';

const finished = (status) => ({ type: 'run-finished', status });
const ofType = (peer, wanted) => peer.events().filter(({ type }) => type === wanted);

async function ask(t, message, options) {
  const peer = await join(await serverFor(t, options));
  peer.say(message);
  return peer;
}

test('the deltas of a reply add up to its final message', async (t) => {
  const peer = await ask(t, 'explain');
  await peer.event(finished('completed'));
  const deltas = ofType(peer, 'assistant-delta').map(({ text }) => text);
  assert.ok(deltas.length > 100 && ofType(peer, 'reasoning-delta').length > 1);
  assert.equal(deltas.join(''), ofType(peer, 'assistant-message')[0].text);
});

test('a tool waits for the approval that names it, and takes one answer', async (t) => {
  const peer = await ask(t, 'delete');
  const { toolCallId } = await peer.event({ type: 'approval-required' });
  peer.send({ type: 'approve-tool', id: 'other call', toolCallId: 'another' });
  peer.send({ type: 'submit-elicitation', id: 'other kind', elicitationId: toolCallId });
  await peer.frame({ code: 'not_pending', id: 'other call' });
  await peer.frame({ code: 'not_pending', id: 'other kind' });
  assert.deepEqual(peer.events().at(-1), finished('awaiting-input'));

  peer.send({ type: 'approve-tool', id: 'first', toolCallId });
  peer.send({ type: 'reject-tool', id: 'late', toolCallId });
  await peer.frame({ code: 'not_pending', id: 'late' });
  await peer.event({ type: 'input-resolved', toolCallId, approved: true });
  await peer.event({ type: 'tool-result', toolCallId, ok: true });
});

for (const [name, command] of [
  ['an abort', { type: 'abort' }],
  ['a new message', { type: 'user-message', content: [{ type: 'text', text: 'echo no' }] }],
]) {
  test(`${name} at an approval ends the run without the tool`, async (t) => {
    const peer = await ask(t, 'delete');
    await peer.event(finished('awaiting-input'));
    peer.send({ ...command, id: 'instead' });
    await peer.event(finished('aborted'));
    assert.deepEqual(
      ofType(peer, 'tool-result').map(({ ok }) => ok),
      [false],
    );
  });
}

test('an abort stops a stream, and a message that waited is answered next', async (t) => {
  const peer = await ask(t, 'explain', { pace: 50 });
  await peer.event({ type: 'reasoning-delta' });
  peer.say('echo next');
  peer.send({ type: 'abort', id: 'stop' });
  await peer.event(finished('completed'));
  assert.deepEqual(ofType(peer, 'run-finished'), [finished('aborted'), finished('completed')]);
  assert.deepEqual(
    ofType(peer, 'assistant-message').map(({ text }) => text),
    ['next'],
  );
});
