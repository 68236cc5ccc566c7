// The mock Agent Server and the reference server behind one interface.
import { startReferenceServer } from '../../www/server/index.mjs';
import { envelopeEvents } from '../shared/turns.mjs';
import { startMockAgentServer } from './mock/index.mjs';

/**
 * @typedef {import('../shared/turns.mjs').Turn} Turn
 * @typedef {object} Backend The server's side of one new conversation.
 * @property {number} port
 * @property {string} path
 * @property {(turn: Turn) => void} storeTurn
 * @property {() => void} startReply
 * @property {(turn: Turn) => () => void} startTool Returns what ends the tool.
 * @property {(callback: () => void) => void} duringEachReplay
 * @property {() => Record<string, unknown>[]} events All that is stored.
 * @property {() => string[]} received The texts of the messages that a client got through.
 * @property {() => unknown} close
 */

export const KEY = 'bench-key';

/**
 * Every conversation gets a server of its own. Node accepts one connection a turn of its event
 * loop, so on a shared port the clients would queue behind each other.
 */
export const BACKENDS = {
  events: () => agentServer('events'),
  session: () => agentServer('session'),
  envelope,
};

/**
 * @param {string} socket
 * @returns {Promise<Backend>}
 */
async function agentServer(socket) {
  const { port, conversation, close } = await startMockAgentServer(KEY);
  return {
    port,
    path: `/sockets/${socket}/${conversation.log.conversationId}`,
    storeTurn: (turn) => conversation.storeTurn(turn),
    startReply: () => conversation.startReply(),
    startTool: (turn) => conversation.startTool(turn),
    duringEachReplay: (callback) => conversation.on('replay', callback),
    events: () => conversation.log.events,
    received: () => conversation.received,
    close,
  };
}

/** @returns {Promise<Backend>} */
async function envelope() {
  const reference = await startReferenceServer({ sessionApiKey: KEY, pace: 0 });
  const id = crypto.randomUUID();
  /** @param {{ type: string, [field: string]: unknown }[]} events */
  const emit = (events) => events.forEach((event) => reference.emit(id, event));
  const events = () => reference.log(id).map(({ event }) => event);
  return {
    port: reference.port,
    path: new URL(reference.url(id)).pathname,
    storeTurn: (turn) => emit(envelopeEvents(turn)),
    startReply: () => emit([{ type: 'run-started' }, { type: 'assistant-delta', text: 'The ' }]),
    startTool(turn) {
      const all = envelopeEvents(turn);
      const end = all.findIndex(({ type }) => type === 'tool-result');
      emit(all.slice(0, end));
      return () => emit(all.slice(end));
    },
    duringEachReplay() {}, // This server replays in one step.
    events,
    received: () =>
      events()
        .filter(({ type }) => type === 'user-message')
        .map(({ content }) => /** @type {{ text: string }[]} */ (content)[0].text),
    close: reference.close,
  };
}
