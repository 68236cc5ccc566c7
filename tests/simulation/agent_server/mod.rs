//! A model of the OpenHands Agent Server 1.58.2: both sockets and REST, on one conversation.

mod conversation;
pub mod log;
mod sockets;
mod task;

use crate::{
    agenda::{Agenda, one_in, pick, up_to},
    common::json::Json,
    network::{CallId, LinkId, Network, ToServer},
    world::{START, Server},
};
use conversation::{Caller, Conversation, Job, Notice, Task};
use conversation_event_stream::{
    Millis,
    endpoint::SocketKind,
    protocol::rest::{Failure, Route},
    value::Value,
};
use log::{Kind, Log};
use sockets::Socket;
use std::collections::BTreeMap;

pub struct AgentServer {
    pub conversation: Conversation,
    pub rest_blocked: bool,
    pub has_other_writer: bool,
    pub subscribed_at: BTreeMap<LinkId, Millis>,
    pub restarted_at: Millis,
    kind: SocketKind,
    sockets: BTreeMap<LinkId, Socket>,
    replays: Agenda<LinkId>,
    /// The real ones are 100 and next to nothing. These let a short log show what a long one does.
    page_size: usize,
    replay_pace: Millis,
    /// The log's length when the client last read to its end.
    read_through: usize,
}

fn user_message(message: &Json, name: Option<String>) -> Kind {
    Kind::User { text: message.get("content").at(0).detail("text"), name }
}

impl AgentServer {
    pub fn new(kind: SocketKind) -> Self {
        let mut server = Self {
            conversation: Conversation::default(),
            rest_blocked: false,
            has_other_writer: one_in(2),
            subscribed_at: BTreeMap::new(),
            restarted_at: 0,
            kind,
            sockets: BTreeMap::new(),
            replays: Agenda::default(),
            page_size: pick(&[4, 20, 100]),
            replay_pace: pick(&[1, 10, 60]),
            read_through: 0,
        };
        let log = &mut server.conversation.log;
        for turn in 0..pick(&[0, 0, 1, 10]) {
            let asked = Kind::User { text: format!("earlier {turn}"), name: None };
            for kind in [asked, Kind::Status("running"), Kind::Reply("a"), Kind::Status("finished")]
            {
                let event = log.make(START / 2 + log.events.len() as Millis, None, kind);
                log.append(event);
            }
        }
        log.unreadable = one_in(6).then_some(25);
        server
    }

    pub fn log(&self) -> &Log {
        &self.conversation.log
    }

    fn search(&mut self, query: &Json) -> Json {
        let log = &self.conversation.log;
        let start = log.events.iter().position(|event| event.id == query.get("page_id").str());
        let (page, next) = log.page(start.unwrap_or(0), "", self.page_size);
        if next.is_none() {
            self.read_through = log.events.len();
        }
        let items = page.into_iter().map(|seq| Json::of(&log.events[seq].json)).collect();
        let next = next.map_or(Json::Null, |seq| Json::quote(&log.events[seq].id));
        Json::object(&[("items", Json::list_of(items)), ("next_page_id", next)])
    }

    /// No client can see a run that another writer starts after its last look at the log.
    fn excuse_race(&mut self, follows_read: bool) {
        let conversation = &mut self.conversation;
        if let (true, Some((Caller::Other, at))) = (follows_read, conversation.starter) {
            let mut since_start =
                conversation.log.events[at.min(self.read_through)..self.read_through].iter();
            if since_start.all(|event| event.kind != Kind::Status("running")) {
                conversation.approved.extend(conversation.log.pending());
            }
        }
    }

    fn request(&mut self, net: &mut Network, call: CallId) {
        if self.rest_blocked {
            return net.respond(call, Err(Failure::Unreachable));
        }
        let (request, caller) = (&net.calls[call].request, Caller::Rest(call));
        let is_set = |flag| request.data.get(flag).as_bool() == Some(true);
        let job = match request.route {
            Route::Search => {
                let page = self.search(&request.data);
                return net.respond(call, Ok(page));
            }
            Route::State => {
                let state = Json::object(&[("leaf_event_id", Json::of(&self.log().leaf()))]);
                return net.respond(call, Ok(state));
            }
            // REST drops the message's name.
            Route::Send => {
                Job::Message { kind: user_message(&request.data, None), run: is_set("run"), caller }
            }
            Route::Respond if is_set("accept") => Job::Start { caller, busy: 200 },
            Route::Respond => Job::Reject(self.log().pending(), caller),
            Route::Run => Job::Start { caller, busy: 409 },
            Route::Interrupt => Job::Interrupt(caller),
        };
        if matches!(job, Job::Start { .. }) && self.conversation.task == Task::None {
            self.excuse_race(net.calls[call].follows_read);
        }
        self.conversation.submit(job);
    }

