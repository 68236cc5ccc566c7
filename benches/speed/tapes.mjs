// The server behind the rows that use a real connection. It plays frames that were encoded
// beforehand, so that its own work stays out of the figures.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../tests/support/until.mjs';

/**
 * @typedef {object} Tape
 * @property {string[]} greeting Sent in answer to a client's first frame.
 * @property {Buffer[]} frames Sent by `play`, as they go over the wire.
 * @property {Buffer} whole
 * @property {Set<import('node:stream').Writable>} listeners
 * @property {number} received Bytes that clients sent after their first frame.
 */

/** @param {string} text */
function webSocketFrame(text) {
  const payload = Buffer.from(text);
  const { length } = payload;
  const header = Buffer.alloc(length < 126 ? 2 : length < 65536 ? 4 : 10);
  header[0] = 0x81; // A final text frame.
  header[1] = length < 126 ? length : length < 65536 ? 126 : 127;
  if (header.length === 4) header.writeUInt16BE(length, 2);
  if (header.length === 10) header.writeBigUInt64BE(BigInt(length), 2);
  return Buffer.concat([header, payload]);
}

/** @param {string} text */
const serverSentEvent = (text) => Buffer.from(`data: ${text}\n\n`);

/** @param {import('node:http').IncomingMessage} request */
const idOf = ({ url = '' }) => url.split('?')[0].split('/').at(-1) ?? '';

export class Tapes {
  /** @type {Map<string, Tape>} */
  #tapes = new Map();

  /**
   * @param {{ greeting: string[], frames: string[], overHttp?: boolean }} content
   * @returns {string} The tape's id. A connection whose path ends in it listens to the tape.
   */
  record({ greeting, frames: texts, overHttp }) {
    const id = randomUUID();
    const frames = texts.map(overHttp ? serverSentEvent : webSocketFrame);
    const whole = Buffer.concat(frames);
    this.#tapes.set(id, { greeting, frames, whole, listeners: new Set(), received: 0 });
    return id;
  }

  clear() {
    this.#tapes.clear();
  }

  /**
   * Waits until that many clients have been greeted.
   * @param {string} id
   */
  async listening(id, count = 1) {
    await until(() => this.#find(id).listeners.size >= count, { intervalMs: 1 });
  }

  /**
   * Sends the tape to all its listeners, at once or at a steady rate.
   * @param {string} id
   * @param {{ listeners?: number, perSecond?: number }} [options]
   */
  async play(id, { listeners = 1, perSecond } = {}) {
    const tape = this.#find(id);
    await this.listening(id, listeners);
    const wires = [...tape.listeners];
    tape.listeners.clear();
    if (!perSecond) return wires.forEach((wire) => wire.write(tape.whole));
    const start = performance.now();
    for (const [index, frame] of tape.frames.entries()) {
      const wait = start + (index * 1000) / perSecond - performance.now();
      if (wait > 0) await sleep(wait);
      for (const wire of wires) wire.write(frame);
    }
  }

  /**
   * Waits until clients have sent `bytes`, then returns the true count and starts a new one.
   * @param {string} id
   * @param {number} bytes
   */
  async takeReceived(id, bytes) {
    const tape = this.#find(id);
    await until(() => tape.received >= bytes, { intervalMs: 1 });
    const { received } = tape;
    tape.received = 0;
    return received;
  }

  /**
   * @param {import('ws').WebSocket} socket
   * @param {import('node:http').IncomingMessage} request
   */
  serveSocket(socket, request) {
    const tape = this.#tapes.get(idOf(request));
    if (!tape) return socket.close(4004); // From a page that is about to be left.
    socket.once('message', () => {
      for (const frame of tape.greeting) socket.send(frame);
      tape.listeners.add(request.socket);
      socket.on('message', (data) => (tape.received += /** @type {Buffer} */ (data).length));
    });
    socket.on('close', () => tape.listeners.delete(request.socket));
  }

  /**
   * @param {import('node:http').IncomingMessage} request
   * @param {import('node:http').ServerResponse} response
   */
  serveEventStream(request, response) {
    const tape = this.#find(idOf(request));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const frame of tape.greeting) response.write(serverSentEvent(frame));
    tape.listeners.add(response);
  }

  /** @param {string} id */
  #find(id) {
    const tape = this.#tapes.get(id);
    if (!tape) throw new Error(`There is no tape ${id}`);
    return tape;
  }
}
