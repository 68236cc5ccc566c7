// Runs in the browser: uses the package as an application would, and records what it is told.
import * as lib from 'conversation-event-stream';

const LONG_TEXT = 300;
const BULKY_FIELDS = new Set(['agent', 'stats', 'usage_to_metrics']);

/** JSON for the test process, with errors made readable and large payloads left behind. */
function describe(value) {
  return JSON.stringify(value, (key, field) => {
    if (BULKY_FIELDS.has(key)) return undefined;
    if (field instanceof Error)
      return { code: field.code, count: field.count, message: field.message };
    const isLong = typeof field === 'string' && field.length > LONG_TEXT;
    return isLong ? `(${field.length} characters)` : field;
  });
}

/** A `createWebSocket` that notes in `sockets` what crosses each one. */
function recordingInto(sockets) {
  return (url) => {
    const socket = new WebSocket(url);
    const record = { url, received: 0, sent: [] };
    sockets.push(record);
    socket.addEventListener('message', () => (record.received += 1));
    socket.addEventListener('close', ({ code }) => (record.closeCode = code));
    socket.send = (frame) => {
      record.sent.push(frame);
      WebSocket.prototype.send.call(socket, frame);
    };
    return socket;
  };
}

/** `answers` maps the type of an event to the commands that the loop gives, one for each. */
function startChat({ host, id, answers = {}, ...options }) {
  const seen = { events: [], statuses: [], sockets: [] };
  const client = new lib.AgentClient({
    url: lib.buildConversationEventStreamUrl(host, id),
    createWebSocket: recordingInto(seen.sockets),
    ...options,
  });
  client.subscribe(({ status }) => status === seen.statuses.at(-1) || seen.statuses.push(status));
  client.connect();
  (async () => {
    for await (const event of client.events()) {
      seen.events.push(event);
      const [method, argument = event.toolCallId] = answers[event.type]?.shift() ?? [];
      if (method) client[method](argument);
    }
  })().catch((error) => (seen.loopError = error));
  return { client, read: () => ({ ...client.getSnapshot(), ...seen }) };
}

function startStream({ host, id, socket, ...options }) {
  const seen = { frames: [], errors: [], opens: 0, closeCodes: [], sockets: [] };
  const buildUrl =
    socket === 'session' ? lib.buildConversationSessionUrl : lib.buildConversationEventStreamUrl;
  const client = new lib.ConversationEventStream({
    url: buildUrl(host, id),
    createWebSocket: recordingInto(seen.sockets),
    onMessage: ({ data }) => seen.frames.push(JSON.parse(data)),
    onOpen: () => (seen.opens += 1),
    onClose: ({ code }) => seen.closeCodes.push(code),
    onStateChange(state) {
      seen.state = state;
      if (state.error && state.error !== seen.errors.at(-1)) seen.errors.push(state.error);
    },
    ...options,
  });
  client.start();
  return { client, read: () => seen };
}

function startCallbacks({ host, id, sessionApiKey }) {
  const seen = { events: [], errors: [], sockets: [] };
  const client = new lib.WebSocketCallbackClient({
    host,
    conversationId: id,
    apiKey: sessionApiKey,
    callback: (event) => seen.events.push(event),
    onError: (error) => seen.errors.push(error),
    createWebSocket: recordingInto(seen.sockets),
  });
  client.start();
  return { client, read: () => seen };
}

function startRest({ host, sessionApiKey }) {
  return { client: new lib.ConversationClient({ host, apiKey: sessionApiKey }), read: () => ({}) };
}

const starters = {
  chat: startChat,
  stream: startStream,
  callbacks: startCallbacks,
  rest: startRest,
};
let running;

globalThis.app = {
  start: (kind, options) => void (running = starters[kind](options)),
  read: () => describe(running.read()),
  async call(method, args) {
    try {
      return describe({ value: await running.client[method](...args) });
    } catch (error) {
      return describe({ error });
    }
  },
};
