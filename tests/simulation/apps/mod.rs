//! Applications that use a client at random, and hold it to its guarantees.

mod chat;
mod envelope_chat;
mod session_chat;
mod stream;

pub use envelope_chat::EnvelopeChat;
pub use session_chat::SessionChat;
pub use stream::StreamApp;

/// Ends a verdict unless a condition holds.
macro_rules! require {
    ($condition:expr, $($reason:tt)*) => {
        if !$condition {
            return Err(format!($($reason)*));
        }
    };
}
use require;
