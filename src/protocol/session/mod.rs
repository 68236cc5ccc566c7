//! The Agent Server's session socket, with REST for what the socket cannot do.

mod actions;
mod drafts;
mod flight;
mod log;
mod paging;
mod plan;
mod reader;
mod run;

use super::{SESSION_PROBE, auth_frame, is_probe_answer, is_running, is_snapshot, rest::Failure};
use crate::{
    Millis,
    agent::{Protocol, chat::Chat, event::Event},
    client::Replay,
    connection::Checks,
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
    Answered(View),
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
    /// The page request under way, and the id that it starts from.
    read: Option<(u32, Option<J>)>,
    read_began: Millis,
    mute_since: Millis,
    slow_reads: u32,
    /// Whether the last page request was answered.
    polls_well: bool,
    /// A command waits for a fresh view.
    wants_view: bool,
    rest: Rest,
    /// The socket closed on an event over 4 MiB; the cursor just before it, where that is certain.
    oversized: Option<Option<i64>>,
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
            read_began: 0,
            mute_since: 0,
            slow_reads: 0,
            polls_well: false,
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
        // REST may have moved the cursor since this socket was dialled.
        self.began_at_seq = frame.integer("from_seq").unwrap_or(-1);
        // The server accepts a cursor beyond its log in silence.
        if self.began_at_seq > through {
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
            if certainly {
                self.reader.end_replay(chat);
            }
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
            // Behind a hole, the events that lead up to the snapshot are still to be applied.
            if !self.reader.has_hole() {
                self.reader.log.run.mend_status(chat, &event, on_connect);
            }
            let running = is_running(&event) == Some(true);
            self.reader.log.run.handle_snapshot(chat, running, on_connect);
            // The mended status may bring approvals.
            self.end_replay(chat, true);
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
            self.reader.offer(chat, frame.integer("seq")?, frame.get("event"));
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
        self.mute_since = chat.now();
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
        chat.link.held = self.is_polling(chat) && chat.link.open_socket().is_none();
        (self.socket, self.greeted, self.caught_up) = (Socket::Closed, false, false);
        if chat.link.held {
            self.socket = Socket::Mute { read_at: Some(chat.now()), first_read: true };
        }
        // A request that began on the old network may never end.
        if self.oversized.is_none() {
            self.read = None;
        }
        self.rest = Rest::Unasked;
        self.actions.handle_loss();
    }

    fn handle_response(&mut self, chat: &mut Chat<J>, id: u32, response: Result<J, Failure>) {
        if response.is_ok() && matches!(self.rest, Rest::Blocked { .. }) {
            self.rest = Rest::Unasked;
        }
        let Some((_, from)) = self.read.take_if(|(request, _)| *request == id) else {
            // A page asked for before the message was stored would not show it.
            if self.actions.flight.as_ref().is_some_and(|flight| flight.is_posted_by(id)) {
                self.read = None;
            }
            if self.actions.handle_response(chat, &mut self.reader.log.run, id, response) {
                self.rest = Rest::Answered(View::OnBranch);
            }
            return;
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
        let idle = self.caught_up && self.reader.log.run.status != Execution::Running;
        let listens = !self.is_polling(chat);
        chat.link.checks = Checks { after_send: listens, unprompted: listens, probe: false, idle };

        let view = match self.rest {
            Rest::Answered(view) => view,
            Rest::Blocked { socket_spoke: true } => View::SocketOnly,
            _ => View::Stale,
        };
        let mut wants_page = self.oversized.is_some()
            || matches!(self.socket, Socket::Mute { read_at: Some(at), .. } if at <= chat.now());
        self.wants_view = self.caught_up
            && !self.reader.has_hole()
            && self.actions.advance(chat, &mut self.reader.log.run, view);
        wants_page |= self.wants_view && !matches!(self.rest, Rest::Blocked { .. });
        let written = self.actions.flight.as_ref().and_then(Flight::written);
        chat.link.checks.probe = self.socket == Socket::Live && written.is_none();
        // A view is good for one moment. A blocked REST is asked again for the next command.
        if matches!(self.rest, Rest::Answered(_)) || chat.outbox.is_empty() {
            self.rest = Rest::Unasked;
        }
        if self.actions.is_writing() {
            // A page asked for before the write would not show its effect.
            self.read = None;
        } else if wants_page && self.read.is_none() {
            self.start_read(chat);
        }
    }

    fn deadline(&self, chat: &Chat<J>) -> Option<Millis> {
        let is_free = self.read.is_none() && !self.actions.is_writing();
        let poll = match self.socket {
            Socket::Mute { read_at, .. } if is_free => read_at,
            _ => None,
        };
        let acting = self.caught_up && !self.reader.has_hole();
        earliest(poll, acting.then(|| self.actions.deadline(chat, &self.reader.log.run)).flatten())
    }
}
