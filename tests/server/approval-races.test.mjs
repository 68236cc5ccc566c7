// On this server, whatever starts a run also approves what is pending. So a message is sent at each
// moment around an approval, over a slow link, and the command must never run.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { itemsOf, lines, untilAnswered, untilApproval } from './rig/chat-checks.mjs';
import { startRig } from './rig/index.mjs';

const rig = await startRig();

const DELAY_MS = 400;
const OBJECTION = 'No, do not run that. #say Understood.';

// How long before the approval opens the message is typed. The steps are shorter than the delay,
// and the range covers the round trips that a send takes.
const LEADS_MS = [-600, -300, 0, 300, 600, 900, 1200, 1500, 1800, 2100, 2400, 2700, 3000];

async function slowChat(t, options) {
  const conversation = await rig.conversation({ approvals: true });
  const proxy = await rig.proxy(t);
  const chat = await rig.chat(t, conversation, { host: proxy.url, ...options });
  await chat.until(({ sockets }) => sockets[0].received > 0);
  return { conversation, chat, slowDown: () => proxy.delay({ up: DELAY_MS, down: DELAY_MS }) };
}

async function assertNothingRan(conversation, chat) {
  const seen = await untilAnswered(chat, 'Understood.');
  assert.deepEqual(conversation.files(), []);
  assert.deepEqual((await conversation.userTexts()).slice(1), [OBJECTION]);
  assert.ok(itemsOf(seen, 'user').every(({ delivery }) => delivery === 'delivered'));
  assert.equal(seen.pendingApproval, null);
  return seen;
}

const starters = {
  'this client': ({ chat }, script) => chat.call('sendUserMessage', script),
  'someone else': ({ conversation }, script) => conversation.post(script),
};

for (const [who, startRun] of Object.entries(starters)) {
  describe(`in a run started by ${who}, no tool runs for a message`, { concurrency: 5 }, () => {
    const moments = [...LEADS_MS.map((ms) => [`${ms} ms ahead`, ms]), ['at the prompt']];
    for (const [moment, leadMs] of moments) {
      test(`typed ${moment}`, async (t) => {
        const { conversation, chat, slowDown } = await slowChat(t);
        const gate = conversation.id;
        await startRun({ conversation, chat }, `#say Now. #wait ${gate} #run touch ran`);
        await chat.until((seen) => lines(seen).includes('assistant streaming: Now.'));
        slowDown();

        const typed = leadMs === undefined ? untilApproval(chat) : sleep(Math.max(0, -leadMs));
        await Promise.all([
          typed.then(() => chat.call('sendUserMessage', OBJECTION)),
          sleep(Math.max(0, leadMs ?? 0)).then(() => rig.model.release(gate)),
        ]);
        const seen = await assertNothingRan(conversation, chat);
        assert.ok(lines(seen).includes('tool rejected: touch ran'));
      });
    }
  });
}

describe('in a run that this client has not heard of, no tool runs', { concurrency: 5 }, () => {
  for (const streamMs of [0, 300, 600, 900, 1200, 1500, 1800, 2100, 2400, 2700]) {
    test(`when its approval opens after ${streamMs} ms`, async (t) => {
      const { conversation, chat, slowDown } = await slowChat(t);
      slowDown();
      await conversation.post(`#sleep ${streamMs} #run touch ran`);
      await chat.call('sendUserMessage', OBJECTION);
      await assertNothingRan(conversation, chat);
    });
  }
});

describe('a call that a second message provokes waits for approval', { concurrency: 5 }, () => {
  for (const gapMs of [0, 600, 1200, 1800, 2400, 3000, 3600]) {
    test(`when that message follows after ${gapMs} ms`, async (t) => {
      const { conversation, chat, slowDown } = await slowChat(t);
      slowDown();
      await Promise.all([
        chat.call('sendUserMessage', '#sleep 600 #say Hello.'),
        sleep(gapMs).then(() => chat.call('sendUserMessage', '#run touch ran #then #say Fine.')),
      ]);
      await chat.call('rejectTool', await untilApproval(chat));
      await untilAnswered(chat, 'Fine.');
      assert.deepEqual(conversation.files(), []);
    });
  }
});
