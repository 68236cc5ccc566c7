const CONNECTING = 0;
const OPEN = 1;
const CLOSING = 2;
const CLOSED = 3;

/** A WebSocket whose far end is played by a test or by a fake server. */
export class FakeSocket {
  readyState = CONNECTING;
  sent = [];
  /** The fake server's side: `{ heard(data), left() }`. */
  peer = null;

  constructor(url) {
    this.url = url;
  }

  send(data) {
    if (this.readyState === CONNECTING) throw new DOMException('connecting', 'InvalidStateError');
    if (this.readyState !== OPEN) return;
    this.sent.push(data);
    this.peer?.heard(data);
  }

  close() {
    if (!this.live) return;
    this.readyState = CLOSING;
    this.peer?.left();
  }

  get live() {
    return this.readyState <= OPEN;
  }

  get query() {
    return Object.fromEntries(new URL(this.url).searchParams);
  }

  get sentJson() {
    return this.sent.map((data) => JSON.parse(data));
  }

  accept() {
    this.readyState = OPEN;
    this.onopen?.(new Event('open'));
  }

  /** Delivers text and binary data as they are, and anything else as JSON. */
  deliver(frame) {
    const raw = typeof frame === 'string' || frame instanceof ArrayBuffer || frame instanceof Blob;
    const event = { type: 'message', data: raw ? frame : JSON.stringify(frame) };
    this.onmessage?.(event);
    return event;
  }

  raiseError() {
    this.readyState = CLOSED;
    this.onerror?.(new Event('error'));
  }

  end(code = 1006, reason = '') {
    this.readyState = CLOSED;
    this.onclose?.(Object.assign(new Event('close'), { code, reason, wasClean: code !== 1006 }));
  }

  /** A failed handshake, as browsers report it. */
  refuse() {
    this.raiseError();
    this.end(1006);
  }
}
