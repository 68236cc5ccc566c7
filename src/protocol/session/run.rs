//! The Agent Server's execution status, turned into runs with one start and one end.

use super::drafts::Drafts;
use crate::{
    Millis,
    agent::{
        chat::Chat,
        event::{Event, RunOutcome},
        event_log,
        snapshot::{Item, RunStatus, ToolState},
    },
    limits,
    value::Value,
};

/// How long a run that was started may take to show in the log.
pub const RUN_START: Millis = 10_000;

/// The snapshot that ends the server's task follows its last status by milliseconds.
const TASK_END: Millis = 3_000;

/// No snapshot is this much older than the replay that it follows, unless the clock stepped back.
const CLOCK_FELL: Millis = 60_000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Execution {
    #[default]
    Idle,
    Running,
    Waiting,
    Paused,
    Finished,
    Failed,
}

pub struct Run<J> {
    pub status: Execution,
    pub drafts: Drafts<J>,
    /// The last event that is no state update, which the next one names as its parent.
    pub leaf: J,
    /// The server's time of the last status update.
    status_time: J,
    /// Counts the status updates.
    pub updates: u32,
    /// Between `run-started` and the terminal `run-finished`.
    in_run: bool,
    /// Whether `events()` has had a `run-started`.
    announced: bool,
    /// Snapshots still to come before the server's task for the run is known to be over. Until
    /// then it may go on whatever the status says, and it ignores an approval.
    snapshots_due: u8,
    /// When a command stops waiting for them, and has a new socket bring one.
    pub snapshot_by: Option<Millis>,
    /// Whether the approvals of this wait have been raised.
    raised: bool,
    /// The row of this run's error, and whether the server has given its detail.
    error: Option<(J, bool)>,
    /// An event could not be read, and may be a pending call.
    pub unsure: bool,
    /// `/navigate` has moved to another branch, where a call may lack the result that it got here.
    pub strayed: bool,
    /// The calls that are still open have outlived a rejection, so they are on another branch.
    pub cleared: bool,
    /// This client has given the agent something to answer, and no run has taken it up.
    pub wanted: bool,
    /// Somebody has started a run that has not shown yet; until when to wait for it.
    pub expected_until: Option<Millis>,
}

impl<J: Value> Default for Run<J> {
    fn default() -> Self {
        Self {
            status: Execution::Idle,
            drafts: Drafts::default(),
            leaf: J::undefined(),
            status_time: J::undefined(),
            updates: 0,
            in_run: false,
            announced: false,
            snapshots_due: 1,
            snapshot_by: None,
            raised: false,
            error: None,
            unsure: false,
            strayed: false,
            cleared: false,
            wanted: false,
            expected_until: None,
        }
    }
}

impl<J: Value> Run<J> {
    /// Nothing moves on the server until somebody makes it.
    pub fn is_at_rest(&self) -> bool {
        self.snapshots_due == 0 && self.expected_until.is_none()
    }

    /// Whether the server may hold a pending call that this client cannot see.
    pub fn may_hide_call(&self) -> bool {
        self.unsure || self.strayed
    }

    pub fn await_snapshot(&mut self) {
        self.snapshots_due = 1;
    }

    /// The agent is at work, which the status does not always say.
    pub fn stir(&mut self, chat: &mut Chat<J>) {
        if self.status == Execution::Idle || self.status == Execution::Running {
            self.snapshots_due = 1;
            chat.run_status = RunStatus::Running;
            if !std::mem::replace(&mut self.in_run, true) {
                self.error = None;
                self.announced |= chat.emit(Event::RunStarted).is_some();
            }
        }
    }

    fn finish(&mut self, chat: &mut Chat<J>, status: RunOutcome) {
        self.drafts.void_all(chat);
        chat.run_status = match status {
            RunOutcome::Completed => RunStatus::Completed,
            RunOutcome::Aborted => RunStatus::Aborted,
            _ => RunStatus::Error,
        };
        if std::mem::take(&mut self.in_run) {
            let error = self.error.as_ref().filter(|_| status == RunOutcome::Error);
            chat.emit(Event::RunFinished { status, error: error.map(|(row, _)| row.get("text")) });
        }
    }

    /// Ends a run whose end was left open, for an error's detail or for a pause that might not hold.
    pub fn conclude(&mut self, chat: &mut Chat<J>) {
        match self.status {
            Execution::Failed => self.finish(chat, RunOutcome::Error),
            Execution::Paused if self.in_run => self.finish(chat, RunOutcome::Aborted),
            _ => {}
        }
    }

    /// Marks the calls that got no result. They have not run, unless an event could not be read.
    pub fn end_calls(&self, chat: &mut Chat<J>) {
        let state = if self.unsure { ToolState::Done } else { ToolState::Rejected };
        chat.transcript.move_calls(None, "running", state);
    }

    /// A later snapshot knows better than the log where an event is missing; where the server was
    /// killed in an approved tool, which is pending again; and in a fork, which starts idle.
    pub fn mend_status(&mut self, chat: &mut Chat<J>, snapshot: &J, on_connect: bool) {
        let times = snapshot.get("timestamp").as_time().zip(self.status_time.as_time().or(Some(0)));
        let is_later =
            times.is_some_and(|(taken, stored)| taken > stored || stored - taken > CLOCK_FELL);
        let status = snapshot.get("value").get("execution_status");
        let is_outdated = self.status == Execution::Running
            || (self.status == Execution::Waiting && status.is("idle"));
        if is_later && (self.unsure || (on_connect && is_outdated)) {
            self.handle_status(chat, snapshot, &status);
        }
    }

