//! What goes into a connection, and what comes out of it.

use crate::{
    Millis,
    client::Frame,
    error::{Code, Error},
    value::{Value, digits},
};

/// Sockets are numbered, so that an old one's events can be ignored.
pub type SocketId = u32;

#[derive(Clone, Copy)]
pub struct Settings {
    pub reconnect: bool,
    pub max_attempts: u32,
    pub initial_delay: Option<Millis>,
    pub max_delay: Millis,
    pub handshake_timeout: Millis,
    /// Retry at once after a healthy connection, unless `initial_delay` is given.
    pub quick_retry: bool,
    /// The key comes from a function, so a refused one may be followed by a good one.
    pub fresh_keys: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            reconnect: false,
            max_attempts: u32::MAX,
            initial_delay: None,
            max_delay: 30_000,
            handshake_timeout: 10_000,
            quick_retry: false,
            fresh_keys: false,
        }
    }
}

/// Hints from the page about the state of the network.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// The page is in use again.
    Shown,
    /// Every existing socket is in doubt: the network changed, or the machine slept long.
    Moved,
    /// The page is leaving, and an open socket would keep it out of the back/forward cache.
    Leaving,
}

/// How to part with a socket. Its `close` event is never waited for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Farewell {
    /// It has closed, and the application knows.
    Gone,
    /// Close it unnoticed.
    Silent,
    /// Close it, and report its `close` event unless the client has started again.
    Stopped,
    /// Close it, and report its `close` event.
    Abandoned,
    /// It failed to open and closes by itself; report its `close` event.
    Failed,
}

pub struct Loss<J> {
    /// Nothing for an orderly close.
    pub error: Option<Error>,
    /// The platform's event, where there was one.
    pub event: Option<J>,
    pub was_open: bool,
}

pub enum LinkEvent<J> {
    Dial(SocketId),
    /// Send the protocol's first frame.
    Greet(SocketId),
    Probe(SocketId),
    Release(SocketId, Farewell),
    Opened(J),
    /// An open socket fired `error`; its `close` follows.
    Faltered(J),
    Lost(Loss<J>),
    /// A standby has taken over, with the frames that it has received so far.
    Replaced {
        frames: Vec<Frame<J>>,
        dead: bool,
    },
    Retrying {
        attempt: u32,
        delay: Millis,
    },
    /// `exhausted` where retries were allowed and are used up.
    GaveUp {
        exhausted: Option<Error>,
    },
}

pub const AUTH_FAILED: u16 = 4001;

/// The error that a close code stands for, and whether it rules out another attempt.
pub fn close_error<J: Value>(code: u16, reason: &str) -> (Option<Error>, bool) {
    let error = match code {
        1000 => return (None, false),
        AUTH_FAILED => Error::auth_failed(),
        4004 => Error::not_found(),
        // In Docker mode the Agent Server reports an unknown conversation like this.
        1008 => Error::new(Code::NotFound, "The server refused. Check the conversation id and key"),
        _ => Error::new(Code::ConnectionLost, "The connection ended. Check the network and server"),
    };
    let is_final = !error.code.retryable();
    let error = error.about("WebSocket closed with code ").about(&digits::<J>(code.into()));
    (Some(if reason.is_empty() { error } else { error.about(": ").about(reason) }), is_final)
}
