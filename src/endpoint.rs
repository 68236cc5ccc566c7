//! Addresses as people type them. Parsing is the platform's; these are the decisions around it.

use crate::error::{Code, Error};

/// The Agent Server's two sockets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SocketKind {
    Events,
    Session,
}

impl SocketKind {
    pub fn route(self) -> &'static str {
        match self {
            Self::Events => "/sockets/events/",
            Self::Session => "/sockets/session/",
        }
    }
}

/// A path that ends in an Agent Server socket.
#[derive(Debug, PartialEq, Eq)]
pub struct SocketPath<'a> {
    /// A reverse proxy's prefix, or nothing.
    pub prefix: &'a str,
    pub kind: SocketKind,
    pub id: &'a str,
}

fn split_last(path: &str) -> Option<(&str, &str)> {
    let slash = path.bytes().rposition(|byte| byte == b'/')?;
    Some((path.get(..slash)?, path.get(slash + 1..)?))
}

fn without_trailing_slashes(mut path: &str) -> &str {
    while let Some((before, "")) = split_last(path) {
        path = before;
    }
    path
}

pub fn socket_path(path: &str) -> Option<SocketPath<'_>> {
    let (rest, id) = split_last(without_trailing_slashes(path))?;
    let (rest, kind) = match split_last(rest)? {
        (rest, "events") => (rest, SocketKind::Events),
        (rest, "session") => (rest, SocketKind::Session),
        _ => return None,
    };
    match split_last(rest)? {
        (prefix, "sockets") => {
            Some(SocketPath { prefix: without_trailing_slashes(prefix), kind, id })
        }
        _ => None,
    }
}

/// The proxy prefix in a server's address, which may be a pasted socket URL.
pub fn server_prefix(path: &str) -> &str {
    socket_path(path).map_or(without_trailing_slashes(path), |socket| socket.prefix)
}

/// How a trimmed address begins.
#[derive(Debug, PartialEq, Eq)]
pub enum Form {
    Absolute,
    /// A path, to be resolved against the page.
    Relative,
    /// A host with no scheme.
    BareHost,
    /// An IPv6 address that lacks its brackets too.
    BareIpv6,
}

pub fn form(address: &str) -> Result<Form, Error> {
    let bytes = address.as_bytes();
    let head = bytes.split(|byte| matches!(byte, b'/' | b'?' | b'#')).next().unwrap_or_default();
    let mut parts = head.split(|byte| *byte == b':');
    let (name, port, more) = (parts.next().unwrap_or_default(), parts.next(), parts.next());
    let is_scheme = [&b"http"[..], b"https", b"ws", b"wss"]
        .iter()
        .any(|scheme| name.eq_ignore_ascii_case(scheme));
    match (bytes, port) {
        ([], _) => Err(invalid_url("The address is empty. Give the server's address")),
        ([b'/' | b'.', ..], _) => Ok(Form::Relative),
        ([b'[', ..], _) => Ok(Form::BareHost),
        (_, None) if is_scheme && head.len() < bytes.len() => {
            Err(invalid_url("The address lacks the colon after its scheme"))
        }
        _ if is_scheme && port.is_some() => Ok(Form::Absolute),
        _ if head.contains(&b'@') => Err(credentials_in_url()),
        _ if more.is_some() => Ok(Form::BareIpv6),
        (_, None | Some([b'0'..=b'9', ..])) => Ok(Form::BareHost),
        _ => Ok(Form::Absolute),
    }
}

/// Whether a host name, as the URL parser spells it, stays on this machine.
pub fn is_loopback(hostname: &str) -> bool {
    let numeric = hostname.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    matches!(hostname, "localhost" | "[::1]" | "0.0.0.0")
        || hostname.ends_with(".localhost")
        || (numeric && hostname.starts_with("127."))
}

/// Whether a scheme, as the URL parser spells it, is encrypted.
pub fn is_secure(protocol: &str) -> Result<bool, Error> {
    match protocol {
        "http:" | "ws:" => Ok(false),
        "https:" | "wss:" => Ok(true),
        _ => Err(invalid_url("Unsupported URL protocol. Use http, https, ws or wss")),
    }
}

/// Refuses a trimmed id that would not stay one path segment once it is percent-encoded.
pub fn check_id(id: &str) -> Result<(), Error> {
    match id {
        "" => Err(invalid_url("A conversation ID is required, but it is empty")),
        "." | ".." => Err(invalid_url("A conversation ID cannot be '.' or '..'")),
        _ => Ok(()),
    }
}

pub fn invalid_url(message: &'static str) -> Error {
    Error::new(Code::InvalidUrl, message)
}

pub fn credentials_in_url() -> Error {
    Error::new(
        Code::CredentialsInUrl,
        "The URL holds credentials. Pass sessionApiKey, which uses first-frame authentication",
    )
}
