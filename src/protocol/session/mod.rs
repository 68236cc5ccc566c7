//! The Agent Server's session socket, with REST for what the socket cannot do.

mod actions;
mod drafts;
mod flight;
mod log;
mod plan;
mod reader;
mod run;

use super::{
    SESSION_PROBE, auth_frame, is_probe_answer, is_running, is_snapshot,
    rest::{self, Body, Failure, Route},
};
use crate::{
    Millis,
    agent::{Protocol, chat::Chat, event::Event},
    client::Replay,
    connection::{Checks, Signal},
    earliest,
    error::{Code, Error},
    limits,
    value::Value,
};
use actions::{Actions, View};
use flight::Flight;
use reader::Reader;
use run::Execution;
use std::mem;

/// A socket that opens while a tool runs is mute until the tool ends. REST is asked meanwhile.
const MUTE_AFTER: Millis = 200;
const MUTE_POLL: Millis = 5_000;
const READ_TIMEOUT: Millis = 5_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Socket {
    Closed,
    Mute { read_at: Option<Millis>, first_read: bool },
    Replaying { through: i64 },
    Live,
}

/// How REST has fared since the view was last used.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rest {
    Unasked,
    Answered,
    /// It has never worked. Once the socket speaks, the network is not to blame.
    Blocked {
        socket_spoke: bool,
    },
}

pub struct Session<J> {
    reader: Reader<J>,
    actions: Actions<J>,
    socket: Socket,
    greeted: bool,
    /// Whether the log has been up to date since this socket opened.
    caught_up: bool,
    began_at_seq: i64,
    /// The page request under way, and where it starts.
    read: Option<(u32, Option<(i64, J)>)>,
    slow_reads: u32,
    /// A command waits for a fresh view.
    wants_view: bool,
    rest: Rest,
    /// The socket closed on an event over 4 MiB; whether that is certainly the next one.
    oversized: Option<bool>,
    /// It did so with no stored event left to blame.
    oversized_snapshot: bool,
}

impl<J: Value> Default for Session<J> {
    fn default() -> Self {
        Self {
            reader: Reader::default(),
            actions: Actions::default(),
            socket: Socket::Closed,
            greeted: false,
            caught_up: false,
            began_at_seq: -1,
            read: None,
            slow_reads: 0,
            wants_view: false,
            rest: Rest::Unasked,
            oversized: None,
            oversized_snapshot: false,
        }
    }
}

impl<J: Value> Session<J> {
    fn catch_up(&mut self, chat: &mut Chat<J>) {
        if self.reader.has_hole() {
            return;
        }
        self.reader.log.run.raise_approvals(chat);
        if !mem::replace(&mut self.caught_up, true) {
            chat.ready(None);
            if chat.in_history {
                chat.end_history();
            }
        }
    }

    fn handle_sync(&mut self, chat: &mut Chat<J>, frame: &J) {
        let through = frame.integer("through_seq").unwrap_or(-1);
        // The server accepts a cursor beyond its log in silence.
        if frame.integer("from_seq").is_some_and(|from| from > through) {
            self.reader.start_over(chat);
            (self.socket, self.caught_up) = (Socket::Closed, false);
            return chat.link.replace();
        }
        self.socket = Socket::Replaying { through };
        self.end_replay(chat, false);
    }

    fn end_replay(&mut self, chat: &mut Chat<J>, certainly: bool) {
        if let Socket::Replaying { through } = self.socket
            && (certainly || self.reader.cursor() >= through)
        {
            // An event that the server cannot read may be the last, and may be a pending call.
            self.reader.log.run.unsure |= self.reader.cursor() < through;
            self.socket = Socket::Live;
            if let Some(flight) = &mut self.actions.flight {
                flight.handle_catch_up(chat.now());
            }
        }
        if self.socket == Socket::Live {
            self.catch_up(chat);
        }
    }

    fn handle_transient(&mut self, chat: &mut Chat<J>, event: J) {
        let on_connect = is_snapshot(&event) && !mem::replace(&mut self.greeted, true);
        if is_snapshot(&event) && self.socket != Socket::Closed {
            let log = &mut self.reader.log;
            log.take_tools(chat, &event);
            self.oversized_snapshot = false;
            self.end_replay(chat, true);
            let running = is_running(&event) == Some(true);
            self.reader.log.run.handle_snapshot(chat, running, on_connect);
        }
        if !on_connect {
            chat.emit_unseen(Event::ServerEvent { kind: event.get("kind"), raw: event });
        }
    }

