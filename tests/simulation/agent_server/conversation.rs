//! A conversation on the Agent Server: its state lock, and the requests that wait for it.
//!
//! Jobs take the lock in the order they came. The one that holds it is a list of steps with a
//! little time between them, so a reader can see it half done and a restart can cut it short.

use super::log::{Event, Kind, Log};
use crate::{
    agenda::{Agenda, up_to},
    network::{CallId, LinkId},
};
use conversation_event_stream::Millis;
use std::collections::{HashSet, VecDeque};

#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    Rest(CallId),
    Socket(LinkId),
    /// Another client, which never makes a mistake.
    Other,
}

pub enum Job {
    Subscribe(LinkId),
    Message {
        kind: Kind,
        run: bool,
        caller: Caller,
    },
    /// `busy` is the answer where a run is under way.
    Start {
        caller: Caller,
        busy: u16,
    },
    Reject(Vec<String>, Caller),
    Interrupt(Caller),
    Snapshot(Option<Caller>),
    Recover,
    Task(Phase),
}

/// What the run's task does next.
pub enum Phase {
    Begin,
    Step,
    Stream { attempt: u32, order: usize },
    Reply,
    End,
}

pub enum Step {
    Status(&'static str),
    Store(Kind),
    StoreAs(String, Kind),
    Execute(String),
    Observe(String),
    StoreObservations,
    Then(Job),
    Answer(Caller, u16),
}

/// What the sockets and REST have to pass on.
pub enum Notice {
    Stored(usize),
    Snapshot(String),
    Subscribed(LinkId, String),
    Progress(String),
    Answer(Caller, u16),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Task {
    #[default]
    None,
    Starting,
    Streaming,
    Working,
    /// The last status is stored, but the task is not done, so it still turns a new run away.
    Ending,
}

#[derive(Default)]
pub struct Conversation {
    pub log: Log,
    pub notices: VecDeque<Notice>,
    pub confirms: bool,
    pub approved: HashSet<String>,
    pub task: Task,
    /// Who started the latest run, and the log's length at that time.
    pub starter: Option<(Caller, usize)>,
    pub(super) now: Millis,
    pub(super) jobs: VecDeque<Job>,
    pub(super) steps: VecDeque<Step>,
    pub(super) later: Agenda<Job>,
    pub(super) observations: Vec<Event>,
    pub(super) draft: Option<(String, usize)>,
    pub(super) message_arrived: bool,
    pub(super) rerun: bool,
    pub(super) interrupters: Vec<Caller>,
    /// When the holder of the lock takes its next step.
    pub(super) busy_until: Millis,
}

impl Conversation {
    pub fn is_quiet(&self) -> bool {
        self.task == Task::None && self.deadline().is_none()
    }

    pub fn submit(&mut self, job: Job) {
        match job {
            Job::Start { caller, busy } if self.task != Task::None => self.turn_away(caller, busy),
            Job::Interrupt(caller) if self.task != Task::None => self.cancel(caller),
            job => self.jobs.push_back(job),
        }
    }

    fn turn_away(&mut self, caller: Caller, status: u16) {
        self.rerun |= !matches!(caller, Caller::Rest(_));
        self.notices.push_back(Notice::Answer(caller, status));
    }

    pub fn restart(&mut self, back_at: Millis) {
        let (log, approved) = (std::mem::take(&mut self.log), std::mem::take(&mut self.approved));
        *self =
            Self { log, approved, confirms: self.confirms, busy_until: back_at, ..Self::default() };
        self.jobs.push_back(Job::Recover);
    }

    pub fn deadline(&self) -> Option<Millis> {
        let has_work = !self.steps.is_empty() || !self.jobs.is_empty();
        [has_work.then_some(self.busy_until), self.later.deadline()].into_iter().flatten().min()
    }

    pub fn wake(&mut self, now: Millis) {
        self.now = now;
        match self.later.pop_due(now) {
            Some(Job::Task(phase @ (Phase::Stream { .. } | Phase::End))) => self.advance(phase),
            Some(job) => self.jobs.push_back(job),
            None if now < self.busy_until => {}
            None => match self.steps.pop_front() {
                Some(step) => self.take(step),
                None => self.jobs.pop_front().into_iter().for_each(|job| self.acquire(job)),
            },
        }
    }

