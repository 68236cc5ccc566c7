import { scriptFor, TOOLS } from './scripts.mjs';
import { Turn } from './turn.mjs';

/** Stands where a real agent would: takes commands, and plays one script for each message. */
export class ScriptedAgent {
  tools = TOOLS;
  /** @type {string[]} Messages that wait for the current turn to end. */
  #inbox = [];
  /** @type {Turn | undefined} */
  #turn;
  #emit;
  #pace;

  /**
   * @param {(event: import('./session.mjs').AgentEvent) => void} emit
   * @param {number} pace Milliseconds between two deltas.
   */
  constructor(emit, pace) {
    this.#emit = emit;
    this.#pace = pace;
  }

  /**
   * @param {import('./commands.mjs').Command} command
   * @returns {import('./protocol.mjs').Refusal | undefined}
   */
  handle(command) {
    if (command.type === 'user-message') {
      this.#emit({ type: 'user-message', id: command.id, content: command.content });
      this.#inbox.push(textOf(command.content));
      // Writing instead of answering moves on: the tool that waited for approval does not run.
      if (this.#turn?.awaitsInput) this.#turn.abort();
      if (!this.#turn) void this.#work();
    } else if (command.type === 'abort') {
      this.#turn?.abort();
    } else if (!this.#turn?.answer(command)) {
      return { code: 'not_pending', message: 'That question is not open.' };
    }
    return undefined;
  }

  stop() {
    this.#inbox = [];
    this.#turn?.abort();
  }

  async #work() {
    for (let text; (text = this.#inbox.shift()) !== undefined;) {
      const turn = (this.#turn = new Turn(this.#emit, this.#pace));
      this.#emit({ type: 'run-started' });
      try {
        await scriptFor(text)(turn, text);
        this.#emit({ type: 'run-finished', status: 'completed' });
      } catch (cause) {
        const error = cause instanceof Error ? cause.message : String(cause);
        const ending = turn.aborted ? { status: 'aborted' } : { status: 'error', error };
        this.#emit({ type: 'run-finished', ...ending });
      }
    }
    this.#turn = undefined;
  }
}

/** @param {import('./commands.mjs').ContentBlock[]} content */
function textOf(content) {
  return content.flatMap(({ text }) => (typeof text === 'string' ? [text] : [])).join('\n');
}
