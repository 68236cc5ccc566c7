import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { EventLog, sessionFrame } from '../../shared/event-log.mjs';

/** @typedef {import('../../shared/event-log.mjs').ServerEvent} ServerEvent */

const REPLY = ['Message ', 'received.'];
const DELTA_MS = 20;

/**
 * One conversation of the mock Agent Server: its log, its lock and an agent that only acknowledges.
 *
 * Emits `event` (with its seq, if it is stored), `delta` for the events socket, `progress` for the
 * session socket, and `replay` when a socket is some way into one.
 */
export class Conversation extends EventEmitter {
  log = new EventLog((event, seq) => this.emit('event', event, seq));
  /** @type {string[]} The text of each user message that a client sent. */
  received = [];
  /** Pending while a tool runs. Snapshots and messages wait for it; reads of the log do not. */
  unlocked = Promise.resolve();
  #unanswered = false;

  constructor() {
    super();
    this.setMaxListeners(0);
  }

  /** @param {import('../../shared/turns.mjs').Turn} turn */
  storeTurn(turn) {
    this.log.turn(turn);
    this.emit('event', this.log.snapshot());
  }

  /**
   * @param {{ content: { text?: string }[], name?: string }} message
   * @param {boolean} run
   */
  async sendMessage({ content, name }, run) {
    await this.unlocked;
    const text = content.map((block) => block.text).join('');
    this.received.push(text);
    if (this.log.status === 'finished') this.log.setStatus('idle');
    this.log.userMessage(text, name);
    this.#unanswered = true;
    if (run) this.run();
  }

  /** @returns {boolean} False if a run is under way; it answers new messages too. */
  run() {
    if (this.log.status === 'running') return false;
    this.log.setStatus('running');
    void this.#answer();
    return true;
  }

  /** Starts a run that has streamed its first word and never gets further. */
  startReply() {
    this.log.setStatus('running');
    this.#startDraft()(REPLY[0]);
  }

  /**
   * Starts a run whose tool holds the lock.
   * @param {import('../../shared/turns.mjs').Turn} turn
   * @returns {() => void} Ends the tool.
   */
  startTool(turn) {
    this.log.setStatus('running');
    const action = this.log.action(turn);
    let unlock = () => {};
    this.unlocked = new Promise((resolve) => (unlock = resolve));
    return () => {
      this.log.observation(action, turn, turn.output);
      unlock();
      void this.#answer();
    };
  }

  async #answer() {
    do {
      this.#unanswered = false;
      const itemId = crypto.randomUUID();
      const write = this.#startDraft(itemId);
      for (const word of REPLY) {
        await sleep(DELTA_MS);
        write(word);
      }
      this.log.agentMessage(REPLY.join(''), itemId);
    } while (this.#unanswered);
    this.log.setStatus('finished');
    this.emit('event', this.log.snapshot());
  }

  #startDraft(itemId = crypto.randomUUID()) {
    let order = 0;
    this.emit('progress', sessionFrame.itemStarted(this.log, itemId));
    return (/** @type {string} */ content) => {
      this.emit('progress', sessionFrame.delta(itemId, order++, content));
      this.emit('delta', this.log.unstored('agent', 'StreamingDeltaEvent', { content }));
    };
  }
}
