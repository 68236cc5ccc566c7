//! The exports and effects of `AgentClient`.

use super::{
    address::Url,
    driver::{Driver, Machine, new_link},
    http,
    js::{Js, report_uncaught},
    options::{self, Kind},
    registry,
};
use crate::{
    agent::{
        Agent, Protocol,
        chat::Chat,
        command::{Command, text_content},
    },
    connection::SocketId,
    endpoint::invalid_url,
    error::{Code, Error},
    protocol::{
        envelope::Envelope,
        rest::{Failure, Request, Route},
        session::Session,
    },
    value::Value,
};
use std::{cell::RefMut, rc::Rc};
use wasm_bindgen::prelude::*;

pub fn machine(driver: &Driver) -> Option<RefMut<'_, Agent<Js>>> {
    let agent = RefMut::filter_map(driver.machine(), |machine| match machine {
        Machine::Agent(agent) => Some(&mut **agent),
        Machine::Stream(_) => None,
    });
    agent.ok()
}

/// A copy that holds only JSON, so that neither getters nor later changes reach the core.
fn detach(value: &Js) -> Result<(Js, u32), Error> {
    let text = value.stringify().map_err(|thrown| http::not_json(&thrown))?;
    Ok(text.parse().map_or((Js::undefined(), 0), |copy| (copy, text.byte_size())))
}

fn create(slot: &Js) -> Result<Rc<Driver>, Error> {
    let options = slot.get("options");
    let settings = options::settings(&options, true)?;
    let on_session = match options.text("protocol") {
        Some(protocol) => protocol.is("agent-server"),
        // A bad address is reported when it is dialled.
        None => Url::from_option(&options, "url").is_ok_and(|url| url.socket().is_some()),
    };
    let protocol: Box<dyn Protocol<Js>> = if on_session {
        Box::new(Session::default())
    } else {
        let config = options.get("config").present().unwrap_or_else(Js::object);
        Box::new(Envelope::new(detach(&config)?.0))
    };
    let max_items = options::number(&options, "maxTranscriptItems", Kind::Positive)?;
    let chat = Chat::new(new_link(settings), slot, max_items.unwrap_or(u32::MAX));
    Ok(Driver::create(slot, Machine::Agent(Box::new(Agent::new(chat, protocol))), Some(on_session)))
}

/// Applies a call to the slot's client, which is made anew after a disconnect.
pub fn call(slot: &Js, action: &mut dyn FnMut(&mut Agent<Js>)) -> Result<(), Error> {
    // A client that was ended from inside `createWebSocket` has not been drained since.
    let driver = registry::of_slot(slot).inspect(|driver| retire_if_ended(driver));
    let driver = driver.filter(|driver| !driver.retired.get()).map_or_else(|| create(slot), Ok)?;
    driver.sync_time();
    if let Some(mut agent) = machine(&driver) {
        action(&mut agent);
    }
    driver.drain();
    Ok(())
}

/// Moves what outlives a client into the JavaScript heap, before anybody hears that it has ended.
pub fn retire_if_ended(driver: &Driver) {
    let ended = machine(driver).filter(|agent| agent.ending().is_some() && !driver.retired.get());
    let Some(mut agent) = ended else { return };
    let slot = driver.slot();
    for (name, value) in &agent.chat.remains() {
        slot.put(name, value);
    }
    super::events::end_loops(&slot, &mut agent);
    drop(agent);
    driver.retire();
    // Writes are left to finish, so that `abort()` may be followed by `disconnect()`.
    for (_, route, controller) in driver.requests.take() {
        if route.is_read() {
            drop(controller.invoke("abort", &[]));
        }
    }
}

pub fn publish(driver: &Driver, snapshot: &Js) {
    let slot = driver.slot();
    if !driver.retired.get() {
        slot.put("snapshot", snapshot);
    }
    let listeners = slot.get("listeners");
    for listener in listeners.copy().members().filter(|listener| listeners.has(listener)) {
        // A listener may have caused a newer snapshot, which an older one must not follow.
        if let Err(thrown) = listener.call(&Js::undefined(), &slot.get("snapshot")) {
            report_uncaught(&thrown.0);
        }
    }
}

