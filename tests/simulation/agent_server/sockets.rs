//! One client on either of the Agent Server's sockets.

use super::{
    conversation::{Caller, Job},
    log::Log,
    user_message,
};
use crate::{
    agenda::one_in,
    common::{KEY, driver::Query, json::Json},
    network::{LinkId, Network},
};
use conversation_event_stream::{endpoint::SocketKind, value::Value};
use std::collections::VecDeque;

#[derive(PartialEq)]
enum Stage {
    Authenticating,
    /// Subscribed, and waiting for the lock to take a snapshot.
    Subscribing,
    /// What is left of this page, and where the next one begins.
    Replaying(VecDeque<usize>, Option<usize>),
    Listening,
    /// A message waits for the lock, and the frames after it wait for the message.
    Sending,
    Closed,
}

pub struct Socket {
    link: LinkId,
    kind: SocketKind,
    query: Query,
    stage: Stage,
    inbox: VecDeque<String>,
    /// The session socket holds live events back during its replay: a `seq`, or a snapshot.
    held: Option<Vec<Result<usize, String>>>,
    replayed_below: usize,
}

impl Socket {
    pub fn new(link: LinkId, kind: SocketKind, query: Query) -> Self {
        let held = (kind == SocketKind::Session).then(Vec::new);
        let (stage, inbox) = (Stage::Authenticating, VecDeque::new());
        Self { link, kind, query, stage, inbox, held, replayed_below: 0 }
    }

    pub fn receive(&mut self, text: String) -> Option<Job> {
        if self.stage != Stage::Authenticating {
            self.inbox.push_back(text);
            return None;
        }
        assert!(Json::of(&text).get("session_api_key").is(KEY), "the first frame is no auth frame");
        self.stage = Stage::Subscribing;
        Some(Job::Subscribe(self.link))
    }

    /// One message that waits behind another may still be read. The rest are lost.
    pub fn hang_up(&mut self) -> bool {
        self.inbox.truncate(usize::from(self.stage == Stage::Sending && one_in(2)));
        self.inbox.is_empty()
    }

    /// The next message, if the socket is being read.
    pub fn read(&mut self, net: &mut Network) -> Option<Job> {
        while self.stage == Stage::Listening {
            let Some(message) = Json::quote(&self.inbox.pop_front()?).parse() else {
                assert!(
                    self.kind == SocketKind::Session,
                    "a probe makes the server log a traceback"
                );
                net.send(self.link, r#"{"type":"error","code":"JSONDecodeError"}"#.into());
                continue;
            };
            self.stage = Stage::Sending;
            let kind = user_message(&message, message.get("name").as_string());
            return Some(Job::Message { kind, run: true, caller: Caller::Socket(self.link) });
        }
        None
    }

    pub fn handle_message_done(&mut self) {
        if self.stage == Stage::Sending {
            self.stage = Stage::Listening;
        }
    }

    pub fn publish(&mut self, net: &mut Network, log: &Log, event: Result<usize, String>) {
        match (&self.stage, &mut self.held) {
            (Stage::Authenticating | Stage::Closed, _) => {}
            (_, Some(held)) => held.push(event),
            // On the events socket this overtakes the snapshot and the replay.
            (_, None) => self.write(net, log, event),
        }
    }

    pub fn progress(&mut self, net: &mut Network, frame: &str) {
        match (self.kind, &self.stage) {
            (_, Stage::Authenticating | Stage::Closed)
            | (SocketKind::Session, Stage::Subscribing) => {}
            (SocketKind::Session, _) => net.send(self.link, frame.into()),
            (SocketKind::Events, _) => {
                net.send(self.link, r#"{"id":"delta","kind":"StreamingDeltaEvent"}"#.into());
            }
        }
    }

    fn write(&mut self, net: &mut Network, log: &Log, event: Result<usize, String>) {
        let frame = match (self.kind, event) {
            _ if self.stage == Stage::Closed => return,
            (SocketKind::Events, Ok(seq)) => log.events[seq].json.clone(),
            (SocketKind::Events, Err(snapshot)) => snapshot,
            (SocketKind::Session, Ok(seq)) if log.events[seq].oversized => return self.choke(net),
            (SocketKind::Session, Ok(seq)) => {
                format!(r#"{{"type":"durable","seq":{seq},"event":{}}}"#, log.events[seq].json)
            }
            (SocketKind::Session, Err(event)) => {
                format!(r#"{{"type":"transient","event":{event}}}"#)
            }
        };
        net.send(self.link, frame);
    }

    fn choke(&mut self, net: &mut Network) {
        self.stage = Stage::Closed;
        net.close(self.link, 1013, "frame_too_large");
    }

    pub fn handle_subscribed(&mut self, net: &mut Network, log: &Log, snapshot: String) {
        self.publish(net, log, Err(snapshot));
        let length = log.events.len();
        let mut sync = String::from(r#"{"type":"sync""#);
        self.stage = match self.query {
            Query::Live => Stage::Replaying(VecDeque::new(), None),
            Query::All | Query::Since(_) => Stage::Replaying(VecDeque::new(), Some(0)),
            Query::AfterSeq(after) => {
                sync += &format!(r#","from_seq":{after}"#);
                self.replayed_below = length;
                Stage::Replaying(log.page((after + 1) as usize, "", usize::MAX).0.into(), None)
            }
        };
        if length > 0 {
            sync += &format!(r#","through_seq":{}"#, length - 1);
        }
        if self.kind == SocketKind::Session {
            net.send(self.link, sync + "}");
        }
    }

    /// Sends one more event of the replay. False once it is over.
    pub fn replay(&mut self, net: &mut Network, log: &Log, page_size: usize) -> bool {
        let Stage::Replaying(page, next) = &mut self.stage else { return false };
        if let Some(seq) = page.pop_front() {
            // The server drops what it has queued when it meets an oversized event.
            let drops_next = page.get(1).is_some_and(|seq| log.events[*seq].oversized) && one_in(2);
            self.write(net, log, Ok(seq));
            if drops_next && self.stage != Stage::Closed {
                self.choke(net);
            }
        } else if let Some(start) = *next {
            let since = if let Query::Since(since) = &self.query { since.as_str() } else { "" };
            let (page, next) = log.page(start, since, page_size);
            self.stage = Stage::Replaying(page.into(), next);
        } else {
            self.stage = Stage::Listening;
            for event in self.held.take().into_iter().flatten() {
                if !event.as_ref().is_ok_and(|seq| *seq < self.replayed_below) {
                    self.write(net, log, event);
                }
            }
        }
        matches!(self.stage, Stage::Replaying(..))
    }
}
