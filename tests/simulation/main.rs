//! Both clients against models of their servers, under seeded faults.
//!
//! `SIMULATION_SEEDS=200000 cargo test --test simulation` runs a million seeds, that many
//! for each of the five tests. `SIMULATION_SEED=7 cargo test --test simulation NAME` replays one
//! and prints its trace.

#![cfg(not(target_arch = "wasm32"))]

#[macro_use]
mod trace;

mod agenda;
mod agent_server;
mod apps;
#[path = "../common/mod.rs"]
mod common;
mod envelope_server;
mod faults;
mod network;
mod wiring;
mod world;

use apps::{EnvelopeChat, SessionChat, StreamApp};
use conversation_event_stream::endpoint::SocketKind;
use std::{env, panic};

const DEFAULT_SEEDS: u64 = 1_000;
const FAILURES_SHOWN: usize = 10;

fn setting(name: &str) -> Option<u64> {
    Some(env::var(name).ok()?.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

fn for_each_seed(simulate: fn()) {
    let run = |seed| {
        fastrand::seed(seed);
        simulate();
    };
    if let Some(seed) = setting("SIMULATION_SEED") {
        trace::ENABLED.set(true);
        return run(seed);
    }
    let failures: Vec<u64> = (0..setting("SIMULATION_SEEDS").unwrap_or(DEFAULT_SEEDS))
        .filter(|seed| panic::catch_unwind(|| run(*seed)).is_err())
        .inspect(|seed| println!("Replay it with SIMULATION_SEED={seed}"))
        .take(FAILURES_SHOWN)
        .collect();
    assert!(failures.is_empty(), "failing seeds: {failures:?}");
}

#[test]
fn stream_on_the_events_socket() {
    for_each_seed(|| StreamApp::world(SocketKind::Events).run());
}

#[test]
fn stream_on_the_session_socket() {
    for_each_seed(|| StreamApp::world(SocketKind::Session).run());
}

#[test]
fn chat_on_the_agent_server() {
    for_each_seed(|| SessionChat::world(false).run());
}

#[test]
fn chat_on_the_agent_server_with_rest_blocked() {
    for_each_seed(|| SessionChat::world(true).run());
}

#[test]
fn chat_on_an_envelope_server() {
    for_each_seed(|| EnvelopeChat::world().run());
}
