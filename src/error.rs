//! Errors: a stable code, and a message that says what to do.

use serde::Serialize;

/// The stable identifier of a `StreamError`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "StreamErrorCode"))]
#[serde(rename_all = "snake_case")]
pub enum Code {
    AuthFailed,
    NotFound,
    Refused,
    CredentialsInUrl,
    InvalidUrl,
    InvalidOption,
    InvalidFrame,
    NoWebsocket,
    NotOpen,
    NotPending,
    NotStarted,
    HandshakeTimeout,
    ConnectionLost,
    RetriesExhausted,
    ProtocolMismatch,
    Unconfirmed,
    TooLarge,
    QueueFull,
    Unsupported,
    RestUnreachable,
    WasmBlocked,
}

impl Code {
    /// Whether the same action may succeed later with nothing changed.
    pub fn retryable(self) -> bool {
        matches!(
            self,
            Self::NotOpen
                | Self::HandshakeTimeout
                | Self::ConnectionLost
                | Self::RetriesExhausted
                | Self::QueueFull
                | Self::RestUnreachable
        )
    }
}

/// One pointer wide, so that every `Result` stays small.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(Box<Facts>);

impl std::ops::Deref for Error {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Facts {
    pub code: Code,
    pub message: &'static str,
    /// The particular cause. It may quote a server, so the key is masked in it.
    pub detail: String,
    /// An HTTP status for `status`, or a number of sends for `count`.
    pub figure: Option<(&'static str, u32)>,
}

impl Error {
    #[inline(never)]
    pub fn new(code: Code, message: &'static str) -> Self {
        Self(Box::new(Facts { code, message, detail: String::new(), figure: None }))
    }

    #[inline(never)]
    pub fn about(mut self, detail: &str) -> Self {
        self.0.detail.push_str(detail);
        self
    }

    pub fn with(mut self, name: &'static str, figure: u32) -> Self {
        self.0.figure = Some((name, figure));
        self
    }

    pub fn auth_failed() -> Self {
        Self::new(Code::AuthFailed, "The server refused the key. Check sessionApiKey")
    }

    pub fn not_found() -> Self {
        Self::new(Code::NotFound, "The server has no such conversation. Check the id and address")
    }

    pub fn dead_link() -> Self {
        Self::new(Code::ConnectionLost, "The connection stopped answering. Check the network")
    }

    pub fn unconfirmed() -> Self {
        Self::new(
            Code::Unconfirmed,
            "The server did not confirm what was sent. Check whether it arrived before repeating it",
        )
    }

    pub fn frame_too_large() -> Self {
        Self::new(Code::TooLarge, "A frame over 64 Mi characters was not read. Send smaller events")
    }

    pub fn invalid_frame() -> Self {
        Self::new(
            Code::InvalidFrame,
            "A frame that is no JSON or has the wrong shape was skipped. Check the server",
        )
    }
}
