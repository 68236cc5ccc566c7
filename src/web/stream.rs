//! The exports and callbacks of `ConversationEventStream`.

use super::{
    address::{Url, segment},
    driver::{Driver, Machine, new_link},
    js::Js,
    options, registry,
};
use crate::{
    connection::Settings,
    endpoint::SocketKind,
    error::{Code, Error},
    limits,
    protocol::read_frame,
    stream::{Callback, State, Stream},
    value::Value,
};
use std::{cell::RefMut, rc::Rc};
use wasm_bindgen::prelude::*;
use web_sys::{Event, WebSocket};

fn machine(driver: &Driver) -> Option<RefMut<'_, Stream<Js>>> {
    let stream = RefMut::filter_map(driver.machine(), |machine| match machine {
        Machine::Stream(stream) => Some(&mut **stream),
        Machine::Agent(_) => None,
    });
    stream.ok()
}

/// Applies a call to the slot's stream, which is made anew after a stop.
fn call(slot: &Js, settings: Settings, action: fn(&mut Stream<Js>)) {
    let driver = registry::of_slot(slot).unwrap_or_else(|| {
        let last = slot.get("state");
        let state = State {
            is_connected: false,
            is_reconnecting: false,
            attempt_count: last.integer("attemptCount").unwrap_or(0) as u32,
            error: last.get("error").present(),
        };
        let stream = Stream::new(new_link(settings), state);
        Driver::create(slot, Machine::Stream(Box::new(stream)), None)
    });
    driver.sync();
    driver.link().settings = settings;
    if let Some(mut stream) = machine(&driver) {
        action(&mut stream);
    }
    driver.drain();
}

pub fn retire(driver: &Driver) {
    let state = machine(driver).map(|stream| Js::from_data(stream.state()));
    driver.slot().put("state", &state.unwrap_or_else(Js::undefined));
    driver.retire();
}

/// Stands in for a socket's event where the stream itself has ended or replaced a connection.
fn made_up_event(name: &str) -> Option<Js> {
    let event = Js(Event::new(name).ok()?.into());
    if name == "close" {
        event.put("code", &Js::number(1006.0));
        event.put("reason", &Js::string(""));
        event.put("wasClean", &Js(JsValue::FALSE));
    }
    Some(event)
}

pub fn notify(slot: &Js, callback: Callback, value: Option<Js>) {
    let (name, event) = match callback {
        Callback::Message => ("onMessage", ""),
        Callback::Event => ("onEvent", ""),
        Callback::UnparsedEvent => return value.iter().for_each(|text| parse_for(slot, text)),
        Callback::StateChange => ("onStateChange", ""),
        Callback::Open => ("onOpen", "open"),
        Callback::Close => ("onClose", "close"),
        Callback::Error => ("onError", "error"),
    };
    if let Some(value) = value.or_else(|| made_up_event(event)) {
        slot.call_option(name, &value);
    }
}

fn parse_for(slot: &Js, text: &Js) {
    if slot.has_option("onEvent") {
        match read_frame(text) {
            Ok(event) => slot.call_option("onEvent", &event),
            Err(error) => slot.call_option("onInvalidFrame", &Js(error.into())),
        }
    }
}

fn settings(slot: &Js) -> Result<Settings, Error> {
    options::settings(&slot.get("options"), false)
}

#[wasm_bindgen]
pub fn build_url(host: JsValue, id: JsValue, session: bool) -> Result<JsValue, Error> {
    let kind = if session { SocketKind::Session } else { SocketKind::Events };
    let url = Url::parse(&options::check("host", Js(host), options::Kind::Address)?)?;
    url.point_at_socket(kind, &segment(&Js(id))?);
    Ok(url.href().0)
}

#[wasm_bindgen]
pub fn stream_configure(slot: JsValue, options: JsValue) -> Result<(), Error> {
    let (slot, options) = (Js(slot), Js(options));
    let settings = options::settings(&options, false)?;
    slot.put("options", &options);
    if let Some(driver) = registry::of_slot(&slot) {
        driver.sync();
        driver.link().settings = settings;
        if !driver.is_nested() {
            driver.drain();
        }
    }
    Ok(())
}

#[wasm_bindgen]
pub fn stream_start(slot: JsValue) -> Result<(), Error> {
    let slot = Js(slot);
    call(&slot, settings(&slot)?, Stream::start);
    Ok(())
}

#[wasm_bindgen]
pub fn stream_reconnect(slot: JsValue) -> Result<(), Error> {
    let slot = Js(slot);
    call(&slot, settings(&slot)?, Stream::reconnect);
    Ok(())
}

#[wasm_bindgen]
pub fn stream_stop(slot: JsValue) {
    let slot = Js(slot);
    // Called from the callback that announces a stop, it would announce one for ever.
    if !registry::of_slot(&slot).is_some_and(|driver| driver.is_nested() && driver.is_stopped()) {
        call(&slot, Settings::default(), Stream::stop);
    }
}

fn ready_state(socket: &Js) -> u16 {
    socket.get("readyState").as_number().map_or(WebSocket::CLOSED, |state| state as u16)
}

#[wasm_bindgen]
pub fn stream_ready_state(slot: JsValue) -> u16 {
    let Some(driver) = registry::of_slot(&Js(slot)) else { return WebSocket::CLOSED };
    let id = driver.link().socket();
    // While a key is awaited there is no socket yet.
    id.map_or(WebSocket::CLOSED, |id| {
        driver.socket(id).map_or(WebSocket::CONNECTING, |s| ready_state(&s))
    })
}

fn open_socket(slot: &Js) -> Option<(Rc<Driver>, Js)> {
    let driver = registry::of_slot(slot)?;
    let id = driver.link().open_socket()?;
    let socket = driver.socket(id).filter(|socket| ready_state(socket) == WebSocket::OPEN)?;
    Some((driver, socket))
}

#[wasm_bindgen]
pub fn stream_send(slot: JsValue, data: JsValue) -> Result<(), JsValue> {
    let data = Js(data);
    let Some((driver, socket)) = open_socket(&Js(slot)) else {
        let message = "The conversation event stream is not open. Wait for isConnected";
        return Err(Error::new(Code::NotOpen, message).into());
    };
    let bytes = match data.length() {
        // Counting a text's bytes takes a copy, so it is done only near the limit.
        length if data.is_string() && length <= limits::OUTGOING_FRAME / 3 => length,
        _ if data.is_string() => data.byte_size(),
        _ => {
            let message = "Send a string, a Blob or a buffer. Objects need JSON.stringify";
            let size = data.integer("byteLength").or_else(|| data.integer("size"));
            size.ok_or_else(|| options::invalid("send", message))? as u32
        }
    };
    driver.sync_time();
    if let Some(mut stream) = machine(&driver) {
        stream.check_size(bytes)?;
        stream.handle_sent(&data, bytes);
    }
    let sent = socket.get("send").call(&socket, &data);
    if !driver.is_nested() {
        driver.drain();
    }
    sent.map(drop).map_err(|thrown| thrown.0)
}
