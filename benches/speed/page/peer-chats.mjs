// The peers behind the same interface. Each is fed through its own hook for custom transports,
// which spares it the event-stream parsing and schema checks of its default HTTP transport.
import { AbstractAgent } from '@ag-ui/client';
import { Chat } from '@ai-sdk/react';
import { ReplaySubject } from 'rxjs';
import { agUi, aiSdk, envelope } from './protocols.mjs';
import { Watch } from './watch.mjs';

/** @typedef {import('./our-chat.mjs').OpenChat} OpenChat */

/**
 * @param {import('./protocols.mjs').Message[]} messages
 * @returns {import('ai').UIMessage[]}
 */
export function uiMessages(messages) {
  return messages.map(({ id, role, text }) => ({ id, role, parts: [{ type: 'text', text }] }));
}

/** @param {import('ai').UIMessage | undefined} message */
export function uiMessageText(message) {
  const part = message?.parts.at(-1);
  if (part?.type === 'text') return part.text;
  return part && 'output' in part ? String(part.output ?? '') : '';
}

/** @type {OpenChat} */
export async function aiSdkChat(earlier) {
  /** @type {ReadableStreamDefaultController<import('ai').UIMessageChunk>} */
  let chunks;
  const stream = new ReadableStream({ start: (controller) => void (chunks = controller) });
  const chat = new Chat({
    messages: uiMessages(earlier),
    transport: { sendMessages: async () => stream, reconnectToStream: async () => null },
  });
  const watch = new Watch();
  // The subscription that `useChat` makes.
  chat['~registerMessagesCallback'](watch.notify);
  // A reply needs a request, which takes the place of the last earlier message.
  chat.messages = chat.messages.slice(0, -1);
  const finished = chat.sendMessage({ text: 'Go on.' });

  const writer = aiSdk();
  /** @param {string} frame */
  const push = (frame) => chunks.enqueue(JSON.parse(frame));
  writer.opening.forEach(push);
  return {
    writer,
    push,
    watch,
    asynchronous: true,
    newest: () => uiMessageText(chat.lastMessage),
    length: () => chat.messages.length,
    close() {
      chunks.close();
      return finished;
    },
  };
}

/** @type {OpenChat} */
export async function agUiChat(earlier) {
  /** @type {ReplaySubject<import('@ag-ui/client').BaseEvent>} */
  const events = new ReplaySubject(2); // The agent subscribes only after the opening frames.
  class PushedAgent extends AbstractAgent {
    run() {
      return events;
    }
  }
  const initialMessages = earlier.map(({ id, role, text }) => ({ id, role, content: text }));
  const agent = new PushedAgent({ initialMessages });
  const watch = new Watch();
  agent.subscribe({ onMessagesChanged: watch.notify });
  const finished = agent.runAgent();

  const writer = agUi();
  /** @param {string} frame */
  const push = (frame) => events.next(JSON.parse(frame));
  writer.opening.forEach(push);
  await watch.until(() => agent.messages.length > earlier.length);
  return {
    writer,
    push,
    watch,
    asynchronous: true,
    newest: () => String(agent.messages.at(-1)?.content ?? ''),
    length: () => agent.messages.length,
    close: () => Promise.all([agent.detachActiveRun(), finished]),
  };
}

/** @type {OpenChat} The floor: envelope frames parsed and appended, with nothing published. */
export async function bareParse(earlier) {
  let newest = '';
  return {
    writer: envelope([]),
    push(frame) {
      const { event } = JSON.parse(frame);
      newest = event.result ?? newest + (event.text ?? '');
    },
    watch: new Watch(),
    asynchronous: false,
    newest: () => newest,
    length: () => earlier.length + 1,
    close() {},
  };
}
