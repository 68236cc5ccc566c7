//! What a stream shows to its application.

use serde::Serialize;

/// The connection's state, as `onStateChange` reports it.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(concrete(J = ()), rename = "ConversationEventStreamState"))]
#[serde(rename_all = "camelCase")]
pub struct State<J> {
    /// Whether `send` can be called.
    pub is_connected: bool,
    /// Whether another attempt is planned or under way.
    pub is_reconnecting: bool,
    /// Retries so far; 0 while connected.
    pub attempt_count: u32,
    /// Why the last connection or attempt ended.
    #[cfg_attr(test, ts(type = "StreamError | null"))]
    pub error: Option<J>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callback {
    StateChange,
    Open,
    Close,
    Error,
    Message,
    /// With the parsed frame.
    Event,
    /// As `Event`, with text that is still to be parsed if the application listens.
    UnparsedEvent,
}
