//! The vocabulary of `events()`, whatever the protocol.

use serde::Serialize;

/// How a run ended, or paused for an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum RunOutcome {
    Completed,
    Error,
    Aborted,
    AwaitingInput,
}

/// An event of a type that this version knows.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(concrete(J = crate::typescript::Text)))]
#[cfg_attr(test, ts(rename = "KnownAgentEvent"))]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Event<J> {
    RunStarted,
    AssistantDelta {
        /// More of the assistant's text.
        text: J,
        #[cfg_attr(test, ts(optional, as = "Option<String>"))]
        message_id: J,
    },
    ReasoningDelta {
        /// More of the assistant's reasoning.
        text: J,
        #[cfg_attr(test, ts(optional, as = "Option<String>"))]
        message_id: J,
    },
    AssistantReset {
        /// The draft whose text so far is void.
        #[cfg_attr(test, ts(optional, as = "Option<String>"))]
        message_id: J,
    },
    AssistantMessage {
        /// The whole text, which replaces the draft.
        text: J,
        #[cfg_attr(test, ts(optional, as = "Option<String>"))]
        message_id: J,
    },
    UserMessage {
        id: J,
        /// A message that the server has stored, from this client or another.
        #[cfg_attr(test, ts(type = "readonly ContentBlock[]"))]
        content: J,
    },
    ToolCall {
        tool_call_id: J,
        tool_name: J,
        #[cfg_attr(test, ts(type = "unknown"))]
        args: J,
    },
    ToolResult {
        tool_call_id: J,
        /// False for a failed, invalid or rejected call.
        ok: bool,
        #[cfg_attr(test, ts(type = "unknown"))]
        result: J,
    },
    ApprovalRequired {
        /// What `approveTool` and `rejectTool` take.
        tool_call_id: J,
        tool_name: J,
        #[cfg_attr(test, ts(type = "unknown"))]
        args: J,
    },
    ElicitationRequired {
        /// What `submitElicitation` takes.
        elicitation_id: J,
        #[cfg_attr(test, ts(optional, as = "Option<String>"))]
        message: J,
        /// A JSON Schema for the answer.
        #[cfg_attr(test, ts(optional, type = "Record<string, unknown>"))]
        schema: Option<J>,
    },
    Status {
        #[cfg_attr(test, ts(optional, as = "Option<String>"))]
        message: J,
    },
    RunFinished {
        /// `awaiting-input` is a pause; the others end the run.
        status: RunOutcome,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional, type = "unknown"))]
        error: Option<J>,
    },
    Ready {
        #[cfg_attr(test, ts(type = "readonly Tool[]"))]
        tools: J,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional))]
        session_id: Option<J>,
    },
    Reconnecting {
        /// Retries counted against `maxAttempts` so far.
        attempt: u32,
        delay_ms: u32,
    },
    Error {
        /// A lost connection, a failed command or a skipped frame.
        #[cfg_attr(test, ts(type = "StreamError"))]
        error: J,
    },
    Gap {
        /// Why events may be missing here.
        reason: GapReason,
    },
    ServerEvent {
        /// The `kind` of an Agent Server event that has no counterpart above.
        kind: J,
        #[cfg_attr(test, ts(type = "ConversationEvent"))]
        raw: J,
    },
    /// An envelope server's event, as it came.
    #[serde(skip)]
    Whole(J),
}

/// Why events may be missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum GapReason {
    /// The server did not send them again.
    NotReplayed,
    TooLarge,
    /// The loop fell too far behind.
    QueueFull,
}
