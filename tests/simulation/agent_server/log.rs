//! The Agent Server's log of events, and the clock that stamps them.

use crate::{agenda::one_in, common::json::Json};
use conversation_event_stream::{Millis, value::Value};

/// What every streamed text is the beginning of.
pub const SPEECH: &str = "abcdefghijkl";

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Status(&'static str),
    /// Another state update, by its key.
    State(&'static str),
    User {
        text: String,
        name: Option<String>,
    },
    Reply(&'static str),
    /// Each with the call's id.
    Call(String),
    Observation(String),
    Rejection(String),
    CallError(String),
    /// An event of this kind, with no fields that matter.
    Other(&'static str),
}

impl Kind {
    pub fn is_state(&self) -> bool {
        matches!(self, Self::Status(_) | Self::State(_))
    }

    pub fn result_of(&self) -> Option<&String> {
        match self {
            Self::Observation(call) | Self::Rejection(call) | Self::CallError(call) => Some(call),
            _ => None,
        }
    }

    fn fields(&self) -> String {
        let state = |key, value| {
            format!(r#""key":"{key}","value":"{value}","kind":"ConversationStateUpdateEvent""#)
        };
        let message = |source, text, name: &Option<String>| {
            let name = name.as_ref().map(|name| format!(r#","name":"{name}""#)).unwrap_or_default();
            let message = format!(r#"{{"content":[{{"type":"text","text":"{text}"}}]{name}}}"#);
            format!(r#""source":"{source}","llm_message":{message},"kind":"MessageEvent""#)
        };
        let about = |call, kind| {
            format!(r#""tool_name":"terminal","tool_call_id":"{call}","kind":"{kind}""#)
        };
        match self {
            Self::Status(status) => state("execution_status", *status),
            Self::State(key) => state(key, ""),
            Self::User { text, name } => message("user", text.as_str(), name),
            Self::Reply(text) => message("agent", text, &None),
            Self::Call(call) => about(call, "ActionEvent"),
            Self::Observation(call) => about(call, "ObservationEvent"),
            Self::Rejection(call) => about(call, "UserRejectObservation"),
            Self::CallError(call) => about(call, "AgentErrorEvent"),
            Self::Other(kind) => format!(r#""kind":"{kind}""#),
        }
    }
}

/// An event is stamped when it is made, which can be well before it is stored.
pub struct Event {
    pub id: String,
    pub kind: Kind,
    pub made_at: Millis,
    pub timestamp: String,
    /// The clock had shown a later time before.
    pub backdated: bool,
    pub json: String,
    /// Over 4 MiB, which the session socket does not carry.
    pub oversized: bool,
    /// Its file is damaged: it goes out live, but no replay or search has it.
    pub unreadable: bool,
}

#[derive(Default)]
pub struct Log {
    pub events: Vec<Event>,
    pub clock_behind: Millis,
    /// The odds against either kind of bad event, where there are any.
    pub oversized: Option<u32>,
    pub unreadable: Option<u32>,
    ids: u32,
    latest_time: Millis,
}

impl Log {
    pub fn new_id(&mut self) -> String {
        self.ids += 1;
        format!("e{}", self.ids)
    }

    pub fn make(&mut self, now: Millis, id: Option<String>, kind: Kind) -> Event {
        // The server's day is not the client's.
        let time = now + 5 * 86_400_000 - self.clock_behind;
        self.latest_time = self.latest_time.max(time);
        let id = id.unwrap_or_else(|| self.new_id());
        Event {
            // The count of ids stands in for microseconds, to keep the order within a millisecond.
            timestamp: format!("{}{:03}", Json::from_time(time), self.ids.min(999)),
            backdated: time < self.latest_time,
            oversized: matches!(kind, Kind::Observation(_)) && self.oversized.is_some_and(one_in),
            unreadable: self.unreadable.is_some_and(one_in),
            json: String::new(),
            made_at: now,
            id,
            kind,
        }
    }

    /// The last event that is no state update, as JSON.
    pub fn leaf(&self) -> String {
        let leaf = self.events.iter().rfind(|event| !event.kind.is_state());
        leaf.map_or("null".into(), |event| format!(r#""{}""#, event.id))
    }

    pub fn append(&mut self, mut event: Event) -> usize {
        let (Event { id, timestamp, .. }, fields) = (&event, event.kind.fields());
        let parent = self.leaf();
        event.json =
            format!(r#"{{"id":"{id}","parent_id":{parent},"timestamp":"{timestamp}",{fields}}}"#);
        self.events.push(event);
        self.events.len() - 1
    }

    pub fn snapshot(&mut self, now: Millis) -> String {
        let Event { id, timestamp, .. } = self.make(now, None, Kind::State("full_state"));
        let (status, leaf) = (self.status(), self.leaf());
        let value = format!(r#"{{"execution_status":"{status}","leaf_event_id":{leaf}}}"#);
        let fields = format!(r#""key":"full_state","value":{value}"#);
        let kind = "ConversationStateUpdateEvent";
        format!(r#"{{"id":"{id}","timestamp":"{timestamp}",{fields},"kind":"{kind}"}}"#)
    }

    pub fn status(&self) -> &'static str {
        let mut kinds = self.events.iter().rev().map(|event| &event.kind);
        kinds
            .find_map(|kind| if let Kind::Status(status) = kind { Some(*status) } else { None })
            .unwrap_or("idle")
    }

    /// The calls that have no result, which the next run executes.
    pub fn pending(&self) -> Vec<String> {
        let mut pending = Vec::new();
        for Event { kind, .. } in &self.events {
            match kind {
                Kind::Call(call) => pending.push(call.clone()),
                _ => pending.retain(|call| Some(call) != kind.result_of()),
            }
        }
        pending
    }

    /// Where the user messages with this text are.
    pub fn places_of(&self, message: &str) -> Vec<usize> {
        let has_text = |kind: &Kind| matches!(kind, Kind::User { text, .. } if text == message);
        (0..self.events.len()).filter(|seq| has_text(&self.events[*seq].kind)).collect()
    }

    /// The readable events from `start` on: one page of them, and where the next one begins.
    pub fn page(&self, start: usize, since: &str, size: usize) -> (Vec<usize>, Option<usize>) {
        let mut found = (start..self.events.len()).filter(|seq| {
            !self.events[*seq].unreadable && self.events[*seq].timestamp.as_str() >= since
        });
        (found.by_ref().take(size).collect(), found.next())
    }
}
