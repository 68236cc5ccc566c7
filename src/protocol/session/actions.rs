//! Carries out the plan over REST, one request at a time, and settles the commands.

use super::{
    plan::{Step, next_step},
    run::{Execution, Run},
};
use crate::{
    Millis,
    agent::{chat::Chat, command::Command, outbox::Progress},
    client::Effect,
    error::{Code, Error},
    protocol::rest::{Body, Failure, Request, Route},
    value::Value,
};

const TIMEOUT: Millis = 10_000;
/// How long a run that was started may take to show in the log.
const RUN_START: Millis = 10_000;
/// The server stores a blocked message just after it lets a new socket in.
const AFTER_CATCH_UP: Millis = 2_000;
const RETRY_DELAY: Millis = 1_000;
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

/// A message on its way. There is one at a time, so that an echo is never in doubt.
enum Flight {
    Posted(u32),
    /// The server has it, and its echo is on its way.
    Accepted,
    Written,
    /// It may have arrived. A new socket that has caught up will tell, a little later.
    InDoubt(Option<Millis>),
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
    last_request: u32,
    /// The request under way, and the id of the command that it serves.
    write: Option<(u32, Write, J)>,
    flight: Option<(J, Flight)>,
    /// The abort in the outbox has stopped whatever ran.
    interrupted: bool,
    /// Messages given before an abort are stored, but start no run.
    muted: Vec<J>,
    /// An approval was sent, and the log does not show its effect yet.
    accepted: bool,
    failures: u32,
    paused_until: Option<Millis>,
}

impl<J> Default for Actions<J> {
    fn default() -> Self {
        Self {
            rest_works: false,
            last_request: 0,
            write: None,
            flight: None,
            interrupted: false,
            muted: Vec::new(),
            accepted: false,
            failures: 0,
            paused_until: None,
        }
    }
}

fn is_abort<J>(command: &Command<J>) -> bool {
    matches!(command, Command::Abort { .. })
}

impl<J: Value> Actions<J> {
    pub fn fetch(
        &mut self,
        chat: &mut Chat<J>,
        route: Route,
        body: &Body<J>,
        timeout: Millis,
    ) -> u32 {
        self.last_request += 1;
        let request = Request::new(route, body, timeout);
        chat.effects.push_back(Effect::Fetch(self.last_request, request));
        self.last_request
    }

    pub fn is_writing(&self) -> bool {
        self.write.is_some()
    }

    fn start(
        &mut self,
        chat: &mut Chat<J>,
        write: Write,
        index: Option<usize>,
        reason: Option<&J>,
    ) {
        let (route, body) = match write {
            Write::Accept => (Route::Respond, Body::Decision { accept: true, reason }),
            Write::Reject => (Route::Respond, Body::Decision { accept: false, reason }),
            Write::Run => (Route::Run, Body::Empty {}),
            Write::Interrupt => (Route::Interrupt, Body::Empty {}),
        };
        let entry = index.and_then(|index| chat.outbox.get_mut(index));
        let id = entry.map_or_else(J::undefined, |entry| {
            entry.tries += u32::from(entry.command.content().is_none());
            entry.command.id().clone()
        });
        self.write = Some((self.fetch(chat, route, &body, TIMEOUT), write, id));
        chat.link.expect_reply(0);
    }

