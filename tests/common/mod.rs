//! What the native tests share: a value handle, and a driver on simulated time.

// Each test crate uses its own part of this.
#![allow(dead_code)]

pub mod driver;
pub mod json;
mod json_serde;

use conversation_event_stream::{
    agent::{Agent, Protocol, chat::Chat},
    connection::{Connection, Settings},
    stream::{State, Stream},
    value::Value,
};
use json::Json;

pub const KEY: &str = "key-that-must-not-leak";

fn link(settings: Settings) -> Connection<Json> {
    Connection::new(settings, || fastrand::u32(..))
}

pub fn reconnecting() -> Settings {
    Settings { reconnect: true, ..Settings::default() }
}

pub fn new_stream(settings: Settings) -> Stream<Json> {
    let state =
        State { is_connected: false, is_reconnecting: false, attempt_count: 0, error: None };
    Stream::new(link(settings), state)
}

/// `earlier` is the client that this one follows after a `disconnect()`.
pub fn new_agent(
    protocol: Box<dyn Protocol<Json>>,
    earlier: Option<&mut Agent<Json>>,
) -> Agent<Json> {
    let remains = earlier.map_or(Json::undefined(), |agent| Json::object(&agent.chat.remains()));
    let settings = Settings { quick_retry: true, ..reconnecting() };
    Agent::new(Chat::new(link(settings), &remains, u32::MAX), protocol)
}
