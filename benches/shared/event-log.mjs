// Events with the fields, field order and sizes that Agent Server 1.58.2 sends.

/** @typedef {{ id: string, timestamp: string, kind: string, [field: string]: unknown }} ServerEvent */
/** @typedef {Pick<import('./turns.mjs').Turn, 'callId' | 'command'>} Call */

export const EVENTS_PER_TURN = 9;
export const ITEMS_PER_TURN = 4;

const STATE_UPDATE = 'ConversationStateUpdateEvent';
const MODEL = 'openai/scripted';
const RESPONSE_ID = 'chatcmpl-5c1e07b2d94a';
const USAGE = {
  model_name: MODEL,
  accumulated_cost: 0.0125,
  max_budget_per_task: null,
  accumulated_token_usage: {
    model: MODEL,
    prompt_tokens: 1800,
    completion_tokens: 240,
    cache_read_tokens: 0,
    cache_write_tokens: 0,
    reasoning_tokens: 0,
    context_window: 0,
    per_turn_token: 2040,
    response_id: '',
  },
};
/** Stands for the model's settings, which fill most of a 2.6 KB snapshot. */
const LLM_SETTINGS = Object.fromEntries(
  Array.from({ length: 72 }, (_, index) => [`model_setting_${index}`, 'default']),
);

/** @param {string} text */
const textBlocks = (text) => [{ cache_prompt: false, type: 'text', text }];

/** One conversation's stored events. An event's index is its `seq`. */
export class EventLog {
  /** @type {ServerEvent[]} */
  events = [];
  conversationId = crypto.randomUUID();
  status = 'idle';
  /** @type {string | undefined} The newest event that is no state update: the next one's parent. */
  #leaf;
  /** @type {string | undefined} */
  #lastUserMessage;
  #micros = 0;
  #skippedMs = 0;
  #onStore;

  /** @param {(event: ServerEvent, seq: number) => void} [onStore] */
  constructor(onStore) {
    this.#onStore = onStore;
  }

  /**
   * Stores a whole run. The log's clock moves on as if it had taken its usual seconds.
   * @param {import('./turns.mjs').Turn} turn
   */
  turn(turn) {
    this.#skippedMs += 2000;
    this.userMessage(turn.prompt);
    this.setStatus('running');
    this.observation(this.action(turn, turn.thought), turn, turn.output);
    this.#stateUpdate('stats', { usage_to_metrics: { agent: USAGE } });
    this.#stateUpdate('stats', { usage_to_metrics: { agent: USAGE } });
    this.agentMessage(turn.reply);
    this.setStatus('finished');
  }

  /**
   * @param {string} text
   * @param {string} [name] The tag that a socket message may carry.
   */
  userMessage(text, name) {
    const { id } = this.#message('user', { role: 'user', content: textBlocks(text), name });
    this.#lastUserMessage = id;
    this.#stateUpdate('last_user_message_id', id);
  }

  /**
   * @param {string} text
   * @param {string} [id] The `item_id` of the draft that this message ends.
   */
  agentMessage(text, id) {
    this.#message('agent', { role: 'assistant', content: textBlocks(text) }, id);
  }

  /** @param {string} status */
  setStatus(status) {
    this.status = status;
    this.#stateUpdate('execution_status', status);
  }

