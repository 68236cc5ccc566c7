// AgentClient behind the interface that the chat rows drive.
import { AgentClient } from 'conversation-event-stream';
import { nextTask } from './clocks.mjs';
import { fakeSocket } from './fake-socket.mjs';
import { socketUrl } from './host.mjs';
import { agentServer, envelope } from './protocols.mjs';
import { Watch } from './watch.mjs';

/**
 * @typedef {import('./protocols.mjs').Message} Message
 * @typedef {object} ChatUnderTest JSON text goes in, and a subscriber sees a message list.
 * @property {import('./protocols.mjs').Writer} writer
 * @property {(frame: string) => void} push
 * @property {boolean} asynchronous Whether `push` leaves its work to microtasks.
 * @property {Watch} watch Notified whenever the subscriber is called.
 * @property {() => string} newest The text or tool output that ends the list, as last published.
 * @property {() => number} length
 * @property {() => unknown} close
 * @typedef {(earlier: Message[]) => Promise<ChatUnderTest>} OpenChat
 */

export const PROTOCOLS = {
  envelope: { write: envelope, url: (/** @type {string} */ id) => socketUrl(`/envelope/${id}`) },
  agentServer: {
    write: agentServer,
    url: (/** @type {string} */ id) => socketUrl(`/sockets/session/${id}`),
  },
};

/** @typedef {(typeof PROTOCOLS)['envelope']} OurProtocol */

/** @param {import('conversation-event-stream').TranscriptItem | undefined} item */
export function textOf(item) {
  if (item?.kind !== 'tool') return item?.text ?? '';
  const result = /** @type {string | { content: { text: string }[] } | undefined} */ (item.result);
  return typeof result === 'object' ? result.content[0].text : (result ?? '');
}

/**
 * A client with a subscriber, which has asked to connect.
 * @param {ConstructorParameters<typeof AgentClient>[0]} options
 */
export function subscribedClient(options) {
  const client = new AgentClient({ sessionApiKey: 'key', ...options });
  const watch = new Watch();
  const view = { client, watch, snapshot: client.getSnapshot(), connected: client.connect() };
  const unsubscribe = client.subscribe((snapshot) => {
    view.snapshot = snapshot;
    watch.notify();
  });
  return Object.assign(view, {
    close() {
      unsubscribe();
      client.disconnect();
    },
  });
}

/**
 * The same on a fake socket, open and waiting for its first frame.
 * @param {OurProtocol} protocol
 */
export async function clientWithoutNetwork({ url }) {
  const { createWebSocket, open, push } = fakeSocket();
  const view = subscribedClient({ url: url(crypto.randomUUID()), createWebSocket });
  await nextTask();
  open();
  return Object.assign(view, { push });
}

/**
 * @param {OurProtocol} protocol
 * @param {{ iterate?: boolean }} [options] `iterate` reads the text from an `events()` loop.
 * @returns {OpenChat}
 */
export function ourChat(protocol, { iterate = false } = {}) {
  return async (earlier) => {
    const writer = protocol.write(earlier);
    const view = await clientWithoutNetwork(protocol);
    const { push, watch, close } = view;
    writer.opening.forEach(push);
    await view.connected;

    let iterated = '';
    async function readEvents() {
      for await (const event of view.client.events()) {
        if (event.type === 'assistant-delta') iterated += event.text;
        watch.notify();
      }
    }
    if (iterate) void readEvents();

    return {
      writer,
      push,
      watch,
      close,
      asynchronous: iterate,
      newest: iterate ? () => iterated : () => textOf(view.snapshot.transcript.at(-1)),
      length: () => view.client.getSnapshot().transcript.length,
    };
  };
}
