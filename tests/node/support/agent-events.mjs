// The Agent Server's stored events, with the fields that a client reads.

const blocks = (text) => [{ type: 'text', text }];

export const status = (value) => ({
  kind: 'ConversationStateUpdateEvent',
  source: 'environment',
  key: 'execution_status',
  value,
});

export const userMessage = (content, name) => ({
  kind: 'MessageEvent',
  source: 'user',
  llm_message: { role: 'user', content: Array.isArray(content) ? content : blocks(content), name },
});

export const agentMessage = (text, id) => ({
  ...(id && { id }),
  kind: 'MessageEvent',
  source: 'agent',
  llm_message: { role: 'assistant', content: blocks(text) },
});

const about = (callId) => ({ tool_name: 'terminal', tool_call_id: callId });

export const action = (callId) => ({
  kind: 'ActionEvent',
  source: 'agent',
  ...about(callId),
  thought: [],
  action: { command: `echo ${callId}`, kind: 'TerminalAction' },
  tool_call: { id: callId, name: 'terminal', arguments: `{"command":"echo ${callId}"}` },
});

export const observation = (callId, text = callId) => ({
  kind: 'ObservationEvent',
  source: 'environment',
  ...about(callId),
  observation: { content: blocks(text), is_error: false, exit_code: 0 },
});

export const rejection = (callId, reason) => ({
  kind: 'UserRejectObservation',
  source: 'environment',
  ...about(callId),
  rejection_reason: reason,
});

export const toolError = (callId, error) => ({
  kind: 'AgentErrorEvent',
  source: 'agent',
  ...about(callId),
  error,
});

export const interrupt = { kind: 'InterruptEvent', source: 'user' };

// Frames of the session socket that are never stored.

export const draftStarted = (itemId, anchorSeq, attempt = 1) => ({
  type: 'item_started',
  item_id: itemId,
  attempt,
  anchor_seq: anchorSeq,
});

export const draftDelta = (itemId, order, content, attempt = 1) => ({
  type: 'delta',
  item_id: itemId,
  attempt,
  order,
  kind: 'text',
  content,
});