    /// Whether the next step needs a fresh view first.
    pub fn advance(&mut self, chat: &mut Chat<J>, run: &mut Run<J>, view: View) -> bool {
        self.tidy(chat, run);
        if self.write.is_some() {
            return false;
        }
        if let Some(index) = chat.outbox.iter().position(|entry| is_abort(&entry.command)) {
            return self.abort(chat, run, index, view);
        }
        if let Some((id, flight)) = &self.flight {
            if view == View::Fresh && matches!(flight, Flight::Accepted) {
                // The server changed the content, so the log's own row stands for the message.
                chat.transcript.remove_local(id);
                chat.set_progress(chat.find_command(id).unwrap_or(usize::MAX), Progress::Stored);
                run.wanted = true;
                return self.advance(chat, run, view);
            }
            return matches!(flight, Flight::Accepted);
        }
        if self.paused_until.is_some() {
            return false;
        }
        let step = next_step(chat, run);
        match (step, view) {
            (None, _) => {}
            (Some(Step::Send(index)), View::SocketOnly) => self.write_to_socket(chat, run, index),
            (Some(Step::Send(index)), _) if view == View::Fresh || self.may_post(chat, index) => {
                self.post(chat, index);
            }
            (Some(_), View::Stale) => return true,
            (Some(_), View::SocketOnly) => {
                self.give_up(chat, run, &Failure::Unreachable.into_error());
                return self.advance(chat, run, view);
            }
            (Some(Step::Reject(index)), _) => self.reject(chat, run, index),
            (Some(step), _) => {
                let index = if let Step::Accept(index) = step { Some(index) } else { None };
                self.accepted = index.is_some();
                run.expected_until = Some(chat.now() + TIMEOUT + RUN_START);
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

    /// Storing a message is safe on any view. A repeat waits for one that shows it is missing.
    fn may_post(&self, chat: &Chat<J>, index: usize) -> bool {
        self.rest_works && chat.outbox.get(index).is_some_and(|entry| entry.tries == 0)
    }

    /// Draws the consequences of what the log has shown and of the time that has passed.
    fn tidy(&mut self, chat: &mut Chat<J>, run: &mut Run<J>) {
        let now = chat.now();
        self.paused_until.take_if(|at| *at <= now);
        self.accepted &= run.expected_until.is_some();
        if run.expected_until.take_if(|at| *at <= now).is_some()
            && std::mem::take(&mut self.accepted)
        {
            chat.requests.set_all_answered(false);
            chat.report(&Error::unconfirmed());
        }
        if let Some((id, flight)) = &self.flight {
            let index = chat.find_command(id).unwrap_or(usize::MAX);
            let entry = chat.outbox.get(index).filter(|entry| entry.progress != Progress::Stored);
            match (entry, flight) {
                (Some(entry), Flight::InDoubt(Some(at))) if *at <= now => {
                    if entry.tries < MAX_TRIES {
                        chat.set_progress(index, Progress::Queued);
                    } else {
                        chat.fail(index, &Error::unconfirmed());
                    }
                    self.flight = None;
                }
                (Some(_), _) => {}
                (None, flight) => {
                    // A socket message starts its own run.
                    if matches!(flight, Flight::Written) && std::mem::take(&mut run.wanted) {
                        let starts = run.status != Execution::Running;
                        run.expected_until = starts.then_some(now + RUN_START);
                    }
                    self.flight = None;
                }
            }
        }
        let is_stored = |progress| progress == Progress::Stored;
        let mut stored = chat.outbox.iter().filter(|entry| is_stored(entry.progress)).peekable();
        if stored.peek().is_some()
            && stored.all(|entry| self.muted.iter().any(|id| id.same(entry.command.id())))
        {
            run.wanted = false;
        }
        // A message's promise waits for its run to start, so that `disconnect()` can follow it.
        if !run.wanted || run.status == Execution::Running {
            while let Some(index) = chat.outbox.iter().position(|entry| is_stored(entry.progress)) {
                chat.succeed(index);
            }
        }
        while let Some(index) = chat
            .outbox
            .iter()
            .position(|entry| matches!(entry.command, Command::SubmitElicitation { .. }))
        {
            let message = "The Agent Server has no elicitations. Send a message instead";
            chat.fail(index, &Error::new(Code::Unsupported, message));
        }
    }

    /// An interrupt stops a stream or a tool. A pending approval has to be rejected first.
    fn abort(&mut self, chat: &mut Chat<J>, run: &mut Run<J>, index: usize, view: View) -> bool {
        if !self.interrupted {
            let earlier = chat.outbox.iter().take(index);
            self.muted = earlier.map(|entry| entry.command.id().clone()).collect();
            run.wanted = false;
            self.start(chat, Write::Interrupt, Some(index), None);
        } else if view != View::Fresh {
            return self.paused_until.is_none();
        } else if run.status == Execution::Waiting {
            self.reject(chat, run, Some(index));
        } else {
            self.interrupted = false;
            chat.succeed(index);
            return self.advance(chat, run, view);
        }
        false
    }

    fn reject(&mut self, chat: &mut Chat<J>, run: &mut Run<J>, index: Option<usize>) {
        let reason =
            match index.and_then(|index| chat.outbox.get(index)).map(|entry| &entry.command) {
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

    fn launch(chat: &mut Chat<J>, index: usize) -> Option<(J, J, u32)> {
        chat.set_progress(index, Progress::Sent(chat.now()));
        let entry = chat.outbox.get(index)?;
        chat.link.expect_reply(entry.bytes);
        Some((entry.command.id().clone(), entry.command.content()?.clone(), entry.bytes))
    }

    fn post(&mut self, chat: &mut Chat<J>, index: usize) {
        let Some((id, content, bytes)) = Self::launch(chat, index) else { return };
        let body = Body::Message { role: "user", content: &content, name: &id, run: false };
        let request = self.fetch(chat, Route::Send, &body, TIMEOUT + Millis::from(bytes / 25));
        self.flight = Some((id, Flight::Posted(request)));
    }

    /// Without REST, a message has to start a run, so it waits until nothing can be pending.
    fn write_to_socket(&mut self, chat: &mut Chat<J>, run: &Run<J>, index: usize) {
        let Some(socket) = chat.link.open_socket().filter(|_| run.is_at_rest()) else { return };
        if run.unsure || chat.transcript.open_calls().len() > 0 {
            return chat.fail(index, &Failure::Unreachable.into_error());
        }
        let Some((id, content, _)) = Self::launch(chat, index) else { return };
        let body = Body::Message { role: "user", content: &content, name: &id, run: true };
        chat.effects.push_back(Effect::Send(socket, J::from_data(&body)));
        self.flight = Some((id, Flight::Written));
    }

    /// Fails whatever is waiting for REST.
    fn give_up(&mut self, chat: &mut Chat<J>, run: &mut Run<J>, error: &Error) {
        self.failures = 0;
        let outbox = chat.outbox.iter();
        let abort = outbox.clone().position(|entry| is_abort(&entry.command));
        let next = abort.or(outbox.clone().position(|entry| entry.progress != Progress::Stored));
        let was_sent = |index: &usize| {
            chat.outbox.get(*index).is_some_and(|entry| entry.tries > 0 && abort.is_none())
        };
        match next {
            Some(index) if was_sent(&index) => chat.fail(index, &Error::unconfirmed()),
            Some(index) => chat.fail(index, error),
            None if std::mem::take(&mut run.wanted) => {
                chat.report(error);
                while !chat.outbox.is_empty() {
                    chat.fail(0, error);
                }
            }
            None => {}
        }
        self.interrupted = false;
    }

    /// Tries again a little later, and in the end gives up.
    pub fn handle_setback(&mut self, chat: &mut Chat<J>, run: &mut Run<J>, failure: Failure) {
        self.failures += 1;
        let may_pass = failure.is_ambiguous()
            || failure.is_passing()
            || matches!(failure, Failure::Status(409 | 429, _));
        if may_pass && self.failures < MAX_TRIES {
            self.paused_until = Some(chat.now() + (RETRY_DELAY << self.failures) / 4);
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
        if let Some((_, write, id)) = self.write.take_if(|(id, ..)| *id == request) {
            let index = chat.find_command(&id).unwrap_or(usize::MAX);
            match response {
                Ok(_) => self.handle_written(chat, run, write, index),
                Err(failure) => self.handle_unwritten(chat, run, write, index, failure),
            }
        } else if let Some((id, flight)) = &mut self.flight
            && matches!(flight, Flight::Posted(posted) if *posted == request)
        {
            match response {
                Ok(_) => *flight = Flight::Accepted,
                Err(failure) if failure.is_ambiguous() => {
                    *flight = Flight::InDoubt(None);
                    chat.link.replace();
                }
                Err(failure) => {
                    chat.fail(chat.find_command(id).unwrap_or(usize::MAX), &failure.into_error());
                }
            }
        }
    }

    fn handle_written(&mut self, chat: &mut Chat<J>, run: &mut Run<J>, write: Write, index: usize) {
        self.failures = 0;
        let command = chat.outbox.get(index).map(|entry| &entry.command);
        let is_answer = command.is_some_and(|command| command.answers().is_some());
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

    fn handle_unwritten(
        &mut self,
        chat: &mut Chat<J>,
        run: &mut Run<J>,
        write: Write,
        index: usize,
        failure: Failure,
    ) {
        let ambiguous = failure.is_ambiguous();
        if write != Write::Interrupt && (!ambiguous || write == Write::Run) {
            // A run that may have been started is given a moment to show before the next try.
            let until = chat.now() + AFTER_CATCH_UP;
            run.expected_until = run.expected_until.filter(|_| ambiguous).map(|_| until);
        }
        let command = chat.outbox.get(index).map(|entry| &entry.command);
        let is_answer = command.is_some_and(|command| command.answers().is_some());
        if write == Write::Interrupt && !self.rest_works {
            return chat.fail(index, &failure.into_error());
        }
        if write == Write::Accept || write == Write::Reject {
            self.accepted = false;
            chat.requests.set_all_answered(false);
            chat.touch();
        }
        if !is_answer {
            return self.handle_setback(chat, run, failure);
        }
        // A decision is never repeated. The log may show that it has had its effect.
        if ambiguous && run.status != Execution::Waiting {
            return self.handle_written(chat, run, write, index);
        }
        run.wanted &= write != Write::Reject;
        chat.fail(index, &if ambiguous { Error::unconfirmed() } else { failure.into_error() });
    }

    /// The socket refused a frame, which can only be the message that was written to it.
    pub fn handle_refusal(&mut self, chat: &mut Chat<J>, error: &Error) {
        match &self.flight {
            Some((id, Flight::Written)) => {
                chat.fail(chat.find_command(id).unwrap_or(usize::MAX), error);
            }
            _ => drop(chat.report(error)),
        }
    }

    pub fn handle_loss(&mut self) {
        (self.failures, self.paused_until) = (0, None);
        if let Some((_, flight @ (Flight::Written | Flight::InDoubt(_)))) = &mut self.flight {
            *flight = Flight::InDoubt(None);
        }
    }

    /// A new socket has caught up. The server lets it in only after any message that came earlier.
    pub fn handle_catch_up(&mut self, now: Millis) {
        if let Some((_, Flight::InDoubt(at))) = &mut self.flight {
            *at = Some(now + AFTER_CATCH_UP);
        }
    }

    pub fn deadline(&self, run: &Run<J>) -> Option<Millis> {
        let doubt = match &self.flight {
            Some((_, Flight::InDoubt(at))) => *at,
            _ => None,
        };
        crate::earliest(crate::earliest(doubt, self.paused_until), run.expected_until)
    }
}
