//! What to do next about the outbox, so that no tool runs without its own approval.
//!
//! On this server, anything that starts a run also runs whatever calls are pending: a socket
//! message, `/run`, and an approval, which names no call. So a message is stored without starting
//! a run, and a run is started only on a view of the log that REST has just confirmed.

use super::run::{Execution, Run};
use crate::{
    agent::{
        chat::Chat,
        command::Command,
        outbox::{NO_ENTRY, Progress},
    },
    error::{Code, Error},
    value::Value,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Send,
    Accept,
    /// Reject whatever is pending, for a rejection, a message, an abort or a wanted run.
    Reject,
    Run,
}

/// Settles the commands that need no request, and returns the step for the first that does,
/// with its place in the outbox.
pub fn next_step<J: Value>(chat: &mut Chat<J>, run: &Run<J>) -> Option<(Step, usize)> {
    let waiting = run.status == Execution::Waiting;
    let has_calls = chat.transcript.open_calls().len() > 0 && !run.cleared;
    let may_have_pending = waiting || has_calls || run.may_hide_call();

    while let Some(index) = chat.find_entry(|entry| entry.progress != Progress::Stored) {
        let entry = chat.outbox.get(index)?;
        let (command, known_through) = (entry.command.clone(), entry.known_through);
        if command.content().is_some() {
            if waiting {
                return run.is_at_rest().then_some((Step::Reject, index));
            }
            // A running tool holds the server's lock. A request would hang on it, and a browser
            // repeats a request whose connection is cut.
            if !has_calls || run.is_at_rest() {
                return Some((Step::Send, index));
            }
            return None;
        }
        let subject = command.answers()?;
        let approves = matches!(command, Command::ApproveTool { .. });
        // The last answer may be taking effect.
        if run.expected_until.is_some() {
            return None;
        }
        let Some(request) = chat.requests.find(subject, known_through) else {
            settle_stale(chat, index, subject.key, approves);
            continue;
        };
        if !approves {
            return run.is_at_rest().then_some((Step::Reject, index));
        }
        (request.answered, request.approved) = (true, true);
        if run.may_hide_call() {
            let message =
                "This batch may hold a call that is not shown, so it cannot be approved. Reject it";
            chat.fail(index, &Error::new(Code::Refused, message));
        } else if chat.requests.open.iter().all(|request| request.approved) {
            return run.is_at_rest().then_some((Step::Accept, index));
        } else {
            chat.succeed(index);
        }
    }
    let step = if may_have_pending { Step::Reject } else { Step::Run };
    (run.wanted && run.is_at_rest()).then_some((step, NO_ENTRY))
}

/// An answer that repeats what has happened is harmless. Any other has come too late.
fn settle_stale<J: Value>(chat: &mut Chat<J>, index: usize, key: &J, approves: bool) {
    let row = chat.transcript.rows.find_recent("toolCallId", key);
    let state = row.map_or_else(J::undefined, |row| row.get("state"));
    let repeats =
        if approves { state.is("running") || state.is("done") } else { state.is("rejected") };
    if repeats {
        chat.succeed(index);
    } else {
        let message = "That call is not waiting for an approval, so the answer was not sent";
        chat.fail(index, &Error::new(Code::NotPending, message));
    }
}
