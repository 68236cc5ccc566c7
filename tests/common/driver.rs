//! Runs a machine as the browser's driver does, on simulated time, and checks what must always hold.

use super::{KEY, json::Json};
use conversation_event_stream::{
    Millis,
    client::{Address, Client, Effect, Frame, OwnReplay, Replay},
    connection::{Signal, SocketId},
    endpoint::SocketKind,
    protocol::rest::Request,
    stream::Callback,
    value::Value,
};
use std::collections::BTreeSet;

/// The replay that a socket's URL asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    Live,
    All,
    Since(String),
    AfterSeq(i64),
}

/// An effect, as the world outside sees it.
pub enum Output {
    Dial(SocketId, Query),
    Send(SocketId, String),
    Close(SocketId),
    Fetch(u32, Request<Json>),
    Cancel(u32),
    Notify(Callback, Json),
    Settle(Json, Result<Json, Json>),
    Publish(Json),
}

pub struct Driver<C> {
    pub client: C,
    pub now: Millis,
    pub online: bool,
    pub kind: Option<SocketKind>,
    /// The caller's own query, and the `resume` option.
    pub query: Query,
    pub resume: Option<bool>,
    pub sockets: BTreeSet<SocketId>,
    /// When the timer rang last, and how often in that moment.
    rang: (Millis, u32),
}

impl<C: Client<Json>> Driver<C> {
    pub fn new(client: C, kind: Option<SocketKind>) -> Self {
        let (query, sockets) = (Query::Live, BTreeSet::new());
        Self { client, now: 0, online: true, kind, query, resume: None, sockets, rang: (0, 0) }
    }

    /// The machine, brought up to date for an input.
    pub fn input(&mut self) -> &mut C {
        self.client.link().online = self.online;
        self.client.link().set_time(self.now);
        &mut self.client
    }

    pub fn open(&mut self, socket: SocketId) {
        self.input().link().handle_open(socket, Json::Null, Json::quote(KEY));
    }

    pub fn frame(&mut self, socket: SocketId, text: &str) {
        let data = Json::quote(text);
        let before = self.input().deadline();
        self.client.handle_frame(socket, Frame { event: data.clone(), data });
        // The browser's driver takes the machine's word for this, and neither polls nor sets its timer.
        if self.client.is_settled() {
            assert!(self.client.poll().is_none(), "a settled machine has an effect");
            let after = self.client.deadline().unwrap_or(Millis::MAX);
            assert!(
                after >= before.unwrap_or(Millis::MAX),
                "a settled machine has an earlier deadline"
            );
        }
    }

    pub fn refuse(&mut self, socket: SocketId) {
        self.input().link().handle_error(socket, Json::Null);
    }

    pub fn close(&mut self, socket: SocketId, code: u16, reason: &str) {
        let event = Json::object(&[("reason", Json::quote(reason))]);
        self.input().link().handle_close(socket, event, code, reason, false);
    }

    pub fn signal(&mut self, signal: Signal) {
        self.input().link().handle_signal(signal);
    }

    pub fn ring(&mut self) {
        self.rang = (self.now, if self.rang.0 == self.now { self.rang.1 + 1 } else { 1 });
        assert!(self.rang.1 < 8, "busy loop: the deadline stays in the past");
        self.input().handle_timer();
    }

    pub fn poll(&mut self) -> Option<Output> {
        loop {
            let Some(effect) = self.client.poll() else {
                self.check_leaks();
                return None;
            };
            if let Some(output) = self.perform(effect) {
                return Some(output);
            }
        }
    }

    fn perform(&mut self, effect: Effect<Json>) -> Option<Output> {
        Some(match effect {
            Effect::Dial(socket) => Output::Dial(socket, self.dial(socket)?),
            Effect::Send(socket, frame) | Effect::Command(socket, frame) => {
                Output::Send(*self.sockets.get(&socket)?, frame.to_string())
            }
            Effect::Release(socket, _) => Output::Close(self.sockets.take(&socket)?),
            Effect::Fetch(id, request) => Output::Fetch(id, request),
            Effect::Cancel(id) => Output::Cancel(id),
            Effect::Notify(callback, value) => {
                let value = value.unwrap_or(Json::Undefined);
                check_masked(&value.get("error"));
                Output::Notify(callback, value)
            }
            Effect::Settle(ticket, outcome) => {
                check_masked(
                    &outcome.clone().map_or_else(|error| error, |event| event.get("error")),
                );
                Output::Settle(ticket, outcome)
            }
            Effect::Publish(snapshot) => {
                check_masked(&snapshot.get("error"));
                Output::Publish(snapshot)
            }
        })
    }

    fn dial(&mut self, socket: SocketId) -> Option<Query> {
        self.client.link().wants(socket).then_some(())?;
        let replay = match self.query {
            Query::Live => OwnReplay::None,
            Query::All => OwnReplay::All,
            _ => OwnReplay::Part,
        };
        let address =
            Address { base: "server".into(), kind: self.kind, replay, resume: self.resume };
        let query = match self.client.plan_dial(address).expect("the address never changes") {
            None => self.query.clone(),
            Some(Replay::All) => Query::All,
            Some(Replay::Since(time)) => Query::Since(time.to_string()),
            Some(Replay::AfterSeq(seq)) => Query::AfterSeq(seq),
        };
        assert!(!format!("{query:?}").contains(KEY), "the key is in a URL");
        self.sockets.insert(socket);
        Some(query)
    }

    fn check_leaks(&mut self) {
        let link = self.client.link();
        assert!(self.sockets.iter().all(|socket| link.wants(*socket)), "a socket has leaked");
    }
}

fn check_masked(error: &Json) {
    assert!(!error.get("message").contains(KEY), "the key is in an error: {error}");
}