    fn pass_on(&mut self, net: &mut Network, notice: Notice) {
        let (log, sockets) = (&self.conversation.log, self.sockets.values_mut());
        match notice {
            Notice::Stored(seq) => sockets.for_each(|socket| socket.publish(net, log, Ok(seq))),
            Notice::Snapshot(text) => {
                sockets.for_each(|socket| socket.publish(net, log, Err(text.clone())))
            }
            Notice::Progress(frame) => sockets.for_each(|socket| socket.progress(net, &frame)),
            Notice::Subscribed(link, snapshot) => {
                if let Some(socket) = self.sockets.get_mut(&link) {
                    socket.handle_subscribed(net, log, snapshot);
                    self.replays.add(net.now, link);
                }
            }
            Notice::Answer(Caller::Rest(call), 200) => net.respond(call, Ok(Json::Null)),
            Notice::Answer(Caller::Rest(call), status) => {
                net.respond(call, Err(Failure::Status(status, String::new())));
            }
            Notice::Answer(Caller::Socket(link), _) => {
                self.sockets.entry(link).and_modify(Socket::handle_message_done);
            }
            Notice::Answer(Caller::Other, _) => {}
        }
    }

    fn flush(&mut self, net: &mut Network) {
        while let Some(notice) = self.conversation.notices.pop_front() {
            self.pass_on(net, notice);
        }
        for job in self.sockets.values_mut().filter_map(|socket| socket.read(net)) {
            self.conversation.submit(job);
        }
    }
}

impl Server for AgentServer {
    fn handle(&mut self, net: &mut Network, packet: ToServer) {
        self.conversation.now = net.now;
        match packet {
            ToServer::Connect(link, query) => {
                self.sockets.insert(link, Socket::new(link, self.kind, query));
            }
            ToServer::Frame(link, text) => {
                if let Some(job) =
                    self.sockets.get_mut(&link).and_then(|socket| socket.receive(text))
                {
                    self.subscribed_at.insert(link, net.now);
                    self.conversation.submit(job);
                }
            }
            ToServer::HangUp(link) => {
                if self.sockets.get_mut(&link).is_some_and(Socket::hang_up) {
                    self.sockets.remove(&link);
                }
            }
            ToServer::Request(call) => self.request(net, call),
        }
        self.flush(net);
    }

    fn deadline(&self) -> Option<Millis> {
        self.conversation.deadline().into_iter().chain(self.replays.deadline()).min()
    }

    fn wake(&mut self, net: &mut Network) {
        if let Some(link) = self.replays.pop_due(net.now) {
            let (log, socket) = (&self.conversation.log, self.sockets.get_mut(&link));
            if socket.is_some_and(|socket| socket.replay(net, log, self.page_size)) {
                self.replays.add(net.now + up_to(self.replay_pace), link);
            }
        } else {
            self.conversation.wake(net.now);
        }
        self.flush(net);
    }

    fn restart(&mut self, now: Millis, back_at: Millis) {
        self.sockets.clear();
        self.restarted_at = now;
        self.conversation.restart(back_at);
        // Only its time tells a snapshot that may stand in for an unreadable status from a stale one.
        if self.log().unreadable.is_none() && one_in(2) {
            self.conversation.log.clock_behind += up_to(3_600_000);
            trace!(now, "the server's clock is {} ms behind", self.log().clock_behind);
        }
    }

    fn meddle(&mut self, net: &mut Network) {
        if !self.has_other_writer {
            return;
        }
        let (caller, pending) = (Caller::Other, self.log().pending());
        let job = if pending.is_empty() {
            let kind = Kind::User { text: format!("other {}", net.now), name: None };
            Job::Message { kind, run: true, caller }
        } else if !self.conversation.is_quiet() {
            return;
        } else if one_in(3) {
            Job::Reject(pending, caller)
        } else {
            Job::Start { caller, busy: 200 }
        };
        trace!(net.now, "another writer acts");
        self.conversation.submit(job);
    }
}
