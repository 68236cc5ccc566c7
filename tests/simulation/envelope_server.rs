//! A model of an envelope server, with any set of the extensions.

use crate::{
    agenda::{Agenda, one_in, up_to},
    agent_server::log::SPEECH,
    common::{KEY, json::Json},
    network::{LinkId, Network, ToServer},
    world::Server,
};
use conversation_event_stream::{Millis, value::Value};
use std::collections::{BTreeMap, HashSet, VecDeque};

#[derive(Default)]
pub struct EnvelopeServer {
    pub resume: bool,
    pub ack: bool,
    pub ping: bool,
    /// Every event has its place in here as `n`, which the client passes through.
    pub log: Vec<String>,
    /// The texts of the messages that were acted on.
    pub messages: Vec<String>,
    pub approved: HashSet<String>,
    /// The approval or elicitation that the run waits for.
    pub waiting_for: Option<String>,
    /// Without `resume`, whether `seq` begins again on each socket.
    restarts_seq: bool,
    /// Each ready socket, with the length of the log that its `seq` leaves out.
    sockets: BTreeMap<LinkId, Option<usize>>,
    commands: HashSet<String>,
    /// The fields of the events to come.
    plan: VecDeque<String>,
    ticks: Agenda<()>,
    /// Messages that no run has taken up.
    unanswered: u32,
}

impl EnvelopeServer {
    pub fn random() -> Self {
        let [resume, ack, ping, restarts_seq] = [(); 4].map(|()| fastrand::bool());
        Self { resume, ack, ping, restarts_seq: restarts_seq && !resume, ..Self::default() }
    }

