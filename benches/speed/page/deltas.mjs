// The work of the delta rows: streaming a reply into one chat or many, with no network.
import { prose, WORDS } from '../../shared/turns.mjs';
import { check } from '../compare.mjs';
import { sleep, timeScript } from './clocks.mjs';
import { ourChat, PROTOCOLS } from './our-chat.mjs';
import { agUiChat, aiSdkChat, bareParse } from './peer-chats.mjs';
import { earlierMessages } from './protocols.mjs';

/**
 * @typedef {import('./our-chat.mjs').OpenChat} OpenChat
 * @typedef {import('./our-chat.mjs').ChatUnderTest} ChatUnderTest
 * @typedef {object} DeltaWork
 * @property {number} [earlier] Items before the reply.
 * @property {number} [replyBytes] The size that the reply has when the clock starts.
 * @property {string[]} [words]
 * @property {number} [deltas] For each client.
 * @property {number} [perTask] How many deltas arrive together.
 * @property {number} [pauseMs] Between two such groups.
 * @property {number} [clients]
 */

export const FLOOR = 'Floor: `JSON.parse` and append';
export const AI_SDK = 'AI SDK `Chat`';
export const AG_UI = '`@ag-ui/client`';

/** @type {Record<string, OpenChat>} */
export const CHATS = {
  [FLOOR]: bareParse,
  'Ours, envelope': ourChat(PROTOCOLS.envelope),
  'Ours, Agent Server': ourChat(PROTOCOLS.agentServer),
  [AI_SDK]: aiSdkChat,
  [AG_UI]: agUiChat,
};

/** A slow contestant stops early, and is charged for the deltas that it got through. */
const BUDGET_MS = 100;

/**
 * @param {OpenChat} open
 * @param {DeltaWork} work
 * @returns Microseconds a delta.
 */
export async function sampleDeltas(open, work) {
  const { earlier = 10, replyBytes = 50, words = WORDS.ascii, clients = 1 } = work;
  const { deltas = 10_000, perTask = 50, pauseMs } = work;
  const start = prose(replyBytes, words);
  const texts = Array.from({ length: deltas }, (_, index) => words[index % words.length]);
  const chats = await Promise.all(
    Array.from({ length: clients }, () => open(earlierMessages(earlier))),
  );
  for (const chat of chats) chat.push(chat.writer.delta(start));
  await published(chats, start.length);
  const frames = chats.map(({ writer }) => texts.map(writer.delta));

  let sent = 0;
  let length = start.length;
  const { total } = await timeScript(async (clock) => {
    while (sent < deltas && clock.total < BUDGET_MS) {
      const groups = frames.map((all) => all.slice(sent, sent + perTask));
      length += texts.slice(sent, (sent += perTask)).join('').length;
      await clock.task(() => {
        for (const [index, chat] of chats.entries()) groups[index].forEach(chat.push);
        return chats[0].asynchronous && published(chats, length);
      });
      if (pauseMs) await sleep(pauseMs);
    }
    await published(chats, length);
  });

  for (const chat of chats) {
    check('reply', chat.newest(), start + texts.slice(0, sent).join(''));
    check('number of items', chat.length(), earlier + 1);
    await chat.close();
  }
  return { time: (total * 1000) / (sent * clients) };
}

/**
 * @param {ChatUnderTest[]} chats
 * @param {number} length
 */
async function published(chats, length) {
  for (const chat of chats) await chat.watch.until(() => chat.newest().length >= length);
}
