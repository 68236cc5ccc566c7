//! Reads and checks the application's options. Unknown ones are ignored.

use super::js::{Js, until_aborted};
use crate::{
    Millis,
    connection::Settings,
    error::{Code, Error},
    value::Value,
};
use js_sys::Promise;
use wasm_bindgen_futures::{JsFuture, spawn_local};

/// The longest delay that `setTimeout` takes.
pub const MAX_DELAY: Millis = i32::MAX as Millis;

#[derive(Clone, Copy)]
pub enum Kind {
    Flag,
    Number,
    Positive,
    Function,
    Object,
    Address,
    Key,
    Query,
    Protocol,
}

pub fn invalid(name: &str, message: &'static str) -> Error {
    Error::new(Code::InvalidOption, message).about(name)
}

/// An error for application code that threw.
pub fn threw(code: Code, name: &str, thrown: &Js) -> Error {
    let error = Error::new(code, "A function in the options threw. Mend it");
    error.about(name).about(": ").about(&thrown.thrown_text())
}

fn is_record(value: &Js) -> bool {
    value.0.is_object() && !value.is_list() && !value.get("then").exists()
}

pub fn check(name: &str, value: Js, kind: Kind) -> Result<Js, Error> {
    let (number, is_function) = (value.as_number().unwrap_or(-1.0), value.0.is_function());
    let (is_valid, message) = match kind {
        Kind::Flag => (value.as_bool().is_some(), "An option must be true or false"),
        Kind::Number => (number >= 0.0, "An option must be a number that is not negative"),
        Kind::Positive => (number >= 1.0, "An option must be a number of at least 1"),
        Kind::Function => (is_function, "An option must be a function"),
        Kind::Object => (is_record(&value), "An option must be an object"),
        Kind::Address => {
            (value.is_string() || value.get("href").is_string(), "An address must be a string")
        }
        Kind::Key => (value.is_string() || is_function, "A key must be a string or a function"),
        Kind::Query => {
            (is_record(&value) || is_function, "An option must be an object or a function")
        }
        Kind::Protocol => (
            value.is("envelope") || value.is("agent-server"),
            "An option must be 'envelope' or 'agent-server'",
        ),
    };
    if is_valid || !value.exists() { Ok(value) } else { Err(invalid(name, message)) }
}

/// An option of the right kind, or undefined or null.
pub fn read(options: &Js, name: &'static str, kind: Kind) -> Result<Js, Error> {
    if !is_record(options) {
        return Err(invalid("options", "An option must be an object"));
    }
    let value = options.read(name).map_err(|thrown| threw(Code::InvalidOption, name, &thrown))?;
    check(name, value, kind)
}

pub fn number(options: &Js, name: &'static str, kind: Kind) -> Result<Option<u32>, Error> {
    Ok(read(options, name, kind)?.as_number().map(|number| {
        let whole = number as u32;
        whole.saturating_add(u32::from(f64::from(whole) < number))
    }))
}

pub const STREAM: &[(&str, Kind)] = &[
    ("queryParams", Kind::Query),
    ("resume", Kind::Flag),
    ("onOpen", Kind::Function),
    ("onClose", Kind::Function),
    ("onError", Kind::Function),
    ("onMessage", Kind::Function),
    ("onEvent", Kind::Function),
    ("onInvalidFrame", Kind::Function),
    ("onStateChange", Kind::Function),
];

pub const AGENT: &[(&str, Kind)] = &[
    ("config", Kind::Object),
    ("protocol", Kind::Protocol),
    ("encodeCommand", Kind::Function),
    ("maxTranscriptItems", Kind::Positive),
];

/// Checks every option of a stream or an agent client, and returns those of the connection.
pub fn settings(options: &Js, is_agent: bool) -> Result<Settings, Error> {
    for (name, kind) in if is_agent { AGENT } else { STREAM } {
        read(options, name, *kind)?;
    }
    read(options, "url", Kind::Address)?;
    read(options, "createWebSocket", Kind::Function)?;
    let reconnect = read(options, "reconnect", Kind::Object)?.present().unwrap_or_else(Js::object);
    let millis = |from, name, kind| Ok::<_, Error>(number(from, name, kind)?.map(Millis::from));
    let defaults = Settings::default();
    let initial_delay = millis(&reconnect, "initialDelayMs", Kind::Number)?;
    Ok(Settings {
        reconnect: read(&reconnect, "enabled", Kind::Flag)?.as_bool().unwrap_or(is_agent),
        max_attempts: number(&reconnect, "maxAttempts", Kind::Number)?.unwrap_or(u32::MAX),
        initial_delay,
        max_delay: millis(&reconnect, "maxDelayMs", Kind::Number)?
            .unwrap_or(defaults.max_delay.max(initial_delay.unwrap_or(0))),
        handshake_timeout: millis(options, "handshakeTimeoutMs", Kind::Positive)?
            .unwrap_or(defaults.handshake_timeout),
        quick_retry: is_agent,
        fresh_keys: read(options, "sessionApiKey", Kind::Key)?.0.is_function(),
    })
}

/// A key without the spaces that pasting adds; undefined where none is left.
pub fn clean_key(key: &Js) -> Js {
    let trimmed = key.invoke("trim", &[]).ok();
    trimmed.filter(|key| key.length() > 0).unwrap_or_else(Js::undefined)
}

/// Runs `then` once a promise has settled.
pub fn when(promise: Js, then: Box<dyn FnOnce(Result<Js, Js>)>) {
    let future = JsFuture::from(Promise::resolve(&promise.0));
    spawn_local(async move { then(future.await.map(Js).map_err(Js)) });
}

/// Runs `then` with the key: at once, unless its function returns a promise. `signal` ends the wait.
pub fn with_key(
    options: &Js,
    name: &'static str,
    signal: &Js,
    then: Box<dyn FnOnce(Result<Js, Error>)>,
) {
    let given = match read(options, name, Kind::Key) {
        Ok(key) if key.0.is_function() => key.call(options, &Js::undefined()),
        Ok(key) => Ok(key),
        Err(error) => return then(Err(error)),
    };
    let finish = move |given: Result<Js, Js>| {
        then(match given {
            Ok(key) if key.is_string() || !key.exists() => Ok(clean_key(&key)),
            Ok(_) => Err(invalid(name, "A key function must give a string")),
            // Fetching a key fails when the network does, so it is worth another attempt.
            Err(thrown) => Err(threw(Code::ConnectionLost, name, &thrown)),
        });
    };
    match given {
        Ok(promise) if promise.get("then").exists() => {
            when(Js(until_aborted(&promise.0, &signal.0)), Box::new(finish))
        }
        given => finish(given),
    }
}
