//! A stream's place in its conversation, on either Agent Server socket.

use crate::{
    Millis,
    client::{Address, Replay},
    endpoint::SocketKind,
    protocol::{self, Novelty, events_cursor::EventsCursor, session_cursor::SessionCursor},
    value::Value,
};

enum Cursor<J> {
    Events(Box<EventsCursor<J>>),
    Session(SessionCursor),
}

enum Began {
    NotYet,
    /// A socket opened at this time, and has not been greeted.
    Opened(Millis),
    /// That socket was cut. The application has been listening since, with no cursor.
    Unheard(Millis),
    Greeted,
}

pub struct Resume<J> {
    cursor: Cursor<J>,
    began: Began,
    probes: u32,
    has_spoken: bool,
    /// Whether the agent is known to be at rest.
    pub idle: bool,
}

impl<J: Value> Resume<J> {
    pub fn new(kind: Option<SocketKind>) -> Self {
        let cursor = match kind {
            Some(SocketKind::Session) => Cursor::Session(SessionCursor::default()),
            _ => Cursor::Events(Box::default()),
        };
        Self { cursor, began: Began::NotYet, probes: 0, has_spoken: false, idle: false }
    }

    pub fn plan(&mut self, address: &Address) -> Option<Replay<J>> {
        match &mut self.cursor {
            Cursor::Events(cursor) => cursor.plan(address.replay),
            Cursor::Session(cursor) => cursor.plan(),
        }
    }

    /// The socket that was planned last is now in charge.
    pub fn begin(&mut self, now: Millis) {
        (self.probes, self.has_spoken) = (0, false);
        match self.began {
            Began::NotYet => self.began = Began::Opened(now),
            Began::Opened(at) => self.began = Began::Unheard(at),
            _ => {}
        }
        match &mut self.cursor {
            Cursor::Events(cursor) => cursor.begin(),
            Cursor::Session(cursor) => cursor.begin(),
        }
    }

    pub fn can_probe(&self) -> bool {
        self.has_spoken && matches!(self.cursor, Cursor::Session(_))
    }

    pub fn probe(&mut self) -> J {
        self.probes += 1;
        J::string(protocol::SESSION_PROBE)
    }

    pub fn accept(&mut self, frame: &J, now: Millis) -> Novelty {
        self.has_spoken = true;
        if self.probes > 0 && protocol::is_probe_answer(frame) {
            self.probes -= 1;
            return Novelty::Old;
        }
        let unheard_for = match self.began {
            Began::Unheard(at) => Some(now - at),
            _ => None,
        };
        let (novelty, running) = match &mut self.cursor {
            Cursor::Events(cursor) => {
                (cursor.accept(frame, now, unheard_for), protocol::is_running(frame))
            }
            Cursor::Session(cursor) => {
                (cursor.accept(frame, unheard_for), protocol::is_running(&frame.get("event")))
            }
        };
        if let Some(running) = running.filter(|_| novelty != Novelty::Old) {
            self.idle = !running;
            if novelty == Novelty::Greeting {
                self.began = Began::Greeted;
            }
        }
        novelty
    }

    pub fn wants_socket(&self) -> bool {
        match &self.cursor {
            Cursor::Events(cursor) => cursor.wants_socket(),
            Cursor::Session(cursor) => cursor.wants_socket(),
        }
    }

    pub fn skip_oversized(&mut self) -> bool {
        match &mut self.cursor {
            Cursor::Session(cursor) => cursor.skip_oversized(),
            Cursor::Events(_) => false,
        }
    }

    pub fn is_overrun(&self) -> bool {
        matches!(&self.cursor, Cursor::Events(cursor) if cursor.is_overrun())
    }

    pub fn deadline(&self) -> Option<Millis> {
        match &self.cursor {
            Cursor::Events(cursor) => cursor.deadline(),
            Cursor::Session(_) => None,
        }
    }

    pub fn handle_timer(&mut self, now: Millis) {
        if let Cursor::Events(cursor) = &mut self.cursor {
            cursor.handle_timer(now);
        }
    }
}