    fn write(&self, net: &mut Network, link: LinkId, offset: usize, n: usize) {
        let (seq, fields) = (n + 1 - offset, &self.log[n]);
        net.send(link, format!(r#"{{"type":"event","seq":{seq},"event":{{"n":{n},{fields}}}}}"#));
    }

    fn emit(&mut self, net: &mut Network, fields: String) {
        trace!(net.now, "server emits {}: {fields}", self.log.len());
        self.log.push(fields);
        for (link, offset) in &self.sockets {
            if let Some(offset) = offset {
                self.write(net, *link, *offset, self.log.len() - 1);
            }
        }
    }

    fn greet(&mut self, net: &mut Network, link: LinkId, open: &Json) {
        assert!(open.get("sessionApiKey").is(KEY), "the first frame is no open frame");
        let all = [("resume", self.resume), ("ack", self.ack), ("ping", self.ping)];
        let features: Vec<_> = all.iter().filter(|(_, on)| *on).map(|(name, _)| name).collect();
        let length = self.log.len();
        let through =
            if self.resume { format!(r#","throughSeq":{length}"#) } else { String::new() };
        net.send(
            link,
            format!(r#"{{"type":"ready","protocolVersion":1,"features":{features:?}{through}}}"#),
        );
        self.sockets.insert(link, Some(if self.restarts_seq { length } else { 0 }));
        if self.resume {
            for n in open.integer("afterSeq").unwrap_or(0) as usize..length {
                self.write(net, link, 0, n);
            }
        }
    }

    fn command(&mut self, net: &mut Network, link: LinkId, frame: &Json) {
        let (id, kind) = (frame.detail("id"), frame.get("type"));
        if kind.is("ping") {
            assert!(self.ping, "a ping goes to a server that has not announced it");
            return net.send(link, r#"{"type":"pong"}"#.into());
        }
        if self.ack {
            net.send(link, format!(r#"{{"type":"ack","id":"{id}"}}"#));
        }
        if !self.commands.insert(id.clone()) {
            return assert!(self.ack, "a command is repeated to a server without ack");
        }
        let key = frame
            .text("toolCallId")
            .or(frame.text("elicitationId"))
            .and_then(|key| key.as_string());
        if kind.is("user-message") {
            self.take_message(net, &id, frame.get("content").at(0).detail("text"));
        } else if kind.is("abort") {
            self.end_run("aborted");
        } else if let Some(key) = self.waiting_for.take_if(|open| Some(&*open) == key.as_ref()) {
            let approved = kind.is("approve-tool");
            assert!(!approved || self.approved.contains(&key), "a tool runs unapproved: {key}");
            let is_call = !kind.is("submit-elicitation");
            let field = if is_call { "toolCallId" } else { "elicitationId" };
            if self.resume {
                self.emit(
                    net,
                    format!(r#""type":"input-resolved","{field}":"{key}","approved":{approved}"#),
                );
            }
            self.plan.push_back(r#""type":"run-started""#.into());
            self.plan
                .extend(is_call.then(|| format!(r#""type":"tool-result","toolCallId":"{key}""#)));
            self.plan_reply();
        }
        self.schedule(net.now);
    }

    fn take_message(&mut self, net: &mut Network, id: &str, text: String) {
        if self.resume {
            self.emit(net, format!(r#""type":"user-message","id":"{id}","content":"{text}""#));
        }
        self.messages.push(text);
        self.unanswered += 1;
    }

    fn end_run(&mut self, status: &str) {
        if self.waiting_for.take().is_some() || !self.plan.is_empty() {
            self.plan = [format!(r#""type":"run-finished","status":"{status}""#)].into();
        }
    }

    fn plan_reply(&mut self) {
        let (id, text) = (self.log.len(), &SPEECH[..fastrand::usize(1..=SPEECH.len())]);
        let say =
            |kind, text: &str| format!(r#""type":"{kind}","messageId":"m{id}","text":"{text}""#);
        self.plan.extend((0..text.len()).map(|at| say("assistant-delta", &text[at..=at])));
        self.plan.push_back(say("assistant-message", text));
        let request = match fastrand::u8(..5) {
            0 => format!(r#""type":"elicitation-required","elicitationId":"form-{id}""#),
            1 | 2 => format!(r#""type":"approval-required","toolCallId":"call-{id}""#),
            _ => {
                return self.plan.push_back(r#""type":"run-finished","status":"completed""#.into());
            }
        };
        self.plan.extend([request, r#""type":"run-finished","status":"awaiting-input""#.into()]);
    }

    fn schedule(&mut self, now: Millis) {
        if self.plan.is_empty() && self.waiting_for.is_none() && self.unanswered > 0 {
            self.unanswered = 0;
            self.plan.push_back(r#""type":"run-started""#.into());
            self.plan_reply();
        }
        if !self.plan.is_empty() && self.ticks.deadline().is_none() {
            self.ticks.add(now + if one_in(40) { up_to(60_000) } else { up_to(400) }, ());
        }
    }
}

impl Server for EnvelopeServer {
    fn handle(&mut self, net: &mut Network, packet: ToServer) {
        match packet {
            ToServer::Connect(link, _) => drop(self.sockets.insert(link, None)),
            ToServer::HangUp(link) => drop(self.sockets.remove(&link)),
            ToServer::Frame(link, text) => match self.sockets.get(&link) {
                Some(None) => self.greet(net, link, &Json::of(&text)),
                Some(Some(_)) => self.command(net, link, &Json::of(&text)),
                None => {}
            },
            ToServer::Request(_) => panic!("an envelope server has no REST"),
        }
    }

    fn deadline(&self) -> Option<Millis> {
        self.ticks.deadline()
    }

    fn wake(&mut self, net: &mut Network) {
        if let Some(fields) = self.ticks.pop_due(net.now).and_then(|()| self.plan.pop_front()) {
            let event = Json::of(&format!("{{{fields}}}"));
            if event.get("type").str().ends_with("-required") {
                let key = event.text("toolCallId").unwrap_or(event.get("elicitationId"));
                self.waiting_for = key.as_string();
            }
            self.emit(net, fields);
            self.schedule(net.now);
        }
    }

    /// The log and the ids of commands are on disk, as the extensions require.
    fn restart(&mut self, _: Millis, back_at: Millis) {
        self.sockets.clear();
        self.ticks = Agenda::default();
        self.end_run("error");
        self.schedule(back_at);
    }

    fn meddle(&mut self, net: &mut Network) {
        if one_in(3) {
            let text = format!("other {}", self.messages.len());
            self.take_message(net, &text, text.clone());
            self.schedule(net.now);
        }
    }
}
