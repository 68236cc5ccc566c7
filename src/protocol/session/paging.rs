//! Reading the log over REST: for a mute socket, for an oversized event, and for a fresh view.

use super::{Rest, Session, Socket, actions::View, run::Execution};
use crate::{
    Millis,
    agent::chat::Chat,
    error::{Code, Error},
    protocol::rest::{self, Body, Failure, Route},
    value::Value,
};
use std::mem;

const MUTE_POLL: Millis = 2_000;
/// After this long a socket is tried again: its snapshot may know that no tool is running.
const TRUST_POLLING: Millis = 900_000;
const READ_TIMEOUT: Millis = 5_000;

impl<J: Value> Session<J> {
    pub(super) fn is_tool_running(&self, chat: &Chat<J>) -> bool {
        self.reader.log.run.status == Execution::Running
            && chat.transcript.open_calls().len() > 0
            && chat.now() - self.mute_since < TRUST_POLLING
    }

    /// Whether REST stands in for a socket that a tool keeps mute. Each such socket holds one of
    /// the server's few threads until the tool ends, so no second one is opened.
    pub(super) fn is_polling(&self, chat: &Chat<J>) -> bool {
        matches!(self.socket, Socket::Mute { .. })
            && self.caught_up
            && self.polls_well
            && self.is_tool_running(chat)
    }

    pub(super) fn start_read(&mut self, chat: &mut Chat<J>) {
        let body = Body::Page { page_id: self.reader.last_id() };
        let timeout = READ_TIMEOUT << (self.slow_reads + 3 * u32::from(self.oversized.is_some()));
        let request = rest::request(chat, Route::Search, &body, timeout);
        // If the link is dead this request hangs too, and its timeout is too long to wait for.
        if self.wants_view && chat.link.checks.probe {
            chat.link.expect_reply(0);
        }
        self.read_began = chat.now();
        self.read = Some((request, self.reader.last_id().cloned()));
    }

    pub(super) fn handle_page(&mut self, chat: &mut Chat<J>, is_last: bool, brought_news: bool) {
        (self.actions.rest_works, self.polls_well, self.slow_reads) = (true, true, 0);
        self.actions.read_time = chat.now() - self.read_began;
        if let Socket::Mute { read_at, first_read } = &mut self.socket {
            *read_at = Some(chat.now() + if is_last { MUTE_POLL } else { 0 });
            // The tool has ended, so a socket that is alive would have spoken.
            if brought_news && !*first_read {
                chat.link.replace();
            }
            *first_read &= !is_last;
        }
        if !is_last {
            return;
        }
        self.rest = Rest::Answered(View::Fresh);
        if self.oversized == Some(Some(self.reader.cursor())) {
            self.reader.recount();
        }
        if self.oversized.take().is_some() || (chat.link.held && !self.is_tool_running(chat)) {
            chat.link.retry_now();
        }
        if self.socket != Socket::Closed {
            self.catch_up(chat);
        }
    }

    pub(super) fn handle_no_page(&mut self, chat: &mut Chat<J>, failure: Failure) {
        let passing = failure.is_passing();
        self.polls_well = false;
        self.slow_reads = (self.slow_reads + u32::from(passing)).min(4);
        if let Socket::Mute { read_at, .. } = &mut self.socket {
            if chat.link.held {
                chat.link.retry_now();
            }
            *read_at = (self.actions.rest_works || passing).then(|| chat.now() + MUTE_POLL);
        }
        if let Some(before) = self.oversized.take() {
            if before == Some(self.reader.cursor()) {
                self.reader.step_over(chat);
                chat.link.progress();
            }
            chat.link.retry_now();
        } else if !self.actions.rest_works && !passing {
            self.rest = Rest::Blocked { socket_spoke: false };
            if !chat.outbox.is_empty() {
                chat.link.probe();
            }
        } else if self.wants_view {
            self.actions.handle_setback(chat, &mut self.reader.log.run, failure);
        }
    }

    pub(super) fn note_oversize(&mut self, chat: &mut Chat<J>) {
        // The server drops what it had queued, so only a replay that brought nothing pins it down.
        let stuck = self.reader.cursor() == self.began_at_seq;
        let is_next = stuck && matches!(self.socket, Socket::Replaying { .. });
        if stuck && !is_next && !self.greeted && mem::replace(&mut self.oversized_snapshot, true) {
            let message = "The conversation's state is over 4 MiB, which the socket cannot carry";
            return chat.link.fail(Error::new(Code::TooLarge, message));
        }
        self.oversized = Some(is_next.then_some(self.began_at_seq));
    }
}