pub fn write_command(driver: &Driver, socket: SocketId, frame: &Js) {
    let (options, id) = (driver.options(), frame.get("id"));
    let encoded = match options.get("encodeCommand").present() {
        Some(encode) => encode.call(&options, frame),
        None => Ok(frame.clone()),
    };
    let text =
        encoded.and_then(|frame| if frame.is_string() { Ok(frame) } else { frame.stringify() });
    let error = match text {
        Ok(text) if text.is_string() => return driver.write(socket, &text),
        Ok(_) => options::invalid("encodeCommand", "A function must return the frame"),
        Err(thrown) => options::threw(Code::InvalidOption, "encodeCommand", &thrown),
    };
    if let Some(mut agent) = machine(driver) {
        agent.handle_unsent(&id, &error);
    }
}

pub fn fetch(driver: &Driver, request_id: u32, request: Request<Js>) {
    let (driver_id, route) = (driver.id, request.route);
    let then = move |response: Result<Js, Failure>, key: &Js| {
        let Some(driver) = registry::find(driver_id) else { return };
        driver.take_request(request_id);
        driver.sync();
        if key.exists() {
            driver.link().key = key.clone();
        }
        if let Some(mut agent) = machine(&driver) {
            agent.handle_response(request_id, response);
        }
        driver.drain();
    };
    let options = driver.options();
    let target = Url::from_option(&options, "url").and_then(|url| {
        let message = "The REST address follows from a URL that ends in /sockets/session/ID";
        let (_, id) = url.socket().ok_or_else(|| invalid_url(message))?;
        Ok((url, id))
    });
    // These rest on a view that was fresh a moment ago, so they cannot wait for a key function.
    let options = if matches!(route, Route::Respond | Route::Run) {
        let confirmed = Js::object();
        confirmed.put("sessionApiKey", &driver.link().key);
        confirmed
    } else {
        options
    };
    match target {
        Ok((url, id)) => {
            let controller =
                http::fetch(&options, "sessionApiKey", (url, id), request, Box::new(then));
            driver.requests.borrow_mut().push((request_id, route, controller));
        }
        Err(error) => then(Err(Failure::Unsent(error)), &Js::undefined()),
    }
}

#[wasm_bindgen]
pub fn agent_check(options: JsValue) -> Result<(), Error> {
    let options = Js(options);
    options::settings(&options, true).and_then(|_| detach(&options.get("config"))).map(drop)
}

#[wasm_bindgen]
pub fn agent_connect(slot: JsValue, ticket: JsValue) -> Result<(), Error> {
    let (slot, ticket) = (Js(slot), Js(ticket));
    // The Agent Server takes 10 s to refuse a socket that opened before there was a key.
    let has_new_key = registry::of_slot(&slot).is_some_and(|driver| {
        let socket = driver.link().open_socket();
        socket.and_then(|socket| driver.new_key(socket)).is_some()
    });
    call(&slot, &mut |agent| {
        if has_new_key {
            agent.chat.link.replace();
        }
        agent.connect(ticket.clone());
    })
}

#[wasm_bindgen]
pub fn agent_disconnect(slot: JsValue) -> Result<(), Error> {
    let slot = Js(slot);
    if !slot.get("id").exists() && slot.get("snapshot").field_is("status", "closed") {
        return Ok(());
    }
    call(&slot, &mut Agent::disconnect)
}

/// Brings the slot's snapshot level with what the application has been told.
#[wasm_bindgen]
pub fn agent_refresh(slot: JsValue) {
    let slot = Js(slot);
    let owed = registry::of_slot(&slot).and_then(|driver| machine(&driver)?.owed_snapshot());
    if let Some(snapshot) = owed {
        slot.put("snapshot", &snapshot);
    }
}

/// `kind` counts through text, content, approve, reject, elicitation and abort.
#[wasm_bindgen]
pub fn agent_command(
    slot: JsValue,
    kind: u8,
    key: JsValue,
    data: JsValue,
    ticket: JsValue,
) -> Result<(), Error> {
    let (key, ticket) = (Js(key), Js(ticket));
    let detached = detach(&Js(data));
    call(&Js(slot), &mut |agent| {
        let (data, bytes) = match &detached {
            Ok((data, bytes)) => (data.clone(), *bytes),
            Err(error) => return agent.chat.refuse(ticket.clone(), error),
        };
        let (id, key) = (agent.next_command_id(), key.clone());
        let command = match kind {
            0 => Command::UserMessage { id, content: text_content(&data) },
            1 => Command::UserMessage { id, content: data },
            2 => Command::ApproveTool { id, tool_call_id: key },
            3 => Command::RejectTool { id, tool_call_id: key, reason: data.present() },
            4 => Command::SubmitElicitation { id, elicitation_id: key, value: data },
            _ => Command::Abort { id },
        };
        agent.submit(command, bytes, ticket.clone());
    })
}
