// Ways to break a connection on purpose. A real server needs none of this.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLOSE } from './protocol.mjs';

/**
 * @typedef {object} Link
 * @property {string} sessionId
 * @property {import('ws').WebSocket} socket
 * @property {import('node:stream').Duplex} wire The TCP connection under the socket.
 */

/** A black-holed link never hears its client leave, so it is dropped after this long. */
const BLACK_HOLE_MS = 5 * 60_000;

/**
 * @param {import('node:http').Server} server A listening server.
 * @param {Set<Link>} links Its open connections.
 * @param {AbortSignal} closed Aborted when the server is closed for good.
 */
export function faultControls(server, links, closed) {
  const { address, port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  /** @type {Promise<void> | undefined} */
  let restarting;

  /** @param {string | undefined} sessionId */
  const linksOf = (sessionId) =>
    [...links].filter((link) => sessionId === undefined || link.sessionId === sessionId);

  /** @param {number} downMs */
  async function goDownAndUp(downMs) {
    server.close();
    for (const { socket } of links) socket.close(CLOSE.restart);
    await sleep(downMs, null, { signal: closed }).catch(() => {});
    if (!closed.aborted) await once(server.listen(port, address), 'listening');
  }

  return {
    /**
     * Drops the connections of one session, or of all, with no closing handshake.
     * @param {string} [sessionId]
     */
    cut(sessionId) {
      for (const { socket } of linksOf(sessionId)) socket.terminate();
    },

    /**
     * Leaves those connections open, but lets nothing through either way. New ones work.
     * @param {string} [sessionId]
     */
    blackHole(sessionId) {
      for (const { socket, wire } of linksOf(sessionId)) {
        socket.pause();
        wire.cork();
        setTimeout(() => socket.terminate(), BLACK_HOLE_MS).unref();
      }
    },

    /**
     * Closes every socket with 1012 and stops listening for a while. Logs are kept and agents
     * work on, as behind a gateway that restarts. Resolves once the server listens again.
     */
    restart({ downMs = 500 } = {}) {
      restarting ??= goDownAndUp(downMs).finally(() => (restarting = undefined));
      return restarting;
    },
  };
}
