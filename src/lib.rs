//! A transport for AI agents. Everything outside `web` is free of I/O and of browser types:
//! inputs go in through `handle_*`, and [`client::Effect`]s come out through `poll`.

// A panic would poison every client on the page.
#![cfg_attr(
    not(test),
    deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)
)]

pub mod agent;
pub mod client;
pub mod connection;
pub mod endpoint;
pub mod error;
pub mod limits;
pub mod protocol;
pub mod stream;
pub mod value;

#[cfg(target_arch = "wasm32")]
pub mod web;

#[cfg(test)]
mod typescript;

/// A time or a duration in milliseconds.
pub type Millis = u64;

/// The earlier of two optional deadlines.
pub fn earliest(a: Option<Millis>, b: Option<Millis>) -> Option<Millis> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.min(b)),
        _ => a.or(b),
    }
}

/// Takes the head of a short queue. Each kind of `VecDeque` would add a kilobyte to the download.
fn shift<T>(queue: &mut Vec<T>) -> Option<T> {
    (!queue.is_empty()).then(|| queue.remove(0))
}

/// What a send is allowed on top of any timeout: enough for an uplink of 25 KB a second.
fn upload_time(bytes: u32) -> Millis {
    Millis::from(bytes / 25)
}
