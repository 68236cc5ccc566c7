// Generated from the Rust types: run `UPDATE_TYPES=1 cargo test` after changing them.
import type { StreamError } from './error.js';
import type {
  ApprovalRequiredEvent,
  ContentBlock,
  ConversationEvent,
  ElicitationRequiredEvent,
  Tool,
} from './types.js';

/**
 * The stable identifier of a `StreamError`.
 */
export type StreamErrorCode = "auth_failed" | "not_found" | "refused" | "credentials_in_url" | "invalid_url" | "invalid_option" | "invalid_frame" | "no_websocket" | "not_open" | "not_pending" | "not_started" | "handshake_timeout" | "connection_lost" | "retries_exhausted" | "protocol_mismatch" | "unconfirmed" | "too_large" | "queue_full" | "unsupported" | "rest_unreachable" | "wasm_blocked";

/**
 * The connection's state, as `onStateChange` reports it.
 */
export type ConversationEventStreamState = {
/**
 * Whether `send` can be called.
 */
isConnected: boolean,
/**
 * Whether another attempt is planned or under way.
 */
isReconnecting: boolean,
/**
 * Retries so far; 0 while connected.
 */
attemptCount: number,
/**
 * Why the last connection or attempt ended.
 */
error: StreamError | null, };

/**
 * The state of the link.
 */
export type ConnectionStatus = "idle" | "connecting" | "ready" | "reconnecting" | "error" | "closed";

/**
 * The state of the agent. A dropped link never changes it.
 */
export type RunStatus = "idle" | "running" | "awaiting-input" | "completed" | "aborted" | "error";

/**
 * How a run ended, or paused for an answer.
 */
export type RunOutcome = "completed" | "error" | "aborted" | "awaiting-input";

/**
 * How far a user's message has come. `unconfirmed` may have arrived; `failed` has not.
 */
export type Delivery = "queued" | "sending" | "delivered" | "unconfirmed" | "failed";

/**
 * How far a tool call has come.
 */
export type ToolState = "awaiting-approval" | "running" | "done" | "rejected";

/**
 * Why events may be missing.
 */
export type GapReason = "not_replayed" | "too_large" | "queue_full";

/**
 * One row of a transcript. It keeps its `id` for good, and its identity while it is unchanged.
 */
export type TranscriptItem = { "kind": "user", id: string,
/**
 * The text blocks of `content`, joined.
 */
text: string, content: readonly ContentBlock[], delivery: Delivery,
/**
 * The Agent Server's event.
 */
raw?: ConversationEvent, }
| { "kind": "assistant", id: string, text: string, reasoning?: string, streaming: boolean,
/**
 * Some text went missing in a reconnect. The final message mends it.
 */
incomplete?: boolean,
/**
 * The Agent Server's event.
 */
raw?: ConversationEvent, }
| { "kind": "tool", id: string, toolCallId: string, toolName: string, args: unknown, state: ToolState, ok?: boolean, result?: unknown,
/**
 * The Agent Server's event for the call.
 */
raw?: ConversationEvent,
/**
 * The Agent Server's event for the result.
 */
rawResult?: ConversationEvent, }
| { "kind": "status", id: string, text: string,
/**
 * The Agent Server's event.
 */
raw?: ConversationEvent, }
| { "kind": "error", id: string, text: string,
/**
 * The Agent Server's event.
 */
raw?: ConversationEvent, };

/**
 * Everything that a chat shows, at one moment. It is frozen.
 */
export type Snapshot = { status: ConnectionStatus, runStatus: RunStatus,
/**
 * The tools that the agent has.
 */
tools: readonly Tool[], transcript: readonly TranscriptItem[],
/**
 * The oldest approval that has no answer yet.
 */
pendingApproval: ApprovalRequiredEvent | null,
/**
 * The oldest elicitation that has no answer yet.
 */
pendingElicitation: ElicitationRequiredEvent | null,
/**
 * The last error, until the link recovers or the next command is given.
 */
error: StreamError | null, };

/**
 * An event of a type that this version knows.
 */
export type KnownAgentEvent = { "type": "run-started" }
| { "type": "assistant-delta",
/**
 * More of the assistant's text.
 */
text: string, messageId?: string, }
| { "type": "reasoning-delta",
/**
 * More of the assistant's reasoning.
 */
text: string, messageId?: string, }
| { "type": "assistant-reset",
/**
 * The draft whose text so far is void.
 */
messageId?: string, }
| { "type": "assistant-message",
/**
 * The whole text, which replaces the draft.
 */
text: string, messageId?: string, }
| { "type": "user-message", id: string,
/**
 * A message that the server has stored, from this client or another.
 */
content: readonly ContentBlock[], }
| { "type": "tool-call", toolCallId: string, toolName: string, args: unknown, }
| { "type": "tool-result", toolCallId: string,
/**
 * False for a failed, invalid or rejected call.
 */
ok: boolean, result: unknown, }
| { "type": "approval-required",
/**
 * What `approveTool` and `rejectTool` take.
 */
toolCallId: string, toolName: string, args: unknown, }
| { "type": "elicitation-required",
/**
 * What `submitElicitation` takes.
 */
elicitationId: string, message?: string,
/**
 * A JSON Schema for the answer.
 */
schema?: Record<string, unknown>, }
| { "type": "status", message?: string, }
| { "type": "run-finished",
/**
 * `awaiting-input` is a pause; the others end the run.
 */
status: RunOutcome, error?: unknown, }
| { "type": "ready", tools: readonly Tool[], sessionId?: string, }
| { "type": "reconnecting",
/**
 * Retries counted against `maxAttempts` so far.
 */
attempt: number, delayMs: number, }
| { "type": "error",
/**
 * A lost connection, a failed command or a skipped frame.
 */
error: StreamError, }
| { "type": "gap",
/**
 * Why events may be missing here.
 */
reason: GapReason, }
| { "type": "server-event",
/**
 * The `kind` of an Agent Server event that has no counterpart above.
 */
kind: string, raw: ConversationEvent, };

/**
 * A command, in the shape of its envelope frame.
 */
export type AgentCommand = { "type": "user-message", id: string, content: readonly ContentBlock[], }
| { "type": "approve-tool", id: string, toolCallId: string, }
| { "type": "reject-tool", id: string, toolCallId: string, reason?: string, }
| { "type": "submit-elicitation", id: string, elicitationId: string, value: unknown, }
| { "type": "abort", id: string, };
