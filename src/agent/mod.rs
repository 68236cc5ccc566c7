//! `AgentClient`: a chat and a protocol on the connection machine.

pub mod chat;
pub mod command;
pub mod event;
pub mod event_log;
pub mod outbox;
pub mod requests;
pub mod snapshot;
pub mod transcript;

use crate::{
    Millis,
    client::{Address, Client, Effect, Frame, Replay},
    connection::{Checks, Connection, LinkEvent, SocketId},
    earliest,
    error::{Code, Error},
    protocol::{read_frame, rest::Failure},
    value::Value,
};
use chat::Chat;
use command::Command;
use event::Event;
use snapshot::Status;

/// What a wire protocol supplies.
pub trait Protocol<J> {
    /// The largest message, in bytes.
    fn max_message(&self) -> u32;
    fn replay(&self) -> Option<Replay<J>>;
    fn first_frame(&mut self, key: &J) -> Option<J>;
    fn probe(&self) -> J;
    /// A new socket is in charge.
    fn begin(&mut self, chat: &mut Chat<J>);
    /// Whether it was routine: with an empty outbox, it leaves nothing for `advance` to do.
    fn handle_frame(&mut self, chat: &mut Chat<J>, frame: J) -> bool;
    /// The socket in charge is gone; `reason` is the one that it closed with.
    fn handle_loss(&mut self, chat: &mut Chat<J>, reason: &J);
    fn handle_response(&mut self, _chat: &mut Chat<J>, _id: u32, _response: Result<J, Failure>) {}
    /// Does whatever is due: sends commands, and acts on deadlines that have passed.
    fn advance(&mut self, chat: &mut Chat<J>);
    fn deadline(&self, chat: &Chat<J>) -> Option<Millis>;
}

pub struct Agent<J> {
    pub chat: Chat<J>,
    protocol: Box<dyn Protocol<J>>,
    /// Random, so that command ids differ between clients.
    id_prefix: J,
    commands: u32,
    /// An input has come that the protocol has not had the chance to act on.
    stirred: bool,
    /// The application has been given something newer than the published snapshot.
    owes_snapshot: bool,
    /// The error that ended the client, or undefined after `disconnect`.
    ending: Option<J>,
}

impl<J: Value> Agent<J> {
    pub fn new(chat: Chat<J>, protocol: Box<dyn Protocol<J>>) -> Self {
        let part =
            |id: J, _| id.concat(&J::number((chat.link.random)().into())).concat(&J::string("-"));
        let id_prefix = (0..3).fold(J::string(""), part);
        // Ids stay apart from an earlier connection's even where randomness is stubbed out.
        let commands = chat.transcript.rows.placed().count() as u32;
        Self {
            chat,
            protocol,
            id_prefix,
            commands,
            stirred: false,
            owes_snapshot: false,
            ending: None,
        }
    }

    pub fn connect(&mut self, ticket: J) {
        let chat = &mut self.chat;
        if chat.status == Status::Ready {
            return chat.effects.push_back(Effect::Settle(ticket, Ok(J::undefined())));
        }
        chat.connecting.push(ticket);
        if chat.link.is_stopped() {
            chat.link.start();
            chat.error.take_if(|_| chat.status == Status::Error);
            chat.status = Status::Connecting;
            chat.touch_now();
            self.owes_snapshot = true;
        }
    }

    pub fn disconnect(&mut self) {
        let message = "The client is not open: disconnect() was called. Call connect()";
        let error = self.chat.link.raise(&Error::new(Code::NotOpen, message));
        self.chat.error = None;
        self.end(Status::Closed, &error);
        self.ending = Some(J::undefined());
    }

    fn give_up(&mut self) {
        let error = self.chat.error.clone().unwrap_or_else(J::undefined);
        self.end(Status::Error, &error);
        self.chat.error = Some(error.clone());
        self.ending = Some(error);
    }

    fn end(&mut self, status: Status, error: &J) {
        let chat = &mut self.chat;
        chat.link.stop();
        chat.abandon_outbox(error);
        chat.requests.set_all_answered(false);
        chat.transcript.mark_incomplete(None);
        chat.transcript.close_drafts();
        for ticket in chat.connecting.drain(..) {
            chat.effects.push_back(Effect::Settle(ticket, Err(error.clone())));
        }
        chat.status = status;
        chat.touch();
    }

    /// Set once the client has ended. It is then of no more use, except to be polled empty.
    pub fn ending(&self) -> Option<&J> {
        self.ending.as_ref()
    }

    pub fn next_command_id(&mut self) -> J {
        self.commands += 1;
        self.id_prefix.concat(&J::number(self.commands.into()))
    }

    /// `bytes` is the size of the command's data as JSON.
    pub fn submit(&mut self, command: Command<J>, bytes: u32, ticket: J) {
        self.chat.enqueue(command, bytes, self.protocol.max_message(), ticket);
        self.chat.touch_now();
        (self.stirred, self.owes_snapshot) = (true, true);
    }

    /// A command's frame could not be encoded.
    pub fn handle_unsent(&mut self, id: &J, error: &Error) {
        self.chat.fail(self.chat.index_of(id), error);
    }