    /// Progress frames ignore the replay and REST, so they can be about an event already read.
    fn handle_progress(&mut self, chat: &mut Chat<J>, frame: &J, is_delta: bool) -> Option<()> {
        let (id, attempt) = (frame.text("item_id")?, frame.integer("attempt").unwrap_or(1));
        if self.socket != Socket::Live {
            return Some(());
        }
        if is_delta && self.reader.log.run.drafts.append(chat, &id, attempt, frame) {
            chat.link.progress();
        } else if !self.reader.has_read(&id) {
            let log = &mut self.reader.log;
            let before = frame.integer("anchor_seq").map_or(0, |anchor| log.rows_after(anchor));
            log.run.stir(chat);
            log.run.drafts.start(chat, &id, attempt, before);
            if is_delta {
                log.run.drafts.append(chat, &id, attempt, frame);
            }
        }
        Some(())
    }

    fn handle_other(&mut self, chat: &mut Chat<J>, kind: &J, frame: &J) -> Option<()> {
        if kind.is("durable") {
            self.reader.offer(chat, frame.integer("seq")?, frame.get("event"), false);
            self.end_replay(chat, false);
        } else if kind.is("transient") {
            self.handle_transient(chat, frame.get("event").present()?);
        } else if kind.is("item_started") {
            self.handle_progress(chat, frame, false)?;
        } else if kind.is("item_aborted") {
            self.reader.log.run.drafts.void(chat, &frame.text("item_id")?);
        } else if kind.is("sync") {
            self.handle_sync(chat, frame);
        } else if kind.is("error") && !is_probe_answer(frame) {
            let error = if frame.field_is("detail", "inactive_service") {
                Error::not_found()
            } else {
                Error::new(Code::Refused, "The server refused a message")
            };
            let error = error.about(&frame.detail("detail"));
            match self.actions.flight.as_ref().and_then(Flight::written) {
                Some(id) => chat.fail(chat.index_of(id), &error),
                None => drop(chat.report(&error)),
            }
        }
        kind.is_string().then_some(())
    }

    fn start_read(&mut self, chat: &mut Chat<J>) {
        let body = Body::Page { page_id: self.reader.last_id() };
        let timeout = READ_TIMEOUT << (self.slow_reads + 3 * u32::from(self.oversized.is_some()));
        let request = rest::request(chat, Route::Search, &body, timeout);
        self.read = Some((request, self.reader.page_start()));
    }

    fn handle_page(&mut self, chat: &mut Chat<J>, is_last: bool, brought_news: bool) {
        (self.actions.rest_works, self.slow_reads) = (true, 0);
        if let Socket::Mute { read_at, first_read } = &mut self.socket {
            *read_at = Some(chat.now() + if is_last { MUTE_POLL } else { 0 });
            // The tool has ended, so a socket that is alive would have spoken.
            if brought_news && !*first_read {
                chat.link.handle_signal(Signal::Moved);
            }
            *first_read &= !is_last;
        }
        if !is_last {
            return;
        }
        self.rest = Rest::Answered;
        if self.oversized.take().is_some() {
            chat.link.retry_now();
        }
        if self.socket != Socket::Closed {
            self.catch_up(chat);
        }
    }

