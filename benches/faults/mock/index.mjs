// A mock of the Agent Server. The real one cannot serve hundreds of busy conversations on a laptop.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';
import { Conversation } from './conversation.mjs';
import { serveRest } from './rest.mjs';
import { serveSocket } from './sockets.mjs';

const SOCKET_PATH = /^\/sockets\/(events|session)\/([^/]+)$/;
const REST_PATH = /^\/api\/conversations\/([^/]+)(.*)$/;

/**
 * Starts a server with one conversation.
 * @param {string} key
 */
export async function startMockAgentServer(key) {
  const conversation = new Conversation();
  /** @param {string} id */
  const find = (id) => (id === conversation.log.conversationId ? conversation : undefined);
  /** @param {import('node:http').IncomingMessage} request */
  const urlOf = (request) => new URL(request.url ?? '', 'http://127.0.0.1');

  const server = createServer((request, response) => {
    const { pathname, searchParams: query } = urlOf(request);
    const [, id = '', path = ''] = REST_PATH.exec(pathname) ?? [];
    void serveRest(request, response, { path, conversation: find(id), query, key });
  });
  const sockets = new WebSocketServer({ server });
  sockets.on('connection', (socket, request) => {
    const { pathname, searchParams: query } = urlOf(request);
    const [, kind = '', id = ''] = SOCKET_PATH.exec(pathname) ?? [];
    void serveSocket(socket, { kind, conversation: find(id), query, key });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    port: /** @type {import('node:net').AddressInfo} */ (server.address()).port,
    conversation,
    close() {
      for (const socket of sockets.clients) socket.terminate();
      server.closeAllConnections();
      server.close();
    },
  };
}
