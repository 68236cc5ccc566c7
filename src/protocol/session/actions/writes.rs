//! The requests that decide, start or stop something, and what their answers mean.

use super::{Actions, Execution, Run};
use crate::{
    Millis,
    agent::{chat::Chat, outbox::Progress},
    error::{Code, Error},
    protocol::rest::{self, Body, Failure, Route, WRITE_TIMEOUT},
    value::Value,
};

/// How long a run that may have been started is given to show, before the next try.
const DOUBTFUL_RUN: Millis = 2_000;
/// A request that runs tools is withdrawn soon, before a repeat of it could meet the next approval.
const START_TIMEOUT: Millis = 2_500;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Write {
    /// Precedes `Accept`. `/navigate` makes other calls pending, and leaves no trace in the log.
    CheckBranch,
    Accept,
    Reject,
    Run,
    Interrupt,
}

/// A request that changes something on the server.
pub struct Pending<J> {
    pub write: Write,
    /// Nothing once it has failed in a way that leaves its effect to be looked up.
    pub request: Option<u32>,
    /// The command that it serves.
    pub id: J,
    /// The count of status updates when it left.
    pub updates: u32,
}

impl<J: Value> Pending<J> {
    /// Whether the log shows its effect. A rejection changes the status before it has stored its
    /// results, so its answer is waited for.
    pub fn shows_in(&self, run: &Run<J>) -> bool {
        let is_complete =
            matches!(self.write, Write::Accept | Write::Run) || self.request.is_none();
        is_complete && self.updates != run.updates
    }

    fn is_answer(&self, chat: &Chat<J>) -> bool {
        chat.outbox
            .get(chat.index_of(&self.id))
            .is_some_and(|entry| entry.command.answers().is_some())
    }
}

impl<J: Value> Actions<J> {
    pub fn is_writing(&self) -> bool {
        self.pending.as_ref().is_some_and(|pending| pending.request.is_some())
    }

    pub(super) fn start(
        &mut self,
        chat: &mut Chat<J>,
        run: &Run<J>,
        write: Write,
        index: usize,
        reason: Option<&J>,
    ) {
        let (route, body) = match write {
            Write::CheckBranch => (Route::State, Body::Empty {}),
            Write::Accept => (Route::Respond, Body::Decision { accept: true, reason }),
            Write::Reject => (Route::Respond, Body::Decision { accept: false, reason }),
            Write::Run => (Route::Run, Body::Empty {}),
            Write::Interrupt => (Route::Interrupt, Body::Empty {}),
        };
        let id = chat.outbox.get_mut(index).map_or_else(J::undefined, |entry| {
            entry.tries += u32::from(entry.command.content().is_none() && !route.is_read());
            entry.command.id().clone()
        });
        let starts_run = matches!(write, Write::Accept | Write::Run);
        let timeout = if starts_run { START_TIMEOUT + 3 * self.read_time } else { WRITE_TIMEOUT };
        let request = Some(rest::request(chat, route, &body, timeout));
        self.pending = Some(Pending { write, request, id, updates: run.updates });
        chat.link.expect_reply(0);
    }

    /// True where the answer clears the way for an approval.
    pub fn handle_response(
        &mut self,
        chat: &mut Chat<J>,
        run: &mut Run<J>,
        request: u32,
        response: Result<J, Failure>,
    ) -> bool {
        self.rest_works |= response.is_ok();
        match (self.pending.take_if(|pending| pending.request == Some(request)), response) {
            (Some(pending), response) if pending.write == Write::CheckBranch => {
                return pending.updates == run.updates
                    && self.is_on_branch(chat, run, &pending, response);
            }
            (Some(pending), Ok(_)) => self.handle_written(chat, run, &pending),
            (Some(pending), Err(failure)) => self.handle_failure(chat, run, pending, failure),
            (None, response) => {
                if let Some(flight) = &mut self.flight {
                    flight.handle_response(chat, request, response);
                }
            }
        }
        false
    }

    fn is_on_branch(
        &mut self,
        chat: &mut Chat<J>,
        run: &mut Run<J>,
        pending: &Pending<J>,
        response: Result<J, Failure>,
    ) -> bool {
        match response {
            Ok(state) if state.text("leaf_event_id").is_some_and(|leaf| !leaf.same(&run.leaf)) => {
                let message = "The conversation has moved away from that call. Reject it";
                chat.fail(chat.index_of(&pending.id), &Error::new(Code::NotPending, message));
            }
            // Where the conversation is gone, the approval finds that out for itself.
            Ok(_) | Err(Failure::Status(404, _)) => return true,
            Err(failure) => self.handle_setback(chat, run, failure),
        }
        false
    }

    fn handle_failure(
        &mut self,
        chat: &mut Chat<J>,
        run: &mut Run<J>,
        mut pending: Pending<J>,
        failure: Failure,
    ) {
        if self.rest_works && !pending.is_answer(chat) {
            self.undo(chat, run, pending.write, failure.is_ambiguous());
            self.handle_setback(chat, run, failure);
        } else if self.rest_works && failure.is_ambiguous() {
            pending.request = None;
            self.pending = Some(pending);
        } else {
            self.pending = Some(pending);
            self.give_up(chat, run, &failure.into_error());
        }
    }

    pub(super) fn handle_written(
        &mut self,
        chat: &mut Chat<J>,
        run: &mut Run<J>,
        pending: &Pending<J>,
    ) {
        self.failures = 0;
        let index = chat.index_of(&pending.id);
        match pending.write {
            Write::Interrupt => {
                (self.interrupted, self.accepted, run.expected_until) = (true, false, None);
            }
            Write::Reject => {
                self.interrupted = false;
                // Otherwise the log shows what became of the calls.
                if run.updates == pending.updates && run.status != Execution::Waiting {
                    (run.cleared, run.unsure, run.strayed) = (true, false, false);
                }
                // Like a message's, its promise waits for the agent to go on.
                if pending.is_answer(chat) {
                    chat.set_progress(index, Progress::Stored);
                }
            }
            Write::Accept => drop(chat.succeed(index)),
            Write::Run => run.wanted = false,
            Write::CheckBranch => {}
        }
    }

    /// Takes back what a failed request was expected to do.
    pub(super) fn undo(
        &mut self,
        chat: &mut Chat<J>,
        run: &mut Run<J>,
        write: Write,
        may_act: bool,
    ) {
        match write {
            Write::Accept | Write::Run if !may_act => run.expected_until = None,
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
}
