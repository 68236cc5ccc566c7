//! Carries out the plan over REST, one request at a time, and settles the commands.

use super::{
    flight::Flight,
    plan::{Step, next_step},
    run::{Execution, RUN_START, Run},
};
use crate::{
    Millis,
    agent::{chat::Chat, command::Command, outbox::Progress},
    earliest,
    error::{Code, Error},
    protocol::rest::{self, Body, Failure, Route, WRITE_TIMEOUT},
    value::Value,
};

/// How long a run that may have been started is given to show, before the next try.
const DOUBTFUL_RUN: Millis = 2_000;
const RETRY_DELAY: Millis = 250;
const MAX_TRIES: u32 = 4;

/// What is known of the server at this moment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// The socket's word only, which may be old.
    Stale,
    /// REST has just confirmed it.
    Fresh,
    /// REST has never worked and has just failed again; the socket has spoken since.
    SocketOnly,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Write {
    Accept,
    Reject,
    Run,
    Interrupt,
}

pub struct Actions<J> {
    pub rest_works: bool,
    pub flight: Option<Flight<J>>,
    /// The request under way, and the id of the command that it serves.
    write: Option<(u32, Write, J)>,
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
            write: None,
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
    pub fn is_writing(&self) -> bool {
        self.write.is_some()
    }

    fn start(&mut self, chat: &mut Chat<J>, write: Write, index: usize, reason: Option<&J>) {
        let (route, body) = match write {
            Write::Accept => (Route::Respond, Body::Decision { accept: true, reason }),
            Write::Reject => (Route::Respond, Body::Decision { accept: false, reason }),
            Write::Run => (Route::Run, Body::Empty {}),
            Write::Interrupt => (Route::Interrupt, Body::Empty {}),
        };
        let id = chat.outbox.get_mut(index).map_or_else(J::undefined, |entry| {
            entry.tries += u32::from(entry.command.content().is_none());
            entry.command.id().clone()
        });
        self.write = Some((rest::request(chat, route, &body, WRITE_TIMEOUT), write, id));
        chat.link.expect_reply(0);
    }

    /// Takes the next step. True where that needs a fresh view first.
    pub fn advance(&mut self, chat: &mut Chat<J>, run: &mut Run<J>, view: View) -> bool {
        self.tidy(chat, run, view);
        if self.write.is_some() || self.paused_until.is_some() {
            return false;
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
        let has_calls = run.unsure || chat.transcript.open_calls().len() > 0;
        match (step, view) {
            (Step::Send, _) if view == View::Fresh || is_first_post => {
                self.flight = Flight::launch(chat, index, false);
            }
            (_, View::Stale) => return true,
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
        self.accepted &= run.expected_until.is_some();
        if run.expected_until.take_if(|at| *at <= now).is_some() && self.accepted {
            chat.requests.set_all_answered(false);
            chat.report(&Error::unconfirmed());
        }
        self.flight.take_if(|flight| flight.is_over(chat, run, view == View::Fresh));
        if chat.outbox.is_empty() {
            return;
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
            self.start(chat, Write::Interrupt, index, None);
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
        self.start(chat, Write::Reject, index, reason.as_ref());
    }

    /// Fails whatever is waiting for REST.
    fn give_up(&mut self, chat: &mut Chat<J>, run: &mut Run<J>, error: &Error) {
        (self.failures, self.interrupted) = (0, false);
        if let Some(index) = find_abort(chat) {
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

    pub fn handle_response(
        &mut self,
        chat: &mut Chat<J>,
        run: &mut Run<J>,
        request: u32,
        response: Result<J, Failure>,
    ) {
        self.rest_works |= response.is_ok();
        let Some((_, write, id)) = self.write.take_if(|(id, ..)| *id == request) else {
            if let Some(flight) = &mut self.flight {
                flight.handle_response(chat, request, response);
            }
            return;
        };
        let index = chat.index_of(&id);
        let is_answer =
            chat.outbox.get(index).is_some_and(|entry| entry.command.answers().is_some());
        let in_doubt = is_answer && response.as_ref().is_err_and(Failure::is_ambiguous);
        let shows_in_log = in_doubt && run.status != Execution::Waiting;
        let Some(failure) = response.err().filter(|_| !shows_in_log) else {
            return self.handle_written(chat, run, write, index, is_answer);
        };
        self.undo(chat, run, write, &failure);
        if self.rest_works && !is_answer {
            return self.handle_setback(chat, run, failure);
        }
        // A decision is never repeated.
        run.wanted &= write != Write::Reject;
        chat.fail(index, &if in_doubt { Error::unconfirmed() } else { failure.into_error() });
    }

    fn handle_written(
        &mut self,
        chat: &mut Chat<J>,
        run: &mut Run<J>,
        write: Write,
        index: usize,
        is_answer: bool,
    ) {
        self.failures = 0;
        match write {
            Write::Interrupt => {
                (self.interrupted, self.accepted, run.expected_until) = (true, false, None);
            }
            Write::Reject => {
                self.interrupted = false;
                // The log may have moved on to another run while the answer travelled.
                if run.is_at_rest() && run.status != Execution::Waiting {
                    (run.cleared, run.unsure) = (true, false);
                }
                // Like a message's, its promise waits for the agent to go on.
                if is_answer {
                    chat.set_progress(index, Progress::Stored);
                }
            }
            Write::Accept => drop(chat.succeed(index)),
            Write::Run => run.wanted = false,
        }
    }

    /// Takes back what a failed request was expected to do.
    fn undo(&mut self, chat: &mut Chat<J>, run: &mut Run<J>, write: Write, failure: &Failure) {
        match write {
            Write::Accept | Write::Run if !failure.is_ambiguous() => run.expected_until = None,
            Write::Run => {
                run.expected_until = run.expected_until.map(|_| chat.now() + DOUBTFUL_RUN)
            }
            _ => {}
        }
        if let Write::Accept | Write::Reject = write {
            self.accepted = false;
            chat.requests.set_all_answered(false);
            chat.touch();
        }
    }

    pub fn handle_loss(&mut self) {
        (self.failures, self.paused_until) = (0, None);
        self.flight.iter_mut().for_each(Flight::handle_loss);
    }

    pub fn deadline(&self, run: &Run<J>) -> Option<Millis> {
        let doubt = self.flight.as_ref().and_then(Flight::deadline);
        earliest(earliest(doubt, self.paused_until), run.expected_until)
    }
}
