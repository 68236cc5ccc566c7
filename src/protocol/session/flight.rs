//! A message on its way to the Agent Server. There is one at a time, so an echo is never in doubt.

use super::run::{Execution, RUN_START, Run};
use crate::{
    Millis,
    agent::{chat::Chat, outbox::Progress},
    client::Effect,
    error::Error,
    protocol::rest::{self, Body, Failure, Route},
    value::Value,
};

/// The server stores a blocked message just after it lets a new socket in.
const AFTER_CATCH_UP: Millis = 2_000;
const MAX_SENDS: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Posted(u32),
    /// The server has it, and its echo is on its way.
    Accepted,
    Written,
    /// It may have arrived. A new socket that has caught up will tell, at this time.
    InDoubt(Option<Millis>),
}

pub struct Flight<J> {
    id: J,
    stage: Stage,
}

impl<J: Value> Flight<J> {
    /// Over REST a message is only stored. Over the socket it also starts a run.
    pub fn launch(chat: &mut Chat<J>, index: usize, over_socket: bool) -> Option<Self> {
        let socket = chat.link.open_socket().filter(|_| over_socket);
        let entry = chat.outbox.get(index)?;
        let (id, content) = (entry.command.id().clone(), entry.command.content()?.clone());
        let timeout = rest::WRITE_TIMEOUT + crate::upload_time(entry.bytes);
        chat.link.expect_reply(entry.bytes);
        chat.set_progress(index, Progress::Sent(chat.now()));
        let body =
            Body::Message { role: "user", content: &content, name: &id, run: socket.is_some() };
        let stage = if let Some(socket) = socket {
            chat.effects.push_back(Effect::Send(socket, J::from_data(&body)));
            Stage::Written
        } else {
            Stage::Posted(rest::request(chat, Route::Send, &body, timeout))
        };
        Some(Self { id, stage })
    }

    pub fn is_posted_by(&self, request: u32) -> bool {
        self.stage == Stage::Posted(request)
    }

    pub fn awaits_echo(&self) -> bool {
        self.stage == Stage::Accepted
    }

    /// Whether the message has been echoed, has failed or is queued again.
    pub fn is_over(&self, chat: &mut Chat<J>, run: &mut Run<J>, view_is_fresh: bool) -> bool {
        let index = chat.index_of(&self.id);
        let entry = chat.outbox.get(index).filter(|entry| entry.progress != Progress::Stored);
        match (entry, self.stage) {
            (None, Stage::Written) if run.wanted => {
                run.wanted = false;
                let starts = run.status != Execution::Running;
                run.expected_until = starts.then_some(chat.now() + RUN_START);
            }
            (None, Stage::Posted(request)) => chat.effects.push_back(Effect::Cancel(request)),
            (None, _) => {}
            // The server has changed the content, so the log's own row stands for the message.
            (_, Stage::Accepted) if view_is_fresh => {
                chat.transcript.remove_local(&self.id);
                chat.set_progress(index, Progress::Stored);
                run.wanted = true;
            }
            (Some(entry), Stage::InDoubt(Some(at))) if at <= chat.now() => {
                if entry.tries < MAX_SENDS {
                    chat.set_progress(index, Progress::Queued);
                } else {
                    chat.fail(index, &Error::unconfirmed());
                }
            }
            _ => return false,
        }
        true
    }

    pub fn handle_response(
        &mut self,
        chat: &mut Chat<J>,
        request: u32,
        response: Result<J, Failure>,
    ) {
        if self.stage != Stage::Posted(request) {
            return;
        }
        match response {
            Ok(_) => self.stage = Stage::Accepted,
            Err(failure) if failure.is_ambiguous() => {
                self.stage = Stage::InDoubt(None);
                chat.link.replace();
            }
            Err(failure) => chat.fail(chat.index_of(&self.id), &failure.into_error()),
        }
    }

    /// The message's id, if it is what the socket's `error` frames are about.
    pub fn written(&self) -> Option<&J> {
        (self.stage == Stage::Written).then_some(&self.id)
    }

    pub fn handle_loss(&mut self) {
        if let Stage::Written | Stage::InDoubt(_) = self.stage {
            self.stage = Stage::InDoubt(None);
        }
    }

    /// A new socket has caught up. The server lets it in only after any message that came earlier.
    pub fn handle_catch_up(&mut self, now: Millis) {
        if let Stage::InDoubt(at) = &mut self.stage {
            *at = Some(now + AFTER_CATCH_UP);
        }
    }

    pub fn deadline(&self) -> Option<Millis> {
        if let Stage::InDoubt(at) = self.stage { at } else { None }
    }
}
