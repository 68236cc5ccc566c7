//! The connection machine's timings, on simulated time.

#![cfg(not(target_arch = "wasm32"))]

#[path = "../common/mod.rs"]
mod common;
mod dead_links;
mod retries;
mod rig;
