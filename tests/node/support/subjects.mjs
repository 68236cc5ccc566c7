import { agentMessage, status } from './agent-events.mjs';
import { AgentServer, EVENTS_URL, SESSION_URL } from './agent-server.mjs';
import { Chat } from './chat.mjs';
import { EnvelopeServer, message, runStarted } from './envelope-server.mjs';
import { startStream } from './stream.mjs';

const streamOn = (url) => async (world, reconnect) => {
  const server = new AgentServer(world);
  const seen = startStream(world, { url, reconnect: { enabled: true, ...reconnect } });
  await world.pass();
  return {
    server,
    beginRun: () => server.store(status('running')),
    say: (text) => server.store(agentMessage(text)),
    send: (text) =>
      seen.stream.send(JSON.stringify({ role: 'user', content: [{ type: 'text', text }] })),
    stop: () => seen.stream.stop(),
    heard: (text) => seen.frames.filter((frame) => frame.includes(`"${text}"`)).length,
    connected: () => seen.state.isConnected,
    notices: () => seen.calls.slice(3),
  };
};

const clientOn = (Server, events) => async (world, reconnect) => {
  const server = new Server(world);
  const chat = await Chat.ready(world, { reconnect });
  return {
    server,
    ...events(server),
    send: (text) => chat.client.sendUserMessage(text),
    stop: () => chat.client.disconnect(),
    heard: (text) => chat.ofType('assistant-message').filter((event) => event.text === text).length,
    connected: () => chat.snapshot.status === 'ready',
    notices: () =>
      chat.types
        .slice(1)
        .filter((type) => ['error', 'reconnecting', 'ready', 'gap'].includes(type)),
  };
};

/**
 * Each client on each protocol, connected and behind one interface. `notices()` is what the
 * application has been told about the link since it first opened.
 */
export const SUBJECTS = {
  'the stream on the events socket': streamOn(EVENTS_URL),
  'the stream on the session socket': streamOn(SESSION_URL),
  'AgentClient on the Agent Server': clientOn(AgentServer, (server) => ({
    beginRun: () => server.store(status('running')),
    say: (text) => server.store(agentMessage(text)),
  })),
  'AgentClient on the envelope': clientOn(EnvelopeServer, (server) => ({
    beginRun: () => server.emit(runStarted),
    say: (text) => server.emit(message(text)),
  })),
};
