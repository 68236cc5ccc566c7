import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { agentMessage, draftDelta, draftStarted, status } from './support/agent-events.mjs';
import { AgentServer } from './support/agent-server.mjs';
import { Chat } from './support/chat.mjs';
import { scenario } from './support/world.mjs';

describe('drafts', () => {
  const start = draftStarted('d', 0);
  const CASES = {
    'a repeated delta counts once': [
      [start, draftDelta('d', 0, 'a'), draftDelta('d', 0, 'a'), draftDelta('d', 1, 'b')],
      ['assistant[streaming] ab'],
    ],
    'a higher attempt voids the draft even with no start': [
      [start, draftDelta('d', 0, 'old'), draftDelta('d', 0, 'new', 2)],
      ['assistant[streaming] new'],
    ],
    'a delta of an earlier attempt is dropped': [
      [draftStarted('d', 0, 2), draftDelta('d', 0, 'new', 2), draftDelta('d', 1, 'old')],
      ['assistant[streaming] new'],
    ],
    'an aborted draft goes away': [
      [
        start,
        draftDelta('d', 0, 'a'),
        { type: 'item_aborted', item_id: 'd', attempt: 1, reason: 'cancelled' },
      ],
      [],
    ],
    'a draft joined in mid-text is marked, and shows no fragment': [
      [draftDelta('d', 7, 'end')],
      ['assistant[streaming,incomplete] '],
    ],
  };
  for (const [name, [frames, rows]] of Object.entries(CASES)) {
    scenario(name, async (world) => {
      const server = new AgentServer(world);
      server.store(status('running'));
      const chat = await Chat.ready(world);
      server.broadcast(...frames);
      await world.pass(20);
      assert.deepEqual(chat.rows, rows);
    });
  }

  scenario('a delta that trails its stored message starts no second item', async (world) => {
    const server = new AgentServer(world);
    const chat = await Chat.ready(world);
    server.store(status('running'));
    server.broadcast(start, draftDelta('d', 0, 'a'));
    server.store(agentMessage('ab', 'd'));
    server.broadcast(draftDelta('d', 1, 'b'));
    await world.pass(20);
    assert.deepEqual(chat.rows, ['assistant ab']);
  });
});