    pub fn handle_status(&mut self, chat: &mut Chat<J>, event: &J, value: &J) {
        let states = [
            ("running", Execution::Running),
            ("finished", Execution::Finished),
            ("idle", Execution::Idle),
            ("waiting_for_confirmation", Execution::Waiting),
            ("paused", Execution::Paused),
            ("error", Execution::Failed),
            ("stuck", Execution::Failed),
        ];
        let Some(&(_, status)) = states.iter().find(|(name, _)| value.is(name)) else { return };
        self.status_time = event.get("timestamp");
        if status == self.status && event.field_is("key", "full_state") {
            return;
        }
        if matches!(status, Execution::Running | Execution::Idle) {
            self.conclude(chat);
        }
        self.status = status;
        self.updates += 1;
        self.expected_until = None;
        self.wanted &= status == Execution::Idle;
        self.raised = false;
        let ends_task = !matches!(status, Execution::Running | Execution::Paused);
        self.snapshot_by = (ends_task && self.snapshots_due > 0).then(|| chat.now() + TASK_END);
        chat.requests.open.clear();
        chat.touch();
        match status {
            Execution::Running => {
                (self.unsure, self.strayed) = (false, false);
                chat.transcript.move_calls(None, "awaiting-approval", ToolState::Running);
                chat.transcript.move_calls(None, "rejected", ToolState::Running);
                self.stir(chat);
            }
            Execution::Waiting => {
                self.drafts.void_all(chat);
                chat.transcript.move_calls(None, "running", ToolState::AwaitingApproval);
                chat.run_status = RunStatus::AwaitingInput;
            }
            Execution::Idle => {
                let goes_on = self.in_run && self.wanted;
                chat.run_status = if goes_on { RunStatus::Running } else { RunStatus::Idle };
            }
            Execution::Finished => {
                // Calls that follow `finish` in a batch stay open: the next run would start with them.
                self.end_calls(chat);
                if std::mem::take(&mut self.unsure) {
                    chat.transcript.forget_ended_calls();
                }
                self.finish(chat, RunOutcome::Completed);
            }
            Execution::Paused if self.snapshots_due == 0 => self.conclude(chat),
            // One snapshot answers the request to pause, and another ends the task.
            Execution::Paused => self.snapshots_due = 2,
            Execution::Failed if value.is("stuck") => {
                self.show_error(chat, event, J::string("The agent was stuck in a loop."), true);
            }
            Execution::Failed if self.error.is_some() => self.conclude(chat),
            Execution::Failed => {
                chat.run_status = RunStatus::Error;
                self.show_error(chat, event, J::string("The run failed."), false);
            }
        }
    }

    /// The detail of an error may come after its status, before it, or never.
    pub fn show_error(&mut self, chat: &mut Chat<J>, event: &J, text: J, is_detail: bool) {
        let placeholder = self.error.take().filter(|(_, is_detail)| !is_detail).map(|(row, _)| row);
        let id = placeholder.as_ref().unwrap_or(event).get("id");
        if let Some(row) = &placeholder {
            chat.transcript.rows.remove(row);
        }
        let row = chat.transcript.add(&Item::Error { id: &id, text: &text, raw: Some(event) });
        self.error = Some((row, is_detail));
        if is_detail && self.status == Execution::Failed {
            self.conclude(chat);
        }
    }

    pub fn handle_interrupt(&mut self, chat: &mut Chat<J>) {
        self.snapshots_due = self.snapshots_due.min(1);
        self.conclude(chat);
    }

    /// A snapshot comes on connecting, when the server's task ends, and after a request to stop.
    pub fn handle_snapshot(&mut self, chat: &mut Chat<J>, running: bool, on_connect: bool) {
        if running || self.status == Execution::Running {
            return;
        }
        // A fork may have a run and calls in its log, and no status that ends them.
        self.in_run &= self.updates > 0 || self.announced;
        if on_connect && self.status == Execution::Idle {
            chat.transcript.move_calls(None, "awaiting-approval", ToolState::Rejected);
            self.end_calls(chat);
            chat.touch();
        }
        self.snapshot_by = None;
        self.snapshots_due = if on_connect { 0 } else { self.snapshots_due.saturating_sub(1) };
        if self.snapshots_due == 0 {
            self.drafts.void_all(chat);
            self.conclude(chat);
        }
    }

    /// Raises the open approvals. Only for a log that is up to date: one that was answered later
    /// must never be raised.
    pub fn raise_approvals(&mut self, chat: &mut Chat<J>) {
        if self.status != Execution::Waiting || std::mem::replace(&mut self.raised, true) {
            return;
        }
        let calls: Vec<J> = chat.transcript.open_calls().cloned().collect();
        for row in &calls {
            let tool_call_id = row.get("toolCallId");
            let event = event_log::build(&Event::ApprovalRequired {
                tool_call_id: tool_call_id.clone(),
                tool_name: row.get("toolName"),
                args: row.get("args"),
            });
            chat.request_input(tool_call_id, event, true);
        }
        // Calls that share an id, or are too many to keep, cannot each be approved.
        self.unsure |= calls.len() != chat.requests.open.len() || calls.len() > limits::OPEN_ITEMS;
        chat.emit(Event::RunFinished { status: RunOutcome::AwaitingInput, error: None });
    }
}
