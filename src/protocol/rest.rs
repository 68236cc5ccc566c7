//! The Agent Server's REST routes, for `ConversationClient` and `AgentClient` alike.

use crate::{
    Millis,
    agent::chat::Chat,
    client::Effect,
    error::{Code, Error},
    value::Value,
};
use serde::Serialize;

pub const WRITE_TIMEOUT: Millis = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Search,
    Send,
    Respond,
    Interrupt,
    Run,
    /// The conversation itself.
    State,
}

impl Route {
    /// What follows `/api/conversations/ID`.
    pub fn path(self) -> &'static str {
        match self {
            Self::Search => "/events/search",
            Self::Send => "/events",
            Self::Respond => "/events/respond_to_confirmation",
            Self::Interrupt => "/interrupt",
            Self::Run => "/run",
            Self::State => "",
        }
    }

    pub fn is_read(self) -> bool {
        matches!(self, Self::Search | Self::State)
    }
}

pub struct Request<J> {
    pub route: Route,
    /// The query of a read, and the body of anything else.
    pub data: J,
    pub timeout: Millis,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Body<'a, J> {
    Page {
        #[serde(skip_serializing_if = "Option::is_none")]
        page_id: Option<&'a J>,
    },
    Message {
        role: &'static str,
        content: &'a J,
        /// Stored and echoed but not shown to the model. REST drops it.
        name: &'a J,
        run: bool,
    },
    Decision {
        accept: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<&'a J>,
    },
    Empty {},
}

/// Starts a request for an agent client, and returns its number.
pub fn request<J: Value>(chat: &mut Chat<J>, route: Route, body: &Body<J>, timeout: Millis) -> u32 {
    chat.last_fetch += 1;
    let request = Request { route, data: J::from_data(body), timeout };
    chat.effects.push_back(Effect::Fetch(chat.last_fetch, request));
    chat.last_fetch
}

pub enum Failure {
    /// The server answered with an error.
    Status(u16, String),
    /// No answer could be read: CORS, or the network.
    Unreachable,
    TimedOut,
    /// The request was never made.
    Unsent(Error),
}

impl Failure {
    /// Whether the server may have acted all the same.
    pub fn is_ambiguous(&self) -> bool {
        matches!(self, Self::Unreachable | Self::TimedOut | Self::Status(500.., _))
    }

    /// Whether this says nothing of whether REST can work from here.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::TimedOut)
            || matches!(self, Self::Unsent(error) if error.code.retryable())
    }

    pub fn into_error(self) -> Error {
        match self {
            Self::Unsent(error) => error,
            Self::TimedOut => {
                Error::new(Code::RestUnreachable, "A REST request timed out. Check the network")
            }
            Self::Unreachable => Error::new(
                Code::RestUnreachable,
                "The REST API could not be reached. Check the address and the network, and that \
                 the server's allow_cors_origins names this page",
            ),
            Self::Status(status, detail) => match status {
                401 | 403 => Error::auth_failed(),
                404 => Error::not_found(),
                502..=504 => {
                    Error::new(Code::RestUnreachable, "A proxy could not reach the server")
                }
                413 => Error::new(Code::TooLarge, "The server refused the size. Send less"),
                _ => Error::new(Code::Refused, "The server refused the request"),
            }
            .about(&detail)
            .with("status", status.into()),
        }
    }
}
