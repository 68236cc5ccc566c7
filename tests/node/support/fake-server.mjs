/** One socket as a server sees it. Frames cross in a microtask, unless the link is dead. */
class Link {
  dead = false;
  ended = false;
  subscribed = false;

  constructor(server, socket) {
    this.server = server;
    this.socket = socket;
    socket.peer = {
      heard: (data) => this.#cross(() => server.heard(this, data)),
      left: () => this.end(1005),
    };
  }

  open() {
    this.#cross(() => {
      if (!this.socket.live) return;
      this.socket.accept();
      this.#cross(() => this.server.opened?.(this));
    });
  }

  write(frame) {
    if (this.ended) return;
    const text = typeof frame === 'string' ? frame : JSON.stringify(frame);
    this.#cross(() => {
      if (!this.socket.live) return;
      this.server.bytesSent += text.length;
      this.socket.deliver(text);
      if (--this.server.framesUntilCut === 0) this.cut();
    });
  }

  /** Closes in order, after the frames that are on their way. */
  end(code, reason) {
    this.ended = true;
    this.#cross(() => this.socket.readyState < 3 && this.socket.end(code, reason));
  }

  /** Closes now, and loses the frames that are on their way in either direction. */
  cut() {
    this.ended = this.dead = true;
    if (this.socket.readyState < 3) this.socket.end(1006);
  }

  #cross(arrive) {
    queueMicrotask(() => this.dead || arrive());
  }
}

/** The faults that both fake servers share. A subclass supplies `heard(link, data)`. */
export class FakeServer {
  links = [];
  bytesSent = 0;
  /** The link that carries this many more frames is cut after the last of them. */
  framesUntilCut = Infinity;
  /** While true, handshakes are refused. */
  down = false;

  constructor(world) {
    world.server = this;
  }

  connect(socket) {
    if (this.down) return queueMicrotask(() => socket.live && socket.refuse());
    const link = new Link(this, socket);
    this.links = [...this.links.filter(({ ended }) => !ended), link];
    link.open();
  }

  get subscribers() {
    return this.links.filter((link) => link.subscribed && !link.ended);
  }

  broadcast(...frames) {
    for (const frame of frames) for (const link of this.subscribers) link.write(frame);
  }

  cut() {
    for (const link of this.links) link.cut();
  }

  /** The present links swallow everything, and never close. New ones work. */
  blackHole() {
    for (const link of this.links) link.dead = true;
  }
}
