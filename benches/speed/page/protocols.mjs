// Each contestant's wire format, as JSON text. A writer serves one connection.
import { EventLog, sessionFrame } from '../../shared/event-log.mjs';

/**
 * @typedef {Pick<import('../../shared/turns.mjs').Turn, 'callId' | 'command' | 'output'>} ToolRun
 * @typedef {object} Writer
 * @property {string[]} opening From the handshake to the start of a reply.
 * @property {(text: string) => string} delta
 * @property {(run: ToolRun) => string[]} tool A call and its result.
 * @typedef {(earlier: Message[]) => Writer} Protocol
 * @typedef {{ id: string, role: 'user' | 'assistant', text: string }} Message
 */

/** @param {unknown} frame */
export const json = (frame) => JSON.stringify(frame);

/**
 * @param {number} count
 * @returns {Message[]}
 */
export function earlierMessages(count) {
  return Array.from({ length: count }, (_, index) => ({
    id: crypto.randomUUID(),
    role: index % 2 === 0 ? 'user' : 'assistant',
    text: `Message ${index} of this conversation, about one line long.`,
  }));
}

/** @param {number} throughSeq */
export function readyFrame(throughSeq) {
  const features = ['resume', 'ack', 'ping'];
  return json({
    type: 'ready',
    protocolVersion: 1,
    sessionId: 's',
    tools: [],
    features,
    throughSeq,
  });
}

/**
 * What the session socket sends to a client that asks for the whole log.
 * @param {EventLog} log
 */
export function sessionReplay(log) {
  const replay = log.events.map(sessionFrame.durable);
  return [sessionFrame.sync(log, -1), ...replay, sessionFrame.transient(log.snapshot())].map(json);
}

/** @type {Protocol} */
export function envelope(earlier) {
  const messageId = crypto.randomUUID();
  let seq = 0;
  /** @param {object} event */
  const frame = (event) => json({ type: 'event', seq: ++seq, event });
  const history = earlier.map(({ id, role, text }) =>
    role === 'user'
      ? { type: 'user-message', id, content: [{ type: 'text', text }] }
      : { type: 'assistant-message', messageId: id, text },
  );
  return {
    opening: [readyFrame(history.length), ...[...history, { type: 'run-started' }].map(frame)],
    delta: (text) => frame({ type: 'assistant-delta', messageId, text }),
    tool: ({ callId: toolCallId, command, output }) => [
      frame({ type: 'tool-call', toolCallId, toolName: 'terminal', args: { command } }),
      frame({ type: 'tool-result', toolCallId, ok: true, result: output }),
    ],
  };
}

/** @type {Protocol} */
export function agentServer(earlier) {
  const log = new EventLog();
  const itemId = crypto.randomUUID();
  let order = 0;
  for (const { role, text } of earlier) {
    if (role === 'user') log.userMessage(text);
    else log.agentMessage(text);
  }
  log.setStatus('running');
  /** @param {import('../../shared/event-log.mjs').ServerEvent} newest */
  const durable = (newest) => json(sessionFrame.durable(newest, log.events.length - 1));
  return {
    opening: [...sessionReplay(log), json(sessionFrame.itemStarted(log, itemId))],
    delta: (text) => json(sessionFrame.delta(itemId, order++, text)),
    tool(run) {
      const action = log.action(run);
      return [durable(action), durable(log.observation(action, run, run.output))];
    },
  };
}

/** @returns {Writer} */
export function aiSdk() {
  const id = crypto.randomUUID();
  return {
    opening: [json({ type: 'start' }), json({ type: 'text-start', id })],
    delta: (delta) => json({ type: 'text-delta', id, delta }),
    tool: ({ callId: toolCallId, command, output }) => [
      json({ type: 'tool-input-available', toolCallId, toolName: 'terminal', input: { command } }),
      json({ type: 'tool-output-available', toolCallId, output }),
    ],
  };
}

/** @returns {Writer} */
export function agUi() {
  const messageId = crypto.randomUUID();
  return {
    opening: [
      json({ type: 'RUN_STARTED', threadId: 'thread', runId: 'run' }),
      json({ type: 'TEXT_MESSAGE_START', messageId, role: 'assistant' }),
    ],
    delta: (delta) => json({ type: 'TEXT_MESSAGE_CONTENT', messageId, delta }),
    tool: ({ callId: toolCallId, command, output }) => [
      json({ type: 'TOOL_CALL_START', toolCallId, toolCallName: 'terminal' }),
      json({ type: 'TOOL_CALL_ARGS', toolCallId, delta: json({ command }) }),
      json({ type: 'TOOL_CALL_END', toolCallId }),
      json({ type: 'TOOL_CALL_RESULT', messageId: `${toolCallId}-r`, toolCallId, content: output }),
    ],
  };
}