    pub(super) fn store(&mut self, event: Event) {
        let seq = self.log.append(event);
        let Event { json, unreadable, oversized, .. } = &self.log.events[seq];
        let flaw = if *unreadable {
            " UNREADABLE"
        } else if *oversized {
            " OVERSIZED"
        } else {
            ""
        };
        trace!(self.now, "server stores {seq}{flaw}: {json}");
        self.notices.push_back(Notice::Stored(seq));
        self.busy_until = self.now + up_to(30);
    }

    fn take(&mut self, step: Step) {
        let (id, kind) = match step {
            Step::Status(status) if status == self.log.status() => return,
            Step::Status(status) => (None, Kind::Status(status)),
            Step::Store(kind) => (None, kind),
            Step::StoreAs(id, kind) => (Some(id), kind),
            Step::Execute(call) => return self.execute(&call),
            Step::Observe(call) => {
                return self.observations.push(self.log.make(
                    self.now,
                    None,
                    Kind::Observation(call),
                ));
            }
            Step::StoreObservations => {
                return std::mem::take(&mut self.observations)
                    .into_iter()
                    .for_each(|event| self.store(event));
            }
            Step::Then(Job::Task(Phase::End)) => return self.wind_down(),
            Step::Then(job) => return self.submit(job),
            Step::Answer(caller, status) => {
                return self.notices.push_back(Notice::Answer(caller, status));
            }
        };
        let event = self.log.make(self.now, id, kind);
        self.store(event);
    }

    fn acquire(&mut self, job: Job) {
        let status = self.log.status();
        match job {
            Job::Subscribe(link) => {
                self.notices.push_back(Notice::Subscribed(link, self.log.snapshot(self.now)));
            }
            Job::Snapshot(caller) => {
                self.notices.push_back(Notice::Snapshot(self.log.snapshot(self.now)));
                self.steps.extend(caller.map(|caller| Step::Answer(caller, 200)));
            }
            Job::Message { caller: Caller::Other, .. } if !self.log.pending().is_empty() => {}
            Job::Message { kind, run, caller } => {
                self.message_arrived = true;
                self.steps
                    .extend(matches!(status, "finished" | "stuck").then_some(Step::Status("idle")));
                if self.log.events.is_empty() {
                    self.steps.push_back(Step::Store(Kind::Other("SystemPromptEvent")));
                }
                self.steps.extend([kind, Kind::State("last_user_message_id")].map(Step::Store));
                let start = Step::Then(Job::Start { caller, busy: 200 });
                self.steps.push_back(if run { start } else { Step::Answer(caller, 200) });
            }
            Job::Start { caller, busy } if self.task != Task::None => self.turn_away(caller, busy),
            Job::Start { caller, .. } => {
                if caller == Caller::Other {
                    self.approved.extend(self.log.pending());
                }
                (self.task, self.starter) = (Task::Starting, Some((caller, self.log.events.len())));
                self.later.add(self.now + up_to(100), Job::Task(Phase::Begin));
                self.notices.push_back(Notice::Answer(caller, 200));
            }
            Job::Reject(calls, caller) => {
                self.reject(calls, status == "waiting_for_confirmation");
                self.steps.push_back(Step::Answer(caller, 200));
            }
            Job::Interrupt(caller) if self.task != Task::None => self.cancel(caller),
            Job::Interrupt(caller) => {
                self.pause();
                self.steps.push_back(Step::Then(Job::Snapshot(Some(caller))));
            }
            // Only the first of the calls that were under way gets a result.
            Job::Recover if status == "running" => {
                let first = self.log.pending().into_iter().next();
                self.steps.push_back(Step::Status("error"));
                self.steps.extend(first.map(Kind::CallError).map(Step::Store));
            }
            Job::Recover => {}
            Job::Task(phase) => self.advance(phase),
        }
    }

    pub(super) fn reject(&mut self, calls: Vec<String>, is_waiting: bool) {
        self.steps.extend(is_waiting.then_some(Step::Status("idle")));
        self.steps.extend(calls.into_iter().map(Kind::Rejection).map(Step::Store));
    }

    pub(super) fn pause(&mut self) {
        if matches!(self.log.status(), "idle" | "running") {
            self.steps.extend([Step::Status("paused"), Step::Store(Kind::Other("PauseEvent"))]);
        }
    }
}
