//! Carries out the plan over REST, one request at a time, and settles the commands.

mod writes;

use super::{
    flight::Flight,
    plan::{Step, next_step},
    run::{Execution, RUN_START, Run},
};
use crate::{
    Millis,
    agent::{chat::Chat, command::Command, outbox::Progress, snapshot::RunStatus},
    client::Effect,
    earliest,
    error::{Code, Error},
    protocol::rest::{Failure, WRITE_TIMEOUT},
    value::Value,
};
use writes::{Pending, Write};

const RETRY_DELAY: Millis = 250;
const MAX_TRIES: u32 = 4;

/// What is known of the server at this moment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// The socket's word only, which may be old.
    Stale,
    /// REST has just confirmed it.
    Fresh,
    /// REST has confirmed it, and just now that the pending calls are those on screen.
    OnBranch,
    /// REST has never worked and has just failed again; the socket has spoken since.
    SocketOnly,
}

pub struct Actions<J> {
    pub rest_works: bool,
    pub flight: Option<Flight<J>>,
    /// How long the last read of the log took.
    pub read_time: Millis,
    pending: Option<Pending<J>>,
    /// The abort in the outbox has stopped whatever ran.
    interrupted: bool,
    /// An approval was sent, and the log does not show its effect yet.
    accepted: bool,
    failures: u32,
    paused_until: Option<Millis>,
}

impl<J> Default for Actions<J> {
    fn default() -> Self {
        Self {
            rest_works: false,
            flight: None,
            read_time: 0,
            pending: None,
            interrupted: false,
            accepted: false,
            failures: 0,
            paused_until: None,
        }
    }
}

fn find_abort<J: Value>(chat: &Chat<J>) -> Option<usize> {
    chat.find_entry(|entry| matches!(entry.command, Command::Abort { .. }))
}

impl<J: Value> Actions<J> {
    /// Takes the next step. True where that needs a fresh view first.
    pub fn advance(&mut self, chat: &mut Chat<J>, run: &mut Run<J>, view: View) -> bool {
        self.tidy(chat, run, view);
        if self.is_writing() || self.paused_until.is_some() {
            return false;
        }
        if self.pending.is_some() {
            return true;
        }
        if let Some(index) = find_abort(chat) {
            return self.abort(chat, run, index, view);
        }
        if let Some(flight) = &self.flight {
            return flight.awaits_echo();
        }
        let Some((step, index)) = next_step(chat, run) else { return false };
        // Storing a message is safe on any view. A repeat waits for one that shows it is missing.
        let is_first_post =
            self.rest_works && chat.outbox.get(index).is_some_and(|entry| entry.tries == 0);
        let has_calls = run.may_hide_call() || chat.transcript.open_calls().len() > 0;
        match (step, view) {
            (Step::Send, _) if view == View::Fresh || is_first_post => {
                self.flight = Flight::launch(chat, index, false);
            }
            (Step::Accept, View::Fresh) => self.start(chat, run, Write::CheckBranch, index, None),
            (Step::Send | Step::Reject | Step::Run, View::OnBranch) | (_, View::Stale) => {
                return true;
            }
            // A socket message starts a run, so it waits until nothing can be pending.
            (Step::Send, _) if !run.is_at_rest() => {}
            (Step::Send, _) if !has_calls => self.flight = Flight::launch(chat, index, true),
            (Step::Send, _) | (_, View::SocketOnly) => {
                self.give_up(chat, run, &Failure::Unreachable.into_error());
                return self.advance(chat, run, view);
            }
            (Step::Reject, _) => self.reject(chat, run, index),
            (Step::Accept | Step::Run, _) => {
                self.accepted = step == Step::Accept;
                run.expected_until = Some(chat.now() + WRITE_TIMEOUT + RUN_START);
                self.start(
                    chat,
                    run,
                    if self.accepted { Write::Accept } else { Write::Run },
                    index,
                    None,
                );
            }
        }
        false
    }

