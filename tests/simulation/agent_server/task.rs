//! The task of one run: a model that streams, calls tools and fails at random.

use super::{
    conversation::{Caller, Conversation, Job, Notice, Phase, Step, Task},
    log::{Kind, SPEECH},
};
use crate::agenda::{one_in, up_to};

fn then(phase: Phase) -> Step {
    Step::Then(Job::Task(phase))
}

impl Conversation {
    pub(super) fn advance(&mut self, phase: Phase) {
        let status = self.log.status();
        match phase {
            Phase::Begin | Phase::Step | Phase::Reply if !self.interrupters.is_empty() => {
                self.unwind()
            }
            Phase::Begin => {
                self.task = Task::Working;
                if !matches!(status, "finished" | "waiting_for_confirmation") {
                    self.steps.push_back(Step::Status("running"));
                }
                self.steps.push_back(then(Phase::Step));
            }
            Phase::Step if matches!(status, "finished" | "paused" | "stuck") => self.wind_down(),
            Phase::Step => self.step(),
            Phase::Stream { attempt, order } => self.stream(attempt, order),
            Phase::Reply => self.reply(),
            Phase::End => {
                self.task = Task::None;
                self.jobs.push_back(Job::Snapshot(None));
                let interrupters = self.interrupters.drain(..);
                self.jobs.extend(interrupters.map(|caller| Job::Snapshot(Some(caller))));
                if let (true, "idle", Some((caller, _))) =
                    (std::mem::take(&mut self.rerun), status, self.starter)
                {
                    let caller =
                        if caller == Caller::Other { caller } else { Caller::Socket(usize::MAX) };
                    self.jobs.push_back(Job::Start { caller, busy: 200 });
                }
            }
        }
    }

    /// Whatever is pending runs, whoever started the run and for whatever reason.
    fn step(&mut self) {
        self.steps.push_back(Step::Status("running"));
        let pending = self.log.pending();
        if !pending.is_empty() {
            return self.run_tools(pending);
        }
        (self.task, self.message_arrived) = (Task::Streaming, false);
        self.draft = Some((self.log.new_id(), fastrand::usize(1..=SPEECH.len())));
        self.later
            .add(self.now + 40 + up_to(2_000), Job::Task(Phase::Stream { attempt: 1, order: 0 }));
    }

    fn run_tools(&mut self, calls: Vec<String>) {
        for call in calls {
            self.steps.extend([Step::Execute(call.clone()), Step::Observe(call)]);
        }
        self.steps.extend([Step::StoreObservations, then(Phase::Step)]);
    }

    /// The lock stays held, which makes the server mute.
    pub(super) fn execute(&mut self, call: &str) {
        if !self.interrupters.is_empty() {
            return self.unwind();
        }
        trace!(self.now, "server executes {call}");
        assert!(!self.confirms || self.approved.contains(call), "a tool runs unapproved: {call}");
        self.busy_until =
            self.now + if one_in(6) { up_to(150_000) } else { fastrand::u64(..1_500) };
    }

    fn stream(&mut self, attempt: u32, order: usize) {
        let Some((id, length)) = &self.draft else { return };
        let item = format!(r#""item_id":"{id}","attempt":{attempt}"#);
        if order == 0 {
            let anchor = self.log.events.len() as i64 - 1;
            let started = format!(r#"{{"type":"item_started",{item},"anchor_seq":{anchor}}}"#);
            self.notices.push_back(Notice::Progress(started));
        }
        let fields =
            format!(r#""order":{order},"kind":"text","content":"{}""#, &SPEECH[order..=order]);
        self.notices.push_back(Notice::Progress(format!(r#"{{"type":"delta",{item},{fields}}}"#)));
        let next = match order + 1 {
            _ if one_in(40) => Phase::Stream { attempt: attempt + 1, order: 0 },
            order if order < *length => Phase::Stream { attempt, order },
            _ => Phase::Reply,
        };
        self.later.add(self.now + up_to(300), Job::Task(next));
    }

    fn abort_draft(&mut self) {
        if let Some((id, _)) = self.draft.take() {
            let aborted = format!(r#"{{"type":"item_aborted","item_id":"{id}"}}"#);
            self.notices.push_back(Notice::Progress(aborted));
        }
    }

    fn reply(&mut self) {
        self.task = Task::Working;
        if one_in(12) {
            self.abort_draft();
            self.steps.push_back(Step::Status("error"));
            self.steps
                .extend((!one_in(4)).then_some(Step::Store(Kind::Other("ConversationErrorEvent"))));
            return self.steps.push_back(then(Phase::End));
        }
        let Some((id, length)) = self.draft.take() else { return };
        self.steps.push_back(Step::Store(Kind::State("stats")));
        if one_in(2) {
            self.steps.extend([
                Step::StoreAs(id, Kind::Reply(&SPEECH[..length])),
                Step::Status("finished"),
            ]);
        } else {
            let calls: Vec<_> =
                (0..fastrand::u32(1..=3)).map(|n| format!("call-{id}-{n}")).collect();
            self.steps.push_back(Step::StoreAs(id, Kind::Call(calls[0].clone())));
            self.steps.extend(calls[1..].iter().cloned().map(Kind::Call).map(Step::Store));
            if !self.confirms {
                return self.run_tools(calls);
            }
            self.steps.push_back(Step::Status("waiting_for_confirmation"));
            // The server's own rejection: the approval opens and closes at once.
            if self.message_arrived {
                self.reject(calls, true);
            }
        }
        if self.message_arrived {
            self.steps.extend([Step::Status("running"), then(Phase::Step)]);
        } else {
            self.steps.push_back(then(Phase::End));
        }
    }

    pub(super) fn wind_down(&mut self) {
        self.task = Task::Ending;
        self.later.add(self.now + up_to(1_500), Job::Task(Phase::End));
    }

    /// The task notices at its next await. The request is answered once the task is done.
    pub(super) fn cancel(&mut self, caller: Caller) {
        self.rerun = false;
        self.interrupters.push(caller);
        if matches!(self.steps.front(), Some(Step::Observe(_))) {
            self.busy_until = self.busy_until.min(self.now + 150);
            self.unwind();
        } else if self.task == Task::Streaming {
            self.later.retain(|_| false);
            self.jobs.retain(|job| !matches!(job, Job::Task(_)));
            self.jobs.push_back(Job::Task(Phase::Reply));
        }
    }

    fn unwind(&mut self) {
        self.steps.clear();
        self.observations.clear();
        self.abort_draft();
        if self.task != Task::Starting {
            self.task = Task::Working;
            self.steps.extend(self.log.pending().into_iter().map(Kind::CallError).map(Step::Store));
            self.steps.extend([Step::Status("paused"), Step::Store(Kind::Other("InterruptEvent"))]);
        }
        self.steps.push_back(then(Phase::End));
    }
}