  /**
   * @param {Call} call
   * @param {string} [thought]
   */
  action({ callId, command }, thought) {
    const summary = 'Run one command';
    return this.#store('agent', 'ActionEvent', {
      thought: thought ? textBlocks(thought) : [],
      thinking_blocks: [],
      action: { command, is_input: false, reset: false, kind: 'TerminalAction' },
      tool_name: 'terminal',
      tool_call_id: callId,
      tool_call: {
        id: callId,
        name: 'terminal',
        arguments: JSON.stringify({ command, summary, security_risk: 'LOW' }),
        origin: 'completion',
      },
      llm_response_id: RESPONSE_ID,
      security_risk: 'UNKNOWN',
      summary,
    });
  }

  /**
   * @param {{ id: string }} action
   * @param {Call} call
   * @param {string} output
   */
  observation(action, { callId, command }, output) {
    return this.#store('environment', 'ObservationEvent', {
      tool_name: 'terminal',
      tool_call_id: callId,
      observation: {
        content: textBlocks(output),
        is_error: false,
        command,
        exit_code: 0,
        timeout: false,
        metadata: {
          exit_code: 0,
          pid: -1,
          username: 'agent',
          hostname: 'sandbox',
          working_dir: '/project',
          py_interpreter_path: '',
          prefix: '',
          suffix: '\n[exit code 0]',
        },
        full_output_save_dir: `workspace/conversations/${this.conversationId}/observations`,
        kind: 'TerminalObservation',
      },
      action_id: action.id,
      extended_content: [],
    });
  }

  /** The `full_state` event. It has a new id and the current time, and is never stored. */
  snapshot() {
    const value = {
      id: this.conversationId,
      agent: { llm: LLM_SETTINGS, tools: [{ name: 'terminal', params: {} }], kind: 'Agent' },
      execution_status: this.status,
      confirmation_policy: { kind: 'NeverConfirm' },
      last_user_message_id: this.#lastUserMessage,
      leaf_event_id: this.#leaf,
      head_is_empty: false,
    };
    return this.unstored('environment', STATE_UPDATE, { key: 'full_state', value });
  }

  /**
   * @param {string} source
   * @param {string} kind
   * @param {object} fields
   * @param {string} [id]
   * @returns {ServerEvent}
   */
  unstored(source, kind, fields, id = crypto.randomUUID()) {
    this.#micros = Math.max(this.#micros + 1, (Date.now() + this.#skippedMs) * 1000);
    const toTheMillisecond = new Date(Math.floor(this.#micros / 1000)).toISOString().slice(0, -1);
    const timestamp = toTheMillisecond + String(this.#micros % 1000).padStart(3, '0');
    return { id, timestamp, source, ...fields, kind };
  }

  /**
   * @param {string} source
   * @param {object} message
   * @param {string} [id]
   */
  #message(source, message, id) {
    const fields = {
      llm_message: { ...message, thinking_blocks: [] },
      llm_response_id: source === 'agent' ? RESPONSE_ID : undefined,
      activated_skills: [],
      extended_content: [],
    };
    return this.#store(source, 'MessageEvent', fields, id);
  }

  /**
   * @param {string} key
   * @param {unknown} value
   */
  #stateUpdate(key, value) {
    this.#store('environment', STATE_UPDATE, { key, value });
  }

  /**
   * @param {string} source
   * @param {string} kind
   * @param {object} fields
   * @param {string} [id]
   */
  #store(source, kind, fields, id) {
    const event = this.unstored(source, kind, { parent_id: this.#leaf, ...fields }, id);
    if (kind !== STATE_UPDATE) this.#leaf = event.id;
    this.events.push(event);
    this.#onStore?.(event, this.events.length - 1);
    return event;
  }
}

/** The frames of the session socket. */
export const sessionFrame = {
  /** @type {(log: EventLog, afterSeq?: number) => object} */
  sync: ({ events }, afterSeq) => ({
    type: 'sync',
    from_seq: afterSeq,
    through_seq: events.length > 0 ? events.length - 1 : undefined,
  }),
  /** @type {(event: ServerEvent, seq: number) => object} */
  durable: (event, seq) => ({ type: 'durable', seq, event }),
  /** @type {(event: ServerEvent) => object} */
  transient: (event) => ({ type: 'transient', event }),
  /** @type {(log: EventLog, itemId: string) => object} */
  itemStarted: ({ events }, itemId) => ({
    type: 'item_started',
    item_id: itemId,
    attempt: 1,
    anchor_seq: events.length - 1,
  }),
  /** @type {(itemId: string, order: number, content: string) => object} */
  delta: (itemId, order, content) => ({
    type: 'delta',
    item_id: itemId,
    attempt: 1,
    order,
    kind: 'text',
    content,
    chunk_id: RESPONSE_ID,
    choice_index: 0,
  }),
};
