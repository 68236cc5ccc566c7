/**
 * @typedef {{ type: string, [field: string]: unknown }} AgentEvent
 * @typedef {{ seq: number, event: AgentEvent }} Entry
 */

/** What outlives a connection: one session's events, and the answers given to its commands. */
export class Session {
  /** @type {Entry[]} Every event in order. `seq` starts at 1, so it is also the log's length. */
  log = [];
  /** @type {import('./commands.mjs').Command[]} Every command as it arrived, resends included. */
  commands = [];
  /** @type {Map<string, object>} The frame that answered each command id, to repeat on a resend. */
  answers = new Map();
  /** @type {Set<(entry: Entry) => void>} */
  #listeners = new Set();

  /** @param {AgentEvent} event */
  append(event) {
    const entry = { seq: this.log.length + 1, event };
    this.log.push(entry);
    for (const listener of this.#listeners) listener(entry);
  }

  /**
   * Replays what follows `afterSeq`, then reports each new entry. Both happen in one synchronous
   * step, so no event can fall between the replay and the live feed, or overtake the replay.
   * @param {number} afterSeq
   * @param {(entry: Entry) => void} listener
   * @returns {() => void} Ends the feed.
   */
  follow(afterSeq, listener) {
    for (const entry of this.log.slice(afterSeq)) listener(entry);
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}