    /// Draws the consequences of what the log has shown and of the time that has passed.
    fn tidy(&mut self, chat: &mut Chat<J>, run: &mut Run<J>, view: View) {
        let now = chat.now();
        self.paused_until.take_if(|at| *at <= now);
        if let Some(pending) = self.pending.take_if(|pending| pending.shows_in(run)) {
            pending.request.inspect(|request| chat.effects.push_back(Effect::Cancel(*request)));
            self.handle_written(chat, run, &pending);
        } else if view == View::Fresh && !self.is_writing() && self.pending.is_some() {
            self.give_up(chat, run, &Error::unconfirmed());
        }
        self.accepted &= run.expected_until.is_some();
        // The run may have come and gone in frames not yet read, and only a new socket can tell.
        if !self.rest_works && run.expected_until.is_some_and(|at| at <= now) {
            run.await_snapshot();
            chat.link.replace();
        }
        if run.expected_until.take_if(|at| *at <= now).is_some() && self.accepted {
            chat.requests.set_all_answered(false);
            chat.report(&Error::unconfirmed());
        }
        self.flight.take_if(|flight| flight.is_over(chat, run, view == View::Fresh));
        // The run was to go on after a rejection, and an abort has come between.
        if run.status == Execution::Idle
            && !run.wanted
            && run.is_at_rest()
            && chat.run_status == RunStatus::Running
        {
            chat.run_status = RunStatus::Idle;
            chat.touch();
        }
        if chat.outbox.is_empty() {
            return;
        }
        if run.snapshot_by.take_if(|at| *at <= now).is_some() {
            chat.link.replace();
        }
        // A message's promise waits for its run to start, so that `disconnect()` can follow it.
        while let Some(index) = chat.find_entry(|entry| entry.progress == Progress::Stored)
            && (!run.wanted || run.status == Execution::Running)
        {
            chat.succeed(index);
        }
        while let Some(index) =
            chat.find_entry(|entry| matches!(entry.command, Command::SubmitElicitation { .. }))
        {
            let message = "The Agent Server has no elicitations. Send a message instead";
            chat.fail(index, &Error::new(Code::Unsupported, message));
        }
    }

    /// An interrupt stops a stream or a tool. A pending approval has to be rejected first.
    fn abort(&mut self, chat: &mut Chat<J>, run: &mut Run<J>, index: usize, view: View) -> bool {
        if !self.interrupted {
            run.wanted = false;
            self.start(chat, run, Write::Interrupt, index, None);
        } else if view != View::Fresh {
            return true;
        } else if run.status == Execution::Waiting {
            self.reject(chat, run, index);
        } else {
            (self.interrupted, run.wanted) = (false, false);
            chat.outbox.iter_mut().take(index).for_each(|entry| entry.aborted = true);
            chat.succeed(index);
            return self.advance(chat, run, view);
        }
        false
    }

    fn reject(&mut self, chat: &mut Chat<J>, run: &mut Run<J>, index: usize) {
        let reason = match chat.outbox.get(index).map(|entry| &entry.command) {
            Some(Command::RejectTool { reason, .. }) => {
                run.wanted = true;
                reason.clone()
            }
            Some(Command::Abort { .. }) => Some(J::string("The user stopped the run")),
            _ => Some(J::string("Superseded by a new user message")),
        };
        chat.requests.set_all_answered(true);
        chat.touch();
        self.start(chat, run, Write::Reject, index, reason.as_ref());
    }

    /// Fails whatever is waiting for REST.
    fn give_up(&mut self, chat: &mut Chat<J>, run: &mut Run<J>, error: &Error) {
        (self.failures, self.interrupted) = (0, false);
        if let Some(pending) = self.pending.take() {
            // A decision is never repeated.
            self.undo(chat, run, pending.write, pending.request.is_none());
            run.wanted &= pending.write != Write::Reject;
            let error = if pending.request.is_none() { &Error::unconfirmed() } else { error };
            chat.fail(chat.index_of(&pending.id), error);
        } else if let Some(index) = find_abort(chat) {
            chat.fail(index, error);
        } else if let Some(index) = chat.find_entry(|entry| entry.progress != Progress::Stored) {
            let was_sent = chat.outbox.get(index).is_some_and(|entry| entry.tries > 0);
            chat.fail(index, &if was_sent { Error::unconfirmed() } else { error.clone() });
        } else {
            run.wanted = false;
            while !chat.outbox.is_empty() {
                chat.fail(0, error);
            }
        }
    }

    /// Tries again a little later, and in the end gives up.
    pub fn handle_setback(&mut self, chat: &mut Chat<J>, run: &mut Run<J>, failure: Failure) {
        self.failures += 1;
        let is_busy = matches!(failure, Failure::Status(409 | 429, _));
        if (is_busy || failure.is_ambiguous() || failure.is_passing()) && self.failures < MAX_TRIES
        {
            self.paused_until = Some(chat.now() + (RETRY_DELAY << self.failures));
        } else {
            self.give_up(chat, run, &failure.into_error());
        }
    }

    pub fn handle_loss(&mut self) {
        (self.failures, self.paused_until) = (0, None);
        self.flight.iter_mut().for_each(Flight::handle_loss);
    }

    pub fn deadline(&self, chat: &Chat<J>, run: &Run<J>) -> Option<Millis> {
        let doubt = self.flight.as_ref().and_then(Flight::deadline);
        let snapshot = run.snapshot_by.filter(|_| !chat.outbox.is_empty());
        earliest(earliest(doubt, self.paused_until), earliest(run.expected_until, snapshot))
    }
}