    fn handle_no_page(&mut self, chat: &mut Chat<J>, failure: Failure) {
        let passing = failure.is_passing();
        self.slow_reads = (self.slow_reads + u32::from(passing)).min(4);
        if let Socket::Mute { read_at, .. } = &mut self.socket {
            *read_at = (self.actions.rest_works || passing).then(|| chat.now() + MUTE_POLL);
        }
        if let Some(is_next) = self.oversized.take() {
            if is_next {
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

    fn note_oversize(&mut self, chat: &mut Chat<J>) {
        // The server drops what it had queued, so only a replay that brought nothing pins it down.
        let stuck = self.reader.cursor() == self.began_at_seq;
        let is_next = stuck && matches!(self.socket, Socket::Replaying { .. });
        if stuck && !is_next && !self.greeted && mem::replace(&mut self.oversized_snapshot, true) {
            let message = "The conversation's state is over 4 MiB, which the socket cannot carry";
            return chat.link.fail(Error::new(Code::TooLarge, message));
        }
        self.oversized = Some(is_next);
    }
}

impl<J: Value> Protocol<J> for Session<J> {
    fn max_message(&self) -> u32 {
        limits::AGENT_SERVER_MESSAGE
    }

    fn replay(&self) -> Option<Replay<J>> {
        Some(Replay::AfterSeq(self.reader.cursor()))
    }

    fn first_frame(&mut self, key: &J) -> Option<J> {
        auth_frame(key)
    }

    fn probe(&self) -> J {
        J::string(SESSION_PROBE)
    }

    fn begin(&mut self, chat: &mut Chat<J>) {
        if !chat.was_ready && !chat.in_history {
            chat.begin_history();
        }
        self.reader.begin();
        self.began_at_seq = self.reader.cursor();
        self.socket = Socket::Mute { read_at: Some(chat.now() + MUTE_AFTER), first_read: true };
    }

    fn handle_frame(&mut self, chat: &mut Chat<J>, frame: J) -> bool {
        if let Rest::Blocked { socket_spoke } = &mut self.rest {
            *socket_spoke = true;
        }
        let is_delta = frame.field_is("type", "delta");
        let understood = if is_delta {
            self.handle_progress(chat, &frame, true)
        } else {
            self.handle_other(chat, &frame.get("type"), &frame)
        };
        if understood.is_none() {
            chat.report(&Error::invalid_frame());
        }
        is_delta && self.reader.log.run.status == Execution::Running
    }

    fn handle_loss(&mut self, chat: &mut Chat<J>, reason: &J) {
        if reason.is("frame_too_large") {
            self.note_oversize(chat);
        }
        (self.socket, self.greeted, self.caught_up) = (Socket::Closed, false, false);
        // A request that began on the old network may never end.
        if self.oversized.is_none() {
            self.read = None;
        }
        self.rest = Rest::Unasked;
        self.actions.handle_loss();
    }

    fn handle_response(&mut self, chat: &mut Chat<J>, id: u32, response: Result<J, Failure>) {
        let Some((_, from)) = self.read.take_if(|(request, _)| *request == id) else {
            return self.actions.handle_response(chat, &mut self.reader.log.run, id, response);
        };
        let before = self.reader.cursor();
        let page = response.and_then(|page| {
            let is_last = self.reader.read_page(chat, from, &page);
            is_last.ok_or_else(|| Failure::Unsent(Error::invalid_frame()))
        });
        match page {
            Ok(is_last) => self.handle_page(chat, is_last, self.reader.cursor() > before),
            Err(failure) => self.handle_no_page(chat, failure),
        }
    }

    fn advance(&mut self, chat: &mut Chat<J>) {
        let run = &mut self.reader.log.run;
        let idle = self.caught_up && run.status != Execution::Running;
        chat.link.checks = Checks { after_send: true, unprompted: true, probe: true, idle };

        let view = match self.rest {
            Rest::Answered => View::Fresh,
            Rest::Blocked { socket_spoke: true } => View::SocketOnly,
            _ => View::Stale,
        };
        let mut wants_page = self.oversized.is_some()
            || matches!(self.socket, Socket::Mute { read_at: Some(at), .. } if at <= chat.now());
        self.wants_view = self.caught_up
            && !self.reader.has_hole()
            && self.actions.advance(chat, &mut self.reader.log.run, view);
        wants_page |= self.wants_view && !matches!(self.rest, Rest::Blocked { .. });
        // A view is good for one moment. A blocked REST is asked again for the next command.
        if view == View::Fresh || chat.outbox.is_empty() {
            self.rest = Rest::Unasked;
        }
        if self.actions.is_writing() {
            // A page asked for before the write would not show its effect.
            self.read = None;
        } else if wants_page && self.read.is_none() {
            self.start_read(chat);
        }
    }

    fn deadline(&self, _: &Chat<J>) -> Option<Millis> {
        let is_free = self.read.is_none() && !self.actions.is_writing();
        let poll = match self.socket {
            Socket::Mute { read_at, .. } if is_free => read_at,
            _ => None,
        };
        let acting = self.caught_up && !self.reader.has_hole();
        earliest(poll, acting.then(|| self.actions.deadline(&self.reader.log.run)).flatten())
    }
}
