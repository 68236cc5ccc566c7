//! The exports behind `events()`.
//!
//! A loop is a plain object. While its client runs, the core holds its place. When the client
//! ends, the loop is handed its `unread` events, newest first, and the `error` to throw after them.

use super::{
    agent::{call, machine},
    http::settle,
    js::Js,
    registry,
};
use crate::{agent::Agent, client::Effect, error::Error, value::Value};
use js_sys::Promise;
use wasm_bindgen::prelude::*;

/// The next of an ended loop; undefined once it is done.
fn next_unread(reader: &Js) -> Result<Js, Js> {
    if let Ok(event) = reader.get("unread").invoke("pop", &[])
        && event.exists()
    {
        return Ok(event);
    }
    let error = reader.get("error");
    reader.put("error", &Js::undefined());
    if error.exists() { Err(error) } else { Ok(error) }
}

/// Touches only the library's own objects, so it may run during a borrow.
pub fn end_loops(slot: &Js, agent: &mut Agent<Js>) {
    let error = agent.ending().cloned().unwrap_or_else(Js::undefined);
    let chat = &mut agent.chat;
    // A loop that starts after a failure still gets what led up to it.
    let late = Js::object();
    if error.exists() {
        chat.events.open(&late, None);
    }
    slot.put("lateLoop", &late);
    while let Some(unread) = chat.events.end_one(&chat.requests) {
        let reader = unread.key;
        drop(unread.events.invoke("reverse", &[]));
        reader.put("unread", &unread.events);
        reader.put("error", &error);
        for ticket in unread.waiting {
            chat.effects.push_back(Effect::Settle(ticket, next_unread(&reader)));
        }
    }
}

/// Starts a loop unless it runs or has ended, and with a ticket asks it for its next event.
fn step(slot: &Js, reader: &Js, ticket: &Js, may_wait: bool) -> Result<(), Error> {
    if !reader.get("unread").exists() {
        if slot.get("id").exists() || !slot.get("lateLoop").exists() {
            return call(slot, &mut |agent| {
                agent.chat.events.open(reader, ticket.clone().present())
            });
        }
        // A loop that starts just ahead of a new `connect()` is meant for that connection.
        if may_wait {
            let later = Js(Promise::resolve(&ticket.0).into());
            drop(later.invoke("then", &[&registry::bound("rejoin", slot, reader)]));
            return Ok(());
        }
        let late = slot.get("lateLoop");
        reader.put("unread", &late.get("unread").present().unwrap_or_else(Js::list));
        reader.put("error", &late.get("error"));
    }
    if ticket.exists() {
        settle(ticket, next_unread(reader));
    }
    Ok(())
}

#[wasm_bindgen]
pub fn events_step(slot: JsValue, reader: JsValue, ticket: JsValue) -> Result<(), Error> {
    step(&Js(slot), &Js(reader), &Js(ticket), true)
}

#[wasm_bindgen]
pub fn rejoin(slot: JsValue, reader: JsValue, ticket: JsValue) {
    // Only a client that has to be made can fail, and here there is one or none is made.
    drop(step(&Js(slot), &Js(reader), &Js(ticket), false));
}

#[wasm_bindgen]
pub fn events_close(slot: JsValue, reader: JsValue) {
    let reader = Js(reader);
    reader.put("unread", &Js::list());
    reader.put("error", &Js::undefined());
    let driver = registry::of_slot(&Js(slot));
    let waiting = driver.and_then(|driver| Some(machine(&driver)?.chat.events.close(&reader)));
    for ticket in waiting.into_iter().flatten() {
        settle(&ticket, Ok(Js::undefined()));
    }
}
