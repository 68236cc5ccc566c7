// Short views of what an AgentClient has shown, and the checks that many tests end with.
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';

/** The transcript, one line an item. */
export function lines({ transcript }) {
  return transcript.map((item) => {
    if (item.kind === 'user') return `user ${item.delivery}`;
    if (item.kind === 'tool') return `tool ${item.state}: ${item.args?.command ?? item.toolName}`;
    return `${item.kind}${item.streaming ? ' streaming' : ''}: ${item.text}`;
  });
}

export const eventsOf = ({ events }, wanted) => events.filter(({ type }) => type === wanted);

export const itemsOf = ({ transcript }, wanted) => transcript.filter(({ kind }) => kind === wanted);

/** The starts and ends of runs, in the order that events() gave them. */
export function runMarks({ events }) {
  return events.flatMap(({ type, status }) => {
    if (type === 'run-started') return 'started';
    return type === 'run-finished' ? status : [];
  });
}

/** Waits until the agent has said `text` and its run is over. */
export function untilAnswered(chat, text) {
  return chat.until(
    (seen) => lines(seen).includes(`assistant: ${text}`) && seen.runStatus === 'completed',
  );
}

/** Waits for an approval other than `answered`, and returns its call's id. */
export async function untilApproval(chat, answered) {
  const seen = await chat.until(({ pendingApproval }) => {
    return pendingApproval && pendingApproval.toolCallId !== answered;
  });
  return seen.pendingApproval.toolCallId;
}

/** Checks that a new client, which has only the server's log, shows what the live one shows. */
export async function assertEqualsReplay(t, rig, conversation, chat) {
  const fresh = await rig.chat(t, conversation);
  // A message keeps the id that it got when it was typed, which no other client knows.
  const comparable = ({ transcript, runStatus, pendingApproval }) => ({
    transcript: transcript.map((item) => (item.kind === 'user' ? { ...item, id: '' } : item)),
    runStatus,
    pendingCall: pendingApproval?.toolCallId,
  });
  let live, replayed;
  // The last events of a run may still be on their way to either client.
  await chat
    .until(async (seen) => {
      [live, replayed] = [comparable(seen), comparable(await fresh.read())];
      return isDeepStrictEqual(live, replayed);
    }, 10_000)
    .catch(() => {}); // The assertion says more than the timeout.
  assert.ok(live.transcript.length > 0);
  assert.deepEqual(live, replayed);
}