    pub fn handle_response(&mut self, id: u32, response: Result<J, Failure>) {
        if self.ending.is_none() {
            self.protocol.handle_response(&mut self.chat, id, response);
            self.stirred = true;
        }
    }

    /// A snapshot ahead of the next publication, if the application has reason to expect one.
    pub fn owed_snapshot(&mut self) -> Option<J> {
        std::mem::take(&mut self.owes_snapshot).then(|| self.chat.snapshot())
    }

    fn read(&mut self, text: &J) {
        // Most frames are deltas between two publications, which need no further thought.
        let was_calm = self.chat.publish_at().is_some() && self.chat.outbox.is_empty();
        let was_routine = match read_frame(text) {
            Ok(frame) => self.protocol.handle_frame(&mut self.chat, frame),
            Err(error) => {
                self.chat.report(&error);
                false
            }
        };
        self.stirred |= !(was_calm && was_routine);
    }

    fn lost(&mut self, error: Option<&Error>, reason: &J) {
        self.chat.link.checks = Checks::default();
        self.protocol.handle_loss(&mut self.chat, reason);
        if let Some(error) = error {
            self.chat.report_loss(error);
        }
    }

    fn retrying(&mut self, attempt: u32, delay: Millis) {
        self.chat.status = Status::Reconnecting;
        self.chat.events.push(Event::Reconnecting { attempt, delay_ms: delay as u32 });
        self.chat.touch_now();
    }

    fn translate(&mut self, event: LinkEvent<J>) -> Option<Effect<J>> {
        self.stirred = true;
        match event {
            LinkEvent::Dial(socket) => return Some(Effect::Dial(socket)),
            LinkEvent::Release(socket, farewell) => return Some(Effect::Release(socket, farewell)),
            LinkEvent::Greet(socket) => {
                return Some(Effect::Send(socket, self.protocol.first_frame(&self.chat.link.key)?));
            }
            LinkEvent::Probe(socket) => return Some(Effect::Send(socket, self.protocol.probe())),
            LinkEvent::Opened(_) => self.protocol.begin(&mut self.chat),
            LinkEvent::Faltered(_) => {}
            LinkEvent::Lost(loss) => {
                let closed = (loss.error.is_none() && loss.event.is_some())
                    .then(|| Error::new(Code::ConnectionLost, "The server closed the connection"));
                let error = loss.error.or(closed);
                let reason = loss.event.map_or_else(J::undefined, |event| event.get("reason"));
                self.lost(error.as_ref(), &reason);
                // Retrying would leave `connect()` pending for ever.
                if error.is_some_and(|error| error.code == Code::NoWebsocket) {
                    self.give_up();
                }
            }
            LinkEvent::Replaced { frames, dead } => {
                self.lost(dead.then(Error::dead_link).as_ref(), &J::undefined());
                if dead {
                    self.retrying(1, 0);
                }
                self.protocol.begin(&mut self.chat);
                for frame in frames {
                    self.read(&frame.data);
                }
            }
            LinkEvent::Retrying { attempt, delay } => self.retrying(attempt, delay),
            LinkEvent::GaveUp { exhausted } => {
                if let Some(error) = exhausted {
                    self.chat.report_loss(&error);
                }
                self.give_up();
            }
        }
        None
    }
}

impl<J: Value> Client<J> for Agent<J> {
    fn link(&mut self) -> &mut Connection<J> {
        &mut self.chat.link
    }

    fn plan_dial(&mut self, _: Address) -> Result<Option<Replay<J>>, Error> {
        Ok(self.protocol.replay())
    }

    fn handle_frame(&mut self, socket: SocketId, frame: Frame<J>) {
        if let Some(frame) = self.chat.link.handle_frame(socket, frame) {
            self.read(&frame.data);
        } else {
            // A standby that speaks brings the verdict forward.
            self.stirred = true;
        }
    }

    fn is_settled(&self) -> bool {
        !self.stirred && !self.chat.link.has_events() && !self.chat.events.is_awaited()
    }

    fn handle_timer(&mut self) {
        self.chat.link.handle_timer();
        self.chat.may_publish = true;
        self.stirred = true;
    }

    fn poll(&mut self) -> Option<Effect<J>> {
        loop {
            if let Some(event) = self.chat.link.poll() {
                match self.translate(event) {
                    Some(effect) => return Some(effect),
                    None => continue,
                }
            }
            if !std::mem::take(&mut self.stirred) || !self.chat.link.is_active() {
                break;
            }
            self.protocol.advance(&mut self.chat);
        }
        let chat = &mut self.chat;
        if let Some(effect) = chat.effects.pop_front().or_else(|| chat.events.poll(&chat.requests))
        {
            self.owes_snapshot |= matches!(effect, Effect::Settle(..));
            return Some(effect);
        }
        let effect = chat.poll_publication(self.ending.is_some())?;
        self.owes_snapshot = false;
        Some(effect)
    }

    fn deadline(&self) -> Option<Millis> {
        let chat = &self.chat;
        let protocol = chat.link.is_active().then(|| self.protocol.deadline(chat)).flatten();
        earliest(earliest(chat.link.deadline(), chat.publish_at()), protocol)
    }
}
