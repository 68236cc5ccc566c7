import { randomUUID } from 'node:crypto';
import { setImmediate, setTimeout } from 'node:timers/promises';

/**
 * @typedef {import('./session.mjs').AgentEvent} AgentEvent
 * @typedef {import('./commands.mjs').Command} Command
 * @typedef {{ toolName: string, args: object, ok?: boolean, result: string }} ToolRun
 */

/** One run of the agent: the verbs that a script uses, each turned into protocol events. */
export class Turn {
  /** @type {{ key: string, resolve: (answer: Command) => void } | undefined} */
  #question;
  #aborter = new AbortController();
  #pace;

  /**
   * @param {(event: AgentEvent) => void} emit
   * @param {number} pace Milliseconds between two deltas.
   */
  constructor(emit, pace) {
    this.emit = emit;
    this.#pace = pace;
  }

  get aborted() {
    return this.#aborter.signal.aborted;
  }

  get awaitsInput() {
    return this.#question !== undefined;
  }

  /** Makes the verb that the script is waiting in throw. */
  abort() {
    this.#question = undefined;
    this.#aborter.abort();
  }

  /**
   * @param {Command} command
   * @returns {boolean} Whether it answers the open question.
   */
  answer(command) {
    const question = this.#question;
    if (!question || question.key !== questionKey(command)) return false;
    this.#question = undefined;
    question.resolve(command);
    return true;
  }

  /** Lets other work run, for as long as `beats` deltas would take. */
  async pause(beats = 1) {
    const options = { signal: this.#aborter.signal };
    const ms = beats * this.#pace;
    await (ms > 0 ? setTimeout(ms, null, options) : setImmediate(null, options));
  }

  /**
   * Streams a message word by word, after its reasoning if there is any.
   * @param {string} text
   */
  async say(text, reasoning = '') {
    const messageId = randomUUID();
    await this.#stream('reasoning-delta', messageId, reasoning);
    await this.#stream('assistant-delta', messageId, text);
    this.emit({ type: 'assistant-message', messageId, text });
  }

  /** @param {string} message */
  async status(message) {
    this.emit({ type: 'status', message });
    await this.pause(12);
  }

  /**
   * @param {ToolRun} run
   * @returns {Promise<{ approved: boolean, reason?: string }>}
   */
  async callTool({ toolName, args, ok = true, result }, { needsApproval = false } = {}) {
    const toolCallId = randomUUID();
    const call = { toolCallId, toolName, args };
    // Whatever ends the call, an abort included, it gets a result.
    let outcome = { ok: false, result: 'Stopped before it finished.' };
    this.emit({ type: 'tool-call', ...call });
    try {
      if (needsApproval) {
        const answer = await this.#ask(`tool ${toolCallId}`, {
          type: 'approval-required',
          ...call,
        });
        this.emit({ type: 'input-resolved', toolCallId, approved: answer.type === 'approve-tool' });
        if (answer.type === 'reject-tool') {
          outcome = { ok: false, result: answer.reason || 'Rejected.' };
          return { approved: false, reason: answer.reason };
        }
      }
      await this.pause(30);
      outcome = { ok, result };
      return { approved: true };
    } finally {
      this.emit({ type: 'tool-result', toolCallId, ...outcome });
    }
  }

  /**
   * @param {string} message
   * @param {object} schema A JSON Schema of the answer.
   * @returns {Promise<unknown>}
   */
  async elicit(message, schema) {
    const elicitationId = randomUUID();
    const event = { type: 'elicitation-required', elicitationId, message, schema };
    const answer = await this.#ask(`form ${elicitationId}`, event);
    this.emit({ type: 'input-resolved', elicitationId });
    return 'value' in answer ? answer.value : null;
  }

  /**
   * @param {string} type
   * @param {string} messageId
   * @param {string} whole
   */
  async #stream(type, messageId, whole) {
    for (const [text] of whole.matchAll(/\S+\s*|\s+/g)) {
      await this.pause();
      this.emit({ type, messageId, text });
    }
  }

  /**
   * @param {string} key
   * @param {AgentEvent} event
   * @returns {Promise<Command>}
   */
  #ask(key, event) {
    const { signal } = this.#aborter;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener('abort', () => reject(signal.reason));
      this.#question = { key, resolve };
      this.emit(event);
      this.emit({ type: 'run-finished', status: 'awaiting-input' });
    });
  }
}

/** @param {Command} command */
function questionKey(command) {
  if (command.type === 'submit-elicitation') return `form ${command.elicitationId}`;
  return 'toolCallId' in command ? `tool ${command.toolCallId}` : undefined;
}
