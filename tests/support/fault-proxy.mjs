import { once } from 'node:events';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** @typedef {'up' | 'down'} Direction `up` is from the client to the server. */

/**
 * @typedef {object} Link One connection through the proxy.
 * @property {net.Socket} client
 * @property {net.Socket} server
 * @property {string} request The first line that the client sent, such as `GET /path HTTP/1.1`.
 * @property {boolean} blackHoled
 * @property {boolean} [answersLost]
 */

/** @typedef {(link: Link) => boolean} LinkFilter */

/** @type {LinkFilter} */
const everyLink = () => true;

/** @type {LinkFilter} */
export const agentServerSockets = ({ request }) => request.includes('/sockets/');

/**
 * Starts a proxy on a free loopback port, in front of the loopback port `targetPort`.
 * @param {number} targetPort
 */
export async function startFaultProxy(targetPort) {
  const proxy = new FaultProxy(targetPort);
  await proxy.listen();
  return proxy;
}

/** A TCP proxy that misbehaves on request. Faults last until `heal()`. */
class FaultProxy {
  port = 0;
  /** Bytes forwarded so far. */
  bytes = { up: 0, down: 0 };
  /** Connections accepted so far, refused ones included. */
  connections = 0;
  /** Connections ended by `cut` or `cutAfterBytes` so far. */
  cuts = 0;
  /** @type {Set<Link>} */
  links = new Set();

  #targetPort;
  #listener = net.createServer({ allowHalfOpen: true, noDelay: true }, (c) => this.#accept(c));
  /** @type {'forward' | 'refuse' | 'black-hole'} */
  #newConnections = 'forward';
  #delayMs = { up: 0, down: 0 };
  /** @type {{ text: string, filter: LinkFilter } | undefined} */
  #trap;
  /** @type {{ left: number, direction: Direction, done: () => void } | undefined} */
  #fuse;

  /** @param {number} targetPort */
  constructor(targetPort) {
    this.#targetPort = targetPort;
  }

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  async listen() {
    await once(this.#listener.listen(0, '127.0.0.1'), 'listening');
    this.port = /** @type {net.AddressInfo} */ (this.#listener.address()).port;
  }

  /** Drops the open connections with no closing handshake. */
  cut(filter = everyLink) {
    for (const link of [...this.links].filter(filter)) {
      this.cuts += 1;
      this.#drop(link);
    }
  }

  /**
   * Forwards exactly `count` more bytes, then cuts the connection that carried the last one.
   * @param {number} count
   * @param {Direction} [direction]
   * @returns {Promise<void>} Resolves at the cut.
   */
  cutAfterBytes(count, direction = 'down') {
    return new Promise((done) => (this.#fuse = { left: count, direction, done }));
  }

  /** The open connections carry nothing ever again, not even a close. New ones work. */
  blackHoleExisting(filter = everyLink) {
    for (const link of [...this.links].filter(filter)) link.blackHoled = true;
  }

  /**
   * The next request that contains `text` reaches the server, but from then on the open
   * connections carry nothing back.
   * @param {string} text
   */
  loseAnswersAfter(text, filter = everyLink) {
    this.#trap = { text, filter };
  }

  /** As `blackHoleExisting`, and new connections are accepted but never answered. */
  blackHoleAll() {
    this.blackHoleExisting();
    this.#newConnections = 'black-hole';
  }

  /** Resets new connections at once. Open ones go on. */
  refuse() {
    this.#newConnections = 'refuse';
  }

  /**
   * Holds each chunk for this many milliseconds, keeping the order.
   * @param {{ up?: number, down?: number }} delayMs
   */
  delay({ up = 0, down = 0 }) {
    this.#delayMs = { up, down };
  }

  /** Ends every fault. Black-holed connections stay dead, since they have lost bytes. */
  heal() {
    this.#newConnections = 'forward';
    this.#fuse = this.#trap = undefined;
    this.delay({});
  }

  async close() {
    for (const link of this.links) this.#drop(link);
    await once(this.#listener.close(), 'close');
  }

  /** @param {net.Socket} client */
  #accept(client) {
    this.connections += 1;
    client.on('error', () => {}); // Resets are the point here; `close` follows.
    if (this.#newConnections === 'refuse') return void client.resetAndDestroy();

    const blackHoled = this.#newConnections === 'black-hole';
    const server = new net.Socket({ allowHalfOpen: true }).setNoDelay().on('error', () => {});
    if (!blackHoled) server.connect(this.#targetPort, '127.0.0.1');
    const link = { client, server, request: '', blackHoled };
    this.links.add(link);
    client.once(
      'data',
      (chunk) => (link.request = chunk.toString('latin1').split('\r\n')[0] ?? ''),
    );
    this.#relay(link, client, server, 'up');
    this.#relay(link, server, client, 'down');
  }

  /**
   * @param {Link} link
   * @param {net.Socket} from
   * @param {net.Socket} to
   * @param {Direction} direction
   */
  #relay(link, from, to, direction) {
    let queue = Promise.resolve();
    /** @param {() => void} step */
    const inOrder = (step) => {
      const due = performance.now() + this.#delayMs[direction];
      queue = queue.then(async () => {
        const wait = due - performance.now();
        if (wait > 0) await sleep(wait, undefined, { ref: false });
        if (this.links.has(link) && !link.blackHoled && to.writable) step();
      });
    };
    from.on('data', (chunk) => inOrder(() => this.#forward(link, to, direction, chunk)));
    from.on('end', () => inOrder(() => this.#finish(link, to)));
    from.on('error', () => inOrder(() => this.#finish(link, to)));
  }

  /**
   * @param {Link} link
   * @param {net.Socket} to
   * @param {Direction} direction
   * @param {Buffer} chunk
   */
  #forward(link, to, direction, chunk) {
    if (direction === 'down' && link.answersLost) return;
    if (direction === 'up' && this.#trap && chunk.includes(this.#trap.text)) {
      for (const open of [...this.links].filter(this.#trap.filter)) open.answersLost = true;
      this.#trap = undefined;
    }
    const fuse = this.#fuse?.direction === direction ? this.#fuse : undefined;
    const allowed = chunk.subarray(0, fuse?.left);
    this.bytes[direction] += allowed.length;
    to.write(allowed);
    if (!fuse || (fuse.left -= allowed.length) > 0) return;
    this.#fuse = undefined;
    this.cuts += 1;
    this.#finish(link, to);
    fuse.done();
  }

  /**
   * Drops the link once what was written to `to` has left.
   * @param {Link} link
   * @param {net.Socket} to
   */
  #finish(link, to) {
    to.end(() => this.#drop(link));
  }

  /** @param {Link} link */
  #drop(link) {
    this.links.delete(link);
    link.client.destroy();
    link.server.destroy();
  }
}
