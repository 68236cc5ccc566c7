//! What an `AgentClient` shows to its application.

use serde::Serialize;

/// The state of the link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ConnectionStatus"))]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Idle,
    Connecting,
    Ready,
    Reconnecting,
    Error,
    Closed,
}

/// The state of the agent. A dropped link never changes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum RunStatus {
    Idle,
    Running,
    AwaitingInput,
    Completed,
    Aborted,
    Error,
}

/// How far a user's message has come. `unconfirmed` may have arrived; `failed` has not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Delivery {
    Queued,
    Sending,
    Delivered,
    Unconfirmed,
    Failed,
}

/// How far a tool call has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum ToolState {
    AwaitingApproval,
    Running,
    Done,
    Rejected,
}

/// One row of a transcript. It keeps its `id` for good, and its identity while it is unchanged.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(concrete(J = crate::typescript::Text)))]
#[cfg_attr(test, ts(rename = "TranscriptItem"))]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Item<'a, J> {
    User {
        id: &'a J,
        /// The text blocks of `content`, joined.
        text: &'a J,
        #[cfg_attr(test, ts(type = "readonly ContentBlock[]"))]
        content: &'a J,
        delivery: Delivery,
        /// The Agent Server's event.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional, type = "ConversationEvent"))]
        raw: Option<&'a J>,
    },
    Assistant {
        id: &'a J,
        text: &'a J,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional))]
        reasoning: Option<&'a J>,
        streaming: bool,
        /// Some text went missing in a reconnect. The final message mends it.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional))]
        incomplete: Option<bool>,
        /// The Agent Server's event.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional, type = "ConversationEvent"))]
        raw: Option<&'a J>,
    },
    Tool {
        id: &'a J,
        tool_call_id: &'a J,
        tool_name: &'a J,
        #[cfg_attr(test, ts(type = "unknown"))]
        args: &'a J,
        state: ToolState,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional))]
        ok: Option<bool>,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional, type = "unknown"))]
        result: Option<&'a J>,
        /// The Agent Server's event for the call.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional, type = "ConversationEvent"))]
        raw: Option<&'a J>,
        /// The Agent Server's event for the result.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional, type = "ConversationEvent"))]
        raw_result: Option<&'a J>,
    },
    Status {
        id: &'a J,
        text: &'a J,
        /// The Agent Server's event.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional, type = "ConversationEvent"))]
        raw: Option<&'a J>,
    },
    Error {
        id: &'a J,
        text: &'a J,
        /// The Agent Server's event.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional, type = "ConversationEvent"))]
        raw: Option<&'a J>,
    },
}

/// Everything that a chat shows, at one moment. It is frozen.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(concrete(J = crate::typescript::Text)))]
#[serde(rename_all = "camelCase")]
pub struct Snapshot<'a, J> {
    pub status: Status,
    pub run_status: RunStatus,
    /// The tools that the agent has.
    #[cfg_attr(test, ts(type = "readonly Tool[]"))]
    pub tools: &'a J,
    #[cfg_attr(test, ts(type = "readonly TranscriptItem[]"))]
    pub transcript: &'a J,
    /// The oldest approval that has no answer yet.
    #[cfg_attr(test, ts(type = "ApprovalRequiredEvent | null"))]
    pub pending_approval: Option<&'a J>,
    /// The oldest elicitation that has no answer yet.
    #[cfg_attr(test, ts(type = "ElicitationRequiredEvent | null"))]
    pub pending_elicitation: Option<&'a J>,
    /// The last error, until the link recovers or the next command is given.
    #[cfg_attr(test, ts(type = "StreamError | null"))]
    pub error: Option<&'a J>,
}
