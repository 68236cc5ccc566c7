//! Everything about a conversation that does not depend on its protocol.

use super::{
    event::{Event, GapReason},
    event_log::EventLog,
    outbox::Entry,
    requests::Requests,
    snapshot::{RunStatus, Snapshot, Status},
    transcript::Transcript,
};
use crate::{Millis, client::Effect, connection::Connection, error::Error, value::Value};
use std::collections::VecDeque;

/// About one display frame.
const PUBLISH_INTERVAL: Millis = 16;

pub struct Chat<J> {
    pub link: Connection<J>,
    pub transcript: Transcript<J>,
    pub requests: Requests<J>,
    pub outbox: Vec<Entry<J>>,
    pub events: EventLog<J>,
    pub effects: VecDeque<Effect<J>>,
    pub last_fetch: u32,
    pub status: Status,
    pub run_status: RunStatus,
    pub tools: J,
    pub was_ready: bool,
    /// What happened before `connect()` goes to the transcript only.
    pub in_history: bool,
    /// Tickets of `connect()` calls.
    pub(super) connecting: Vec<J>,
    pub(super) error: Option<J>,
    /// Whether `error` is about the link, and so ends with a reconnect.
    link_failed: bool,
    /// An earlier connection's transcript, shown while the history loads again.
    stand_in: Option<J>,
    /// The latest snapshot, while it is true.
    snapshot: Option<J>,
    publish_at: Option<Millis>,
    next_publication: Millis,
    /// This turn began with the timer, or with a change that the user is waiting to see.
    pub(super) may_publish: bool,
}

impl<J: Value> Chat<J> {
    /// `remains` has what `Chat::remains` gave as an earlier connection ended, if there was one.
    pub fn new(link: Connection<J>, remains: &J, max_items: u32) -> Self {
        let (earlier, serial) = (remains.get("snapshot"), remains.integer("serial").unwrap_or(0));
        let mut requests = Requests { open: Vec::new(), last_serial: 0 };
        for event in remains.get("requests").members() {
            let is_approval = event.field_is("type", "approval-required");
            let key = event.get(if is_approval { "toolCallId" } else { "elicitationId" });
            requests.add(key, event, is_approval, None);
        }
        let has_given_up = earlier.field_is("status", "error");
        Self {
            link,
            transcript: Transcript::new(&earlier.get("transcript"), serial as u32, max_items),
            requests,
            outbox: Vec::new(),
            events: EventLog::default(),
            effects: VecDeque::new(),
            last_fetch: 0,
            status: if has_given_up {
                Status::Error
            } else if earlier.field_is("status", "closed") {
                Status::Closed
            } else {
                Status::Idle
            },
            run_status: run_status(&earlier.get("runStatus")),
            tools: earlier.get("tools").present().unwrap_or_else(J::list),
            was_ready: false,
            in_history: false,
            connecting: Vec::new(),
            error: earlier.get("error").present().filter(|_| has_given_up),
            link_failed: has_given_up,
            stand_in: None,
            snapshot: None,
            publish_at: None,
            next_publication: 0,
            may_publish: false,
        }
    }

