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

/// A `URL` with no credentials in it. Its parts stay in the JavaScript heap.
pub struct Url(Js);

fn trimmed(text: &Js) -> Js {
    text.invoke("trim", &[]).unwrap_or_else(|_| Js::string(""))
}

fn resolve(text: &Js, base: &Js) -> Option<Js> {
    Js::global("URL").construct(&[text, base]).ok()
}

fn with_scheme(host: &Js) -> Option<Js> {
    let attempt = |scheme| resolve(&Js::string(scheme).concat(host), &Js::undefined());
    let url = attempt("wss://")?;
    if endpoint::is_loopback(&url.detail("hostname")) { attempt("ws://") } else { Some(url) }
}

/// A conversation id as one path segment.
pub fn segment(id: &Js) -> Result<Js, Error> {
    if id.exists() && !id.is_string() {
        return Err(options::invalid("conversationId", "A conversation ID must be a string"));
    }
    let id = trimmed(id);
    endpoint::check_id(&id.as_string().unwrap_or_default())?;
    let encoded = Js::invoke_global("globalThis", "encodeURIComponent", &[&id]);
    encoded.map_err(|_| invalid_url("A conversation ID must be valid Unicode"))
}

impl Url {
    /// The `ws:` or `wss:` URL in an option. No error quotes it, since it may hold a key.
    pub fn from_option(options: &Js, name: &'static str) -> Result<Self, Error> {
        Self::parse(&options::read(options, name, Kind::Address)?)
    }

    pub fn parse(address: &Js) -> Result<Self, Error> {
        let text = trimmed(address.text("href").as_ref().unwrap_or(address));
        let url = match endpoint::form(&text.as_string().unwrap_or_default())? {
            Form::Absolute => resolve(&text, &Js::undefined()),
            Form::BareHost => with_scheme(&text),
            Form::BareIpv6 => with_scheme(&Js::string("[").concat(&text).concat(&Js::string("]"))),
            Form::Relative => match Js::global("location").text("href") {
                Some(page) => resolve(&text, &page),
                None => return Err(invalid_url("A relative address needs a page. Give the host")),
            },
        };
        // Chromium percent-encodes the spaces in a host name instead of refusing them.
        let Some(url) = url.filter(|url| !url.get("hostname").contains("%")).map(Self) else {
            return Err(invalid_url("The address is no valid URL. Check its host and port"));
        };
        let secure = endpoint::is_secure(&url.0.detail("protocol"))?;
        url.set("protocol", if secure { "wss:" } else { "ws:" });
        url.set("hash", "");
        url.refuse_credentials()?;
        Ok(url)
    }

    pub fn href(&self) -> Js {
        self.0.get("href")
    }

    fn set(&self, part: &'static str, value: &'static str) {
        self.0.put(part, &Js::string(value));
    }

    fn query(&self, method: &'static str, name: &'static str, value: &Js) -> Js {
        let result = self.0.get("searchParams").invoke(method, &[&Js::string(name), value]);
        result.unwrap_or_else(|_| Js::undefined())
    }

    fn parameter(&self, name: &'static str) -> Js {
        self.query("get", name, &Js::undefined())
    }

    fn refuse_credentials(&self) -> Result<(), Error> {
        let has_user = self.0.get("username").length() + self.0.get("password").length() > 0;
        let names = ["session_api_key", "sessionApiKey"];
        if has_user || names.iter().any(|name| self.parameter(name).exists()) {
            return Err(endpoint::credentials_in_url());
        }
        Ok(())
    }

    /// The kind and the conversation id, where this is an Agent Server socket.
    pub fn socket(&self) -> Option<(SocketKind, Js)> {
        let path = self.0.detail("pathname");
        endpoint::socket_path(&path).map(|socket| (socket.kind, Js::from_text(socket.id)))
    }

