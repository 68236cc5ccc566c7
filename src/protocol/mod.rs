//! One module for each wire protocol.

pub mod envelope;
pub mod events_cursor;
mod recent_ids;
pub mod rest;
pub mod sequence;
pub mod session;
pub mod session_cursor;

use crate::{error::Error, limits, value::Value};
use serde::Serialize;

/// What a frame is to a stream that resumes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Novelty {
    /// A stored event that has not been delivered.
    New,
    /// Not to be delivered: known already, or from before the stream began.
    Old,
    /// What the server says to every new socket.
    Greeting,
    /// Never stored, so never repeated.
    Transient,
}

pub fn read_frame<J: Value>(text: &J) -> Result<J, Error> {
    text.parse_within(limits::INCOMING_FRAME).ok_or_else(|| {
        if text.length() > limits::INCOMING_FRAME {
            Error::frame_too_large()
        } else {
            Error::invalid_frame()
        }
    })
}

/// The first frame on both Agent Server sockets.
pub fn auth_frame<J: Value>(key: &J) -> Option<J> {
    #[derive(Serialize)]
    #[serde(tag = "type", rename = "auth")]
    struct Auth<'a, J> {
        session_api_key: &'a J,
    }
    key.exists().then(|| J::from_data(&Auth { session_api_key: key }))
}

/// Text that is no JSON gets an `error` frame from the session socket, for one line in its log.
/// Never send it to a socket that may be waiting for a tool, as one is before its first frame and
/// after a message: the server then stops reading pongs too, and closes the socket.
pub const SESSION_PROBE: &str = "ping";

pub fn is_probe_answer<J: Value>(frame: &J) -> bool {
    frame.field_is("type", "error") && frame.field_is("code", "JSONDecodeError")
}

pub fn is_snapshot<J: Value>(event: &J) -> bool {
    event.field_is("key", "full_state")
}

/// Whether the agent is at work, if this Agent Server event says so either way.
pub fn is_running<J: Value>(event: &J) -> Option<bool> {
    let key = event.text("key")?;
    if key.is("execution_status") {
        Some(event.field_is("value", "running"))
    } else {
        key.is("full_state").then(|| event.get("value").field_is("execution_status", "running"))
    }
}
