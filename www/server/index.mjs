// A reference server for the envelope protocol, with a scripted agent behind it.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';
import { ScriptedAgent } from './agent.mjs';
import { faultControls } from './faults.mjs';
import { isLoopbackOrigin } from './loopback.mjs';
import { serveConnection } from './protocol.mjs';
import { Session } from './session.mjs';

const SOCKET_PATH = /^\/api\/sessions\/([^/?]+)\/socket(?:\?|$)/;
const SESSION_ID = /^[\w.-]{1,128}$/;
const MAX_FRAME_BYTES = 16 * 1024 * 1024;

/**
 * Starts a server on 127.0.0.1. A session begins when it is first named; an id that is not 1 to
 * 128 letters, digits, `_`, `.` or `-` is an unknown session.
 * @param {object} [options]
 * @param {number} [options.port] 0 picks a free one.
 * @param {import('./protocol.mjs').Feature[]} [options.features] `[]` turns the extensions off.
 * @param {string} [options.sessionApiKey] The key that `open` must carry, if any.
 * @param {number} [options.pace] Milliseconds between two deltas; 0 is as fast as possible.
 * @param {(origin: string) => boolean} [options.allowOrigin] By default, this machine's pages.
 * @param {boolean} [options.numberEvents] Copies `seq` into each event as `serial`, so that an
 *   application can check what it was given against the log.
 */
export async function startReferenceServer({
  port = 0,
  features = ['resume', 'ack', 'ping'],
  sessionApiKey,
  pace = 5,
  allowOrigin = isLoopbackOrigin,
  numberEvents = false,
} = {}) {
  /** @type {Map<string, { session: Session, agent: ScriptedAgent }>} */
  const conversations = new Map();
  /** @type {Set<import('./faults.mjs').Link>} */
  const links = new Set();
  const closed = new AbortController();
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_FRAME_BYTES });
  const server = createServer((_request, response) => response.writeHead(426).end());

  /** @param {string} sessionId */
  function find(sessionId) {
    if (SESSION_ID.test(sessionId) && !conversations.has(sessionId)) {
      const session = new Session();
      const agent = new ScriptedAgent((event) => {
        session.append(numberEvents ? { ...event, serial: session.log.length + 1 } : event);
      }, pace);
      conversations.set(sessionId, { session, agent });
    }
    return conversations.get(sessionId);
  }

  server.on('upgrade', (request, wire, head) => {
    const sessionId = SOCKET_PATH.exec(request.url ?? '')?.[1];
    if (!sessionId) return refuse(wire, '404 Not Found');
    // Browsers let any site open a socket to any host. Only they send Origin, and cannot forge it.
    const { origin } = request.headers;
    if (origin !== undefined && !allowOrigin(origin)) return refuse(wire, '403 Forbidden');

    sockets.handleUpgrade(request, wire, head, (socket) => {
      const link = { sessionId, socket, wire };
      links.add(link);
      socket.on('close', () => links.delete(link));
      serveConnection(socket, { sessionId, features, sessionApiKey, find });
    });
  });

  await once(server.listen(port, '127.0.0.1'), 'listening');
  const address = /** @type {import('node:net').AddressInfo} */ (server.address());
  const faults = faultControls(server, links, closed.signal);

  return {
    port: address.port,
    /** The socket URL of a session. */
    url: (/** @type {string} */ sessionId) =>
      `ws://127.0.0.1:${address.port}/api/sessions/${encodeURIComponent(sessionId)}/socket`,
    /** A session's events so far, as `{ seq, event }`. */
    log: (/** @type {string} */ sessionId) => conversations.get(sessionId)?.session.log ?? [],
    /** The commands that a session received, resends included. */
    commands: (/** @type {string} */ sessionId) =>
      conversations.get(sessionId)?.session.commands ?? [],
    /**
     * Adds an event of the caller's own to a session.
     * @param {string} sessionId
     * @param {import('./session.mjs').AgentEvent} event
     */
    emit: (sessionId, event) => find(sessionId)?.session.append(event),
    /** How many sockets are open, black-holed ones included. */
    connectionCount: () => links.size,
    ...faults,
    async close() {
      closed.abort();
      for (const { agent } of conversations.values()) agent.stop();
      faults.cut();
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

/**
 * @param {import('node:stream').Duplex} wire
 * @param {string} status
 */
function refuse(wire, status) {
  wire.on('error', () => {});
  wire.end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n`, () => wire.destroy());
}
