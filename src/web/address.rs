//! Turns what people type into URLs, with the platform's parser.

use super::{
    js::Js,
    options::{self, Kind},
};
use crate::{
    client::{Address, OwnReplay, Replay},
    endpoint::{self, Form, SocketKind, invalid_url},
    error::{Code, Error},
    value::Value,
};
use web_sys::Url;

fn trimmed(text: &Js) -> String {
    text.invoke("trim", &[]).ok().and_then(|text| text.as_string()).unwrap_or_default()
}

pub fn join(parts: &[&str]) -> String {
    let mut joined = String::new();
    for part in parts {
        joined.push_str(part);
    }
    joined
}

fn refuse_credentials(url: &Url) -> Result<(), Error> {
    let query = url.search_params();
    let has_user = !url.username().is_empty() || !url.password().is_empty();
    if has_user || query.has("session_api_key") || query.has("sessionApiKey") {
        return Err(endpoint::credentials_in_url());
    }
    Ok(())
}

/// A `ws:` or `wss:` URL. No error quotes the address, which may hold a key.
pub fn parse(address: Option<Js>) -> Result<Url, Error> {
    let text = address.map(|given| trimmed(&given.text("href").unwrap_or(given)));
    let text = text.unwrap_or_default();
    let with_scheme = |host: &str| {
        let url = Url::new(&join(&["wss://", host]))?;
        if endpoint::is_loopback(&url.hostname()) {
            Url::new(&join(&["ws://", host]))
        } else {
            Ok(url)
        }
    };
    let url = match endpoint::form(&text)? {
        Form::Absolute => Url::new(&text),
        Form::BareHost => with_scheme(&text),
        Form::BareIpv6 => with_scheme(&join(&["[", &text, "]"])),
        Form::Relative => match Js::global("location").get("href").as_string() {
            Some(page) => Url::new_with_base(&text, &page),
            None => return Err(invalid_url("A relative address needs a page. Give the host too")),
        },
    };
    // Chromium percent-encodes the spaces in a host name instead of refusing them.
    let url = url.ok().filter(|url| !url.hostname().bytes().any(|byte| byte == b'%'));
    let url =
        url.ok_or_else(|| invalid_url("The address is no valid URL. Check its host and port"))?;
    url.set_protocol(if endpoint::is_secure(&url.protocol())? { "wss:" } else { "ws:" });
    url.set_hash("");
    refuse_credentials(&url)?;
    Ok(url)
}

/// A conversation id as one path segment.
pub fn segment(id: Js) -> Result<String, Error> {
    if id.exists() && !id.is_string() {
        return Err(options::invalid("conversationId", "A conversation ID must be a string"));
    }
    let id = trimmed(&id);
    endpoint::check_id(&id)?;
    Ok(Js(js_sys::encode_uri_component(&id).into()).as_string().unwrap_or_default())
}

/// Points a server's address, or one of its socket URLs, at a route of that server.
fn reroute(url: &Url, route: &str, id: &str) {
    url.set_pathname(&join(&[endpoint::server_prefix(&url.pathname()), route, id]));
}

pub fn socket_url(host: Js, id: Js, kind: SocketKind) -> Result<String, Error> {
    let url = parse(options::check("host", host, Kind::Address)?)?;
    reroute(&url, kind.route(), &segment(id)?);
    url.set_search("");
    Ok(url.href())
}

/// Turns a server's address into that of one of a conversation's REST routes.
pub fn rest_url(url: &Url, id: &str, route: &str) {
    reroute(url, "/api/conversations/", &join(&[id, route]));
    url.set_protocol(if url.protocol() == "wss:" { "https:" } else { "http:" });
    url.set_search("");
}

/// Sets the parameters of an object or a `URLSearchParams`, leaving out undefined and null.
pub fn add_query(url: &Url, name: &'static str, parameters: &Js) -> Result<(), Error> {
    let pairs = if parameters.get("entries").0.is_function() {
        Js::invoke_global("Array", "from", &[parameters])
    } else {
        Js::invoke_global("Object", "entries", &[parameters])
    };
    let pairs = pairs.map_err(|thrown| options::threw(Code::InvalidOption, name, &thrown))?;
    let query = Js(url.search_params().into());
    for pair in pairs.members().filter(|pair| pair.at(1).exists()) {
        let value = pair.at(1);
        if value.0.is_object() || query.invoke("set", &[&pair.at(0), &value]).is_err() {
            let message = "A query parameter must be a string, a number or a boolean";
            return Err(options::invalid(name, message));
        }
    }
    refuse_credentials(url)
}

/// The URL for one attempt. An agent client's is turned to the session socket.
pub fn for_attempt(options: &Js, on_session: Option<bool>) -> Result<(Url, Address), Error> {
    let url = parse(options::read(options, "url", Kind::Address)?)?;
    let path = url.pathname();
    let socket = endpoint::socket_path(&path);
    let mut resume = None;
    if let (Some(socket), Some(true)) = (&socket, on_session) {
        reroute(&url, SocketKind::Session.route(), socket.id);
    } else if let (Some(socket), None) = (&socket, on_session) {
        // The server refuses doubled and trailing slashes.
        reroute(&url, socket.kind.route(), socket.id);
    }
    if on_session.is_none() {
        resume = options::flag(options, "resume")?;
        let mut parameters = options::read(options, "queryParams", Kind::Query)?;
        if let Some(function) = parameters.take_if(|given| given.0.is_function()) {
            let given = function.call(options, &Js::undefined());
            let given =
                given.map_err(|e| options::threw(Code::ConnectionLost, "queryParams", &e))?;
            parameters = options::check("queryParams", given, Kind::Object)?;
        }
        if let Some(parameters) = parameters {
            add_query(&url, "queryParams", &parameters)?;
        }
    }
    let query = url.search_params();
    let has = |name, value| query.get(name).is_some_and(|given| given == value);
    let replay = if has("resend_mode", "all") || has("resend_all", "true") {
        OwnReplay::All
    } else if query.has("resend_mode") || query.has("after_seq") {
        OwnReplay::Part
    } else {
        OwnReplay::None
    };
    let base = join(&[&url.host(), &path]);
    Ok((url, Address { base, kind: socket.map(|socket| socket.kind), replay, resume }))
}

pub fn set_replay(url: &Url, replay: Replay<Js>) {
    let query = url.search_params();
    for name in ["resend_mode", "resend_all", "after_timestamp", "after_seq"] {
        query.delete(name);
    }
    match replay {
        Replay::All => query.set("resend_mode", "all"),
        Replay::Since(timestamp) => {
            query.set("resend_mode", "since");
            query.set("after_timestamp", &timestamp.as_string().unwrap_or_default());
        }
        Replay::AfterSeq(seq) => query.set("after_seq", &crate::value::digits::<Js>(seq as f64)),
    }
}