    /// Points a server's address, or one of its socket URLs, at a route of that server.
    fn reroute(&self, route: &'static str, rest: &Js) {
        let prefix = Js::from_text(endpoint::server_prefix(&self.0.detail("pathname")));
        self.0.put("pathname", &prefix.concat(&Js::string(route)).concat(rest));
    }

    pub fn point_at_socket(&self, kind: SocketKind, id: &Js) {
        self.reroute(kind.route(), id);
        self.set("search", "");
    }

    pub fn point_at_rest(&self, id: &Js, route: &'static str) {
        self.reroute("/api/conversations/", &id.concat(&Js::string(route)));
        self.set("protocol", if self.0.field_is("protocol", "wss:") { "https:" } else { "http:" });
        self.set("search", "");
    }

    /// Sets the parameters of an object or a `URLSearchParams`, leaving out undefined and null.
    pub fn add_query(&self, name: &'static str, parameters: &Js) -> Result<(), Error> {
        let is_iterable = parameters.get("entries").0.is_function();
        let (space, list) = if is_iterable { ("Array", "from") } else { ("Object", "entries") };
        let pairs = Js::invoke_global(space, list, &[parameters])
            .map_err(|thrown| options::threw(Code::InvalidOption, name, &thrown))?;
        let query = self.0.get("searchParams");
        for pair in pairs.members() {
            let value = pair.at(1);
            if value.0.is_object()
                || (value.exists() && query.invoke("set", &[&pair.at(0), &value]).is_err())
            {
                let message = "A query parameter must be a string, a number or a boolean";
                return Err(options::invalid(name, message));
            }
        }
        self.refuse_credentials()
    }

    /// The URL for one attempt. `on_session` is the driver's.
    pub fn for_attempt(options: &Js, on_session: Option<bool>) -> Result<(Self, Address), Error> {
        let url = Self::from_option(options, "url")?;
        let socket = url.socket();
        // Also for a stream, since the server refuses doubled and trailing slashes.
        if let Some((kind, id)) = socket.as_ref().filter(|_| on_session != Some(false)) {
            url.reroute(if on_session.is_some() { SocketKind::Session } else { *kind }.route(), id);
        }
        let mut resume = None;
        if on_session.is_none() {
            resume = options::read(options, "resume", Kind::Flag)?.as_bool();
            let mut parameters = options::read(options, "queryParams", Kind::Query)?;
            if parameters.0.is_function() {
                let given = parameters.call(options, &Js::undefined());
                let threw = |thrown| options::threw(Code::ConnectionLost, "queryParams", &thrown);
                parameters = options::check("queryParams", given.map_err(threw)?, Kind::Object)?;
            }
            if parameters.exists() {
                url.add_query("queryParams", &parameters)?;
            }
        }
        let mode = url.parameter("resend_mode");
        let replay = if mode.is("all") || url.parameter("resend_all").is("true") {
            OwnReplay::All
        } else if resume == Some(true) && !url.parameter("after_timestamp").exists() {
            // `since` with no time, as an empty history gives, replays nothing.
            OwnReplay::None
        } else if mode.exists() || url.parameter("after_seq").exists() {
            OwnReplay::Part
        } else {
            OwnReplay::None
        };
        let base = url.0.get("host").concat(&url.0.get("pathname")).as_string().unwrap_or_default();
        Ok((url, Address { base, kind: socket.map(|(kind, _)| kind), replay, resume }))
    }

    pub fn set_replay(&self, replay: &Replay<Js>) {
        for name in &["resend_mode", "resend_all", "after_timestamp", "after_seq"] {
            self.query("delete", name, &Js::undefined());
        }
        match replay {
            Replay::All => self.query("set", "resend_mode", &Js::string("all")),
            Replay::Since(timestamp) => {
                self.query("set", "resend_mode", &Js::string("since"));
                self.query("set", "after_timestamp", timestamp)
            }
            Replay::AfterSeq(seq) => self.query("set", "after_seq", &Js::number(*seq as f64)),
        };
    }
}
