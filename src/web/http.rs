//! REST requests, for `ConversationClient` and for an agent client's effects.

use super::{
    address::{Url, segment},
    js::Js,
    options::{self, Kind, when},
};
use crate::{
    Millis,
    error::{Code, Error},
    protocol::rest::{Failure, Request, Route},
    value::Value,
};
use gloo_timers::callback::Timeout;
use wasm_bindgen::prelude::*;

const DEFAULT_TIMEOUT: u32 = 60_000;

/// Takes the response's body, and the key that was used.
pub type Then = Box<dyn FnOnce(Result<Js, Failure>, &Js)>;

/// `url` is the server's address, `id` the conversation's, and `key_name` the key's option.
/// Returns the request's `AbortController`.
pub fn fetch(
    options: &Js,
    key_name: &'static str,
    (url, id): (Url, Js),
    request: Request<Js>,
    then: Then,
) -> Js {
    let (Ok(controller) | Err(controller)) = Js::global("AbortController").construct(&[]);
    let (signal, expiring) = (controller.get("signal"), controller.clone());
    let timeout = request.timeout.min(options::MAX_DELAY) as u32;
    let timer = Timeout::new(timeout, move || drop(expiring.invoke("abort", &[])));
    let then: Then = Box::new(move |result, key| {
        drop(timer);
        then(result, key);
    });
    url.point_at_rest(&id, request.route.path());
    let same_signal = signal.clone();
    let with_key = move |key: Result<Js, Error>| {
        let started = key.and_then(|key| Ok((start(&url, &request, &key, &same_signal)?, key)));
        match started {
            Ok((response, key)) => {
                when(response, Box::new(move |response| receive(response, key, then)))
            }
            Err(error) => then(Err(Failure::Unsent(error)), &Js::undefined()),
        }
    };
    options::with_key(options, key_name, &signal, Box::new(with_key));
    controller
}

fn start(url: &Url, request: &Request<Js>, key: &Js, signal: &Js) -> Result<Js, Error> {
    let (init, headers) = (Js::object(), Js::object());
    if request.route.is_read() {
        url.add_query("options", &request.data)?;
        // On a POST this would only make Chromium repeat the CORS preflight.
        init.put("cache", &Js::string("no-store"));
    } else {
        let body = request.data.stringify().map_err(|thrown| not_json(&thrown))?;
        init.put("method", &Js::string("POST"));
        init.put("body", &body);
        headers.put("Content-Type", &Js::string("application/json"));
    }
    if key.exists() {
        if !key.as_string().unwrap_or_default().bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return Err(options::invalid("key", "A key must be printable ASCII to go in a header"));
        }
        headers.put("X-Session-API-Key", key);
    }
    init.put("headers", &headers);
    // A redirect would carry the key's header to wherever it points.
    init.put("redirect", &Js::string("error"));
    init.put("signal", signal);
    let response = Js::invoke_global("globalThis", "fetch", &[&url.href(), &init]);
    response.map_err(|_| Failure::Unreachable.into_error())
}

pub fn not_json(thrown: &Js) -> Error {
    Error::new(Code::InvalidOption, "The value cannot be written as JSON")
        .about(&thrown.thrown_text())
}

fn no_answer(thrown: &Js) -> Failure {
    // The only other cause of an abort is a withdrawal, whose outcome is ignored.
    if thrown.field_is("name", "AbortError") { Failure::TimedOut } else { Failure::Unreachable }
}

fn receive(response: Result<Js, Js>, key: Js, then: Then) {
    let reading = response.and_then(|response| Ok((response.invoke("text", &[])?, response)));
    let (body, status) = match reading {
        Ok((body, response)) => (body, response.integer("status").unwrap_or(0) as u16),
        Err(thrown) => return then(Err(no_answer(&thrown)), &key),
    };
    let finish = move |body: Result<Js, Js>| {
        let result = match (body, status) {
            (Err(thrown), _) => Err(no_answer(&thrown)),
            (Ok(body), 200..300) => Ok(body.parse().unwrap_or(body)),
            (Ok(body), _) => {
                let head = body.invoke("slice", &[&Js::number(0.0), &Js::number(5e3)]);
                Err(Failure::Status(
                    status,
                    head.ok().and_then(|head| head.as_string()).unwrap_or_default(),
                ))
            }
        };
        then(result, &key);
    };
    when(body, Box::new(finish));
}

pub fn settle(ticket: &Js, outcome: Result<Js, Js>) {
    let (name, value) = match outcome {
        Ok(value) => ("resolve", value),
        Err(error) => ("reject", error),
    };
    drop(ticket.get(name).call(ticket, &value));
}

fn server(options: &Js) -> Result<(Url, Millis), Error> {
    options::read(options, "apiKey", Kind::Key)?;
    let timeout = options::number(options, "timeout", Kind::Number)?.filter(|timeout| *timeout > 0);
    let url = Url::from_option(options, "host")?;
    Ok((url, timeout.unwrap_or(DEFAULT_TIMEOUT).into()))
}

#[wasm_bindgen]
pub fn rest_check(options: JsValue) -> Result<(), Error> {
    server(&Js(options)).map(drop)
}

/// `route` counts through search, send, respond, interrupt and run.
#[wasm_bindgen]
pub fn rest_request(
    options: JsValue,
    route: u8,
    id: JsValue,
    data: JsValue,
    ticket: JsValue,
) -> Result<(), Error> {
    let routes = [Route::Search, Route::Send, Route::Respond, Route::Interrupt];
    let route = routes.get(usize::from(route)).copied().unwrap_or(Route::Run);
    let options = Js(options);
    let (url, timeout) = server(&options)?;
    let id = segment(&Js(id))?;
    let then = move |result: Result<Js, Failure>, key: &Js| {
        settle(&Js(ticket), result.map_err(|failure| Js::from_error(&failure.into_error(), key)));
    };
    let request = Request { route, data: Js(data), timeout };
    fetch(&options, "apiKey", (url, id), request, Box::new(then));
    Ok(())
}
