// Each contestant as an application would set it up: default options, with reconnect on.
import { AgentClient, ConversationEventStream } from 'conversation-event-stream';
import { WebSocket as PartySocket } from 'partysocket';
import { OriginalStream } from '../../shared/original.mjs';

/**
 * @typedef {object} Observer
 * @property {(key: string) => void} heard The application was given a stored event.
 * @property {(connected: boolean) => void} link What the application is told about the link.
 * @typedef {object} Warnings What the application knows may not have arrived.
 * @property {string[]} texts
 * @property {number} unnamed
 * @typedef {{ send(text: string): void, warnings(): Warnings }} Client
 * @typedef {(url: string, key: string, observer: Observer) => Client} Starter
 */

/** @param {string} text */
const messageFrame = (text) => JSON.stringify({ role: 'user', content: [{ type: 'text', text }] });

/** @param {Observer} observer */
function frameReader({ heard }) {
  return (/** @type {MessageEvent} */ { data }) => {
    const frame = JSON.parse(data);
    const { id } = frame.event ?? frame;
    if (id) heard(id);
  };
}

/**
 * @param {typeof OriginalStream | typeof ConversationEventStream} Stream
 * @param {Record<string, string>} [queryParams]
 * @returns {Starter}
 */
function streamOf(Stream, queryParams) {
  return (url, sessionApiKey, observer) => {
    /** @type {Warnings} */
    const warnings = { texts: [], unnamed: 0 };
    const errors = new Set();
    /** @param {{ isConnected: boolean, error: (Error & { count?: number }) | null }} state */
    function onStateChange({ isConnected, error }) {
      observer.link(isConnected);
      if (!errors.has(error)) warnings.unnamed += error?.count ?? 0;
      errors.add(error);
    }
    const stream = new Stream({
      url,
      sessionApiKey,
      queryParams,
      reconnect: { enabled: true },
      onMessage: frameReader(observer),
      onStateChange,
      onClose: () => observer.link(false),
      onError: () => observer.link(false),
      onOpen: () => observer.link(true),
    });
    stream.start();
    return {
      send(text) {
        try {
          stream.send(messageFrame(text));
        } catch {
          warnings.texts.push(text);
        }
      },
      warnings: () => warnings,
    };
  };
}

/** @type {Starter} */
function agent(url, sessionApiKey, { heard, link }) {
  const client = new AgentClient({ url, sessionApiKey });
  void client.connect();
  async function readEvents() {
    for await (const event of client.events()) {
      if (event.type === 'assistant-message') heard(event.text);
      if (event.type === 'tool-call') heard(`call ${event.toolCallId}`);
      if (event.type === 'tool-result') heard(`result ${event.toolCallId}`);
      if (event.type === 'ready') link(true);
      if (event.type === 'reconnecting') link(false);
    }
  }
  void readEvents();
  client.subscribe(({ status }) => link(status === 'ready'));
  return {
    send: (text) => void client.sendUserMessage(text),
    warnings: () => ({
      texts: client.getSnapshot().transcript.flatMap((item) => {
        const marked = item.kind === 'user' && ['unconfirmed', 'failed'].includes(item.delivery);
        return marked ? [item.text] : [];
      }),
      unnamed: 0,
    }),
  };
}

/** @type {Starter} */
function partysocket(url, key, observer) {
  const socket = new PartySocket(url);
  socket.onopen = () => {
    socket.send(JSON.stringify({ type: 'auth', session_api_key: key }));
    observer.link(true);
  };
  socket.onclose = () => observer.link(false);
  socket.onmessage = frameReader(observer);
  return {
    send: (text) => void socket.send(messageFrame(text)),
    warnings: () => ({ texts: [], unnamed: 0 }),
  };
}

export const CLIENTS = {
  stream: streamOf(ConversationEventStream),
  agent,
  original: streamOf(OriginalStream),
  originalReplaying: streamOf(OriginalStream, { resend_mode: 'all' }),
  partysocket,
};
