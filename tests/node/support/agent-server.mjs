import { interrupt, rejection, status, toolError, userMessage } from './agent-events.mjs';
import { AgentRest } from './agent-rest.mjs';
import { FakeServer } from './fake-server.mjs';

export const CONVERSATION = '7d1f3c52-9a4e-4b1c-8f60-2e5d7a9b0c31';
export const HOST = 'https://agent.test/prefix';
export const EVENTS_URL = `wss://agent.test/prefix/sockets/events/${CONVERSATION}`;
export const SESSION_URL = `wss://agent.test/prefix/sockets/session/${CONVERSATION}`;

/** The server's task for a run ends in these states, and a snapshot follows. */
const RUN_ENDS = ['finished', 'waiting_for_confirmation', 'paused', 'error', 'stuck'];

const isSession = (link) => link.socket.url.includes('/sockets/session/');

/**
 * Both sockets of an Agent Server over one log, for the faults that the real one cannot be made to
 * produce on demand. The test plays the agent by `store` and `broadcast`.
 */
export class AgentServer extends FakeServer {
  url = EVENTS_URL;
  rest = new AgentRest(this);
  log = [];
  status = 'idle';
  /** The calls that the server ran from an approval, whether or not anybody gave it. */
  ran = [];
  /** Positions in the log that no socket and no search ever shows. */
  unreadable = new Set();
  /** Positions in the log that close the session socket. */
  oversized = new Set();
  clockMs = Date.UTC(2030, 0, 1);
  #unanswered = new Set();
  leaf;
  #snapshots = 0;
  /** While a tool runs, the work that waits for it. */
  #blocked = null;

  fetch(url, init) {
    return this.rest.fetch(url, init);
  }

  get messages() {
    const messages = this.log.filter(
      (each) => each.kind === 'MessageEvent' && each.source === 'user',
    );
    return messages.map((each) => each.llm_message.content[0].text);
  }

  store(...events) {
    for (const fields of events) this.publish(fields);
    if (events.some(({ value }) => RUN_ENDS.includes(value))) this.#sendSnapshot();
  }

  /** As `store`, with no snapshot. */
  publish(fields) {
    const seq = this.append(fields);
    for (const link of this.subscribers) this.#writeStored(link, seq);
  }

  #sendSnapshot(links = this.subscribers) {
    const event = this.snapshot();
    for (const link of links) link.write(isSession(link) ? { type: 'transient', event } : event);
  }

  /** Stores an event without telling the sockets, and returns its position. */
  append(fields) {
    const id = `event-${this.log.length}`;
    const event = { id, timestamp: this.#timestamp(), parent_id: this.leaf, ...fields };
    if (event.kind !== 'ConversationStateUpdateEvent') this.leaf = event.id;
    if (event.key === 'execution_status') this.status = event.value;
    if (event.kind === 'ActionEvent') this.#unanswered.add(event.tool_call_id);
    else this.#unanswered.delete(event.tool_call_id);
    return this.log.push(JSON.parse(JSON.stringify(event))) - 1;
  }

  durable(seq) {
    return { type: 'durable', seq, event: this.log[seq] };
  }

  snapshot() {
    return {
      id: `snapshot-${this.#snapshots++}`,
      timestamp: this.#timestamp(),
      ...status(),
      key: 'full_state',
      value: {
        execution_status: this.status,
        leaf_event_id: this.leaf,
        agent: { tools: [{ name: 'terminal' }] },
      },
    };
  }

  /** From now until `endTool`, new sockets stay mute and messages wait. */
  beginTool() {
    this.#blocked = [];
  }

  endTool() {
    const blocked = this.#blocked ?? [];
    this.#blocked = null;
    for (const work of blocked) work();
  }

  whenFree(work) {
    if (this.#blocked) this.#blocked.push(work);
    else work();
  }

  opened(link) {
    this.whenFree(() => {
      link.subscribed = true;
      if (isSession(link)) this.#replaySession(link);
      else this.#replayEvents(link);
    });
  }

  heard(link, data) {
    if (!data.startsWith('{')) {
      const reply = () => link.write({ type: 'error', code: 'JSONDecodeError', detail: 'no JSON' });
      return link.waiting || !link.subscribed ? this.whenFree(reply) : reply();
    }
    const { type, content, name } = JSON.parse(data);
    if (type === 'auth') return;
    link.waiting = true;
    this.whenFree(() => {
      link.waiting = false;
      this.addMessage(content, name);
      this.run();
    });
  }

  addMessage(content, name) {
    if (this.status === 'finished') this.store(status('idle'));
    this.store(userMessage(content, name));
  }

  /** Like the real server, a run begins with whatever calls have no result yet. */
  run() {
    if (this.status === 'running') return false;
    this.ran.push(...this.#unanswered);
    this.store(status('running'));
    return true;
  }

  reject(reason = 'User rejected the action.') {
    if (this.status === 'waiting_for_confirmation') this.store(status('idle'));
    this.store(...[...this.#unanswered].map((callId) => rejection(callId, reason)));
  }

  interrupt() {
    if (this.status === 'idle') this.store(status('paused'));
    else if (this.status === 'running') {
      const errors = [...this.#unanswered].map((callId) => toolError(callId, 'Interrupted.'));
      this.store(...errors, status('paused'), interrupt);
      this.#sendSnapshot();
      this.endTool();
    } else this.#sendSnapshot();
  }

  #replaySession(link) {
    const after = link.socket.query.after_seq;
    link.write({
      type: 'sync',
      ...(after !== undefined && { from_seq: Number(after) }),
      ...(this.log.length > 0 && { through_seq: this.log.length - 1 }),
    });
    const first = after === undefined ? this.log.length : Number(after) + 1;
    for (let seq = first; seq < this.log.length; seq++) this.#writeStored(link, seq);
    this.#sendSnapshot([link]);
  }

  #replayEvents(link) {
    const { resend_mode: mode, after_timestamp: since } = link.socket.query;
    this.#sendSnapshot([link]);
    this.beforeReplay?.(link);
    this.log.forEach(({ timestamp }, seq) => {
      if (mode === 'all' || (mode === 'since' && timestamp >= since)) this.#writeStored(link, seq);
    });
  }

  #writeStored(link, seq) {
    if (this.unreadable.has(seq)) return;
    if (!isSession(link)) link.write(this.log[seq]);
    else if (this.oversized.has(seq)) link.end(1013, 'frame_too_large');
    else link.write(this.durable(seq));
  }

  #timestamp() {
    this.clockMs += 100;
    return new Date(this.clockMs).toISOString().replace('Z', '123');
  }
}