    /// What a later connection continues from, by name.
    pub fn remains(&mut self) -> [(&'static str, J); 3] {
        let requests = J::list();
        self.requests.open.iter().for_each(|request| requests.push(&request.event));
        let serial = J::number(self.transcript.serial.into());
        [("snapshot", self.snapshot()), ("serial", serial), ("requests", requests)]
    }

    pub fn now(&self) -> Millis {
        self.link.now()
    }

    /// Notes a change. The timer publishes it a frame later. Publishing from a socket's handler
    /// would starve the page's own tasks during a burst.
    pub fn touch(&mut self) {
        self.snapshot = None;
        self.publish_at.get_or_insert(self.link.now() + PUBLISH_INTERVAL);
    }

    /// Notes a change that the user is waiting to see.
    pub fn touch_now(&mut self) {
        self.snapshot = None;
        self.publish_at = Some(self.next_publication);
        self.may_publish = true;
    }

    pub fn emit(&mut self, event: Event<J>) -> Option<u64> {
        self.touch();
        self.emit_unseen(event)
    }

    /// For an event that changes nothing in the snapshot.
    pub fn emit_unseen(&mut self, event: Event<J>) -> Option<u64> {
        (!self.in_history).then(|| self.events.push(event))
    }

    /// Opens an approval or an elicitation.
    pub fn request_input(&mut self, key: J, event: J, is_approval: bool) {
        let logged_at = self.emit(Event::Whole(event.clone()));
        self.requests.add(key, event, is_approval, logged_at);
    }

    pub fn gap(&mut self, reason: GapReason) {
        self.events.push(Event::Gap { reason });
    }

    /// Shows an error in the snapshot and in `events()`.
    pub fn report(&mut self, error: &Error) -> J {
        let error = self.link.raise(error);
        self.events.push(Event::Error { error: error.clone() });
        (self.error, self.link_failed) = (Some(error.clone()), false);
        self.touch();
        error
    }

    pub(super) fn report_loss(&mut self, error: &Error) {
        self.report(error);
        self.link_failed = true;
    }

    pub fn clear_error(&mut self) {
        if !self.link_failed {
            self.error = None;
        }
    }

    /// The server is about to replay everything, which replaces what an earlier connection left.
    pub fn begin_history(&mut self) {
        if self.transcript.rows.placed().next().is_some() {
            self.stand_in = Some(self.transcript.publish());
        }
        self.transcript.restart();
        self.requests.open.clear();
        self.run_status = RunStatus::Idle;
        self.in_history = true;
    }

    pub fn end_history(&mut self) {
        self.in_history = false;
        let earlier = self.stand_in.take();
        if let Some(earlier) = &earlier {
            self.transcript.keep_undelivered(earlier);
        }
        self.bind_early_answers(&earlier.unwrap_or_else(J::undefined));
        for request in &mut self.requests.open {
            if request.logged_at.is_none() {
                request.logged_at = Some(self.events.push(Event::Whole(request.event.clone())));
            }
        }
        self.touch();
    }

    /// The handshake is complete. After a takeover that nobody noticed, nothing changes.
    pub fn ready(&mut self, session_id: Option<J>) {
        if self.status == Status::Ready {
            return;
        }
        (self.status, self.was_ready) = (Status::Ready, true);
        if self.link_failed {
            self.error = None;
        }
        self.events.push(Event::Ready { tools: self.tools.clone(), session_id });
        for ticket in self.connecting.drain(..) {
            self.effects.push_back(Effect::Settle(ticket, Ok(J::undefined())));
        }
        self.touch_now();
    }

    pub fn snapshot(&mut self) -> J {
        if let Some(snapshot) = &self.snapshot {
            return snapshot.clone();
        }
        let transcript = self.stand_in.clone().unwrap_or_else(|| self.transcript.publish());
        // History may yet show that these were answered.
        let pending = |is_approval| self.requests.pending(is_approval).filter(|_| !self.in_history);
        let snapshot = J::from_data(&Snapshot {
            status: self.status,
            run_status: self.run_status,
            tools: &self.tools,
            transcript: &transcript,
            pending_approval: pending(true),
            pending_elicitation: pending(false),
            error: self.error.as_ref(),
        });
        self.snapshot.insert(snapshot.frozen()).clone()
    }

    pub(super) fn publish_at(&self) -> Option<Millis> {
        self.publish_at
    }

    /// A client's `last` snapshot does not wait its turn.
    pub(super) fn poll_publication(&mut self, last: bool) -> Option<Effect<J>> {
        let now = self.now();
        let may_publish = std::mem::take(&mut self.may_publish);
        self.publish_at.take_if(|at| last || (may_publish && *at <= now))?;
        self.next_publication = now + PUBLISH_INTERVAL;
        Some(Effect::Publish(self.snapshot()))
    }
}

/// Reads a snapshot's `runStatus`, or a `run-finished` event's `status`.
pub fn run_status<J: Value>(status: &J) -> RunStatus {
    let states = [
        ("running", RunStatus::Running),
        ("completed", RunStatus::Completed),
        ("awaiting-input", RunStatus::AwaitingInput),
        ("aborted", RunStatus::Aborted),
        ("error", RunStatus::Error),
    ];
    states.iter().find(|(name, _)| status.is(name)).map_or(RunStatus::Idle, |(_, state)| *state)
}
