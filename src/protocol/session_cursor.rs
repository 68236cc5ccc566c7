//! Resuming a raw stream on the Agent Server's session socket, which replays by number.

use super::{
    Novelty, is_snapshot,
    sequence::{Offer, Sequence},
};
use crate::{Millis, client::Replay, value::Value};

#[derive(Default)]
pub struct SessionCursor {
    sequence: Sequence<()>,
    /// Where this socket's live frames begin, for a stream that asked for no replay.
    live_after: Option<i64>,
    /// The server's time when the stream began, while a replay of everything is sifted by it.
    began_at: Option<Millis>,
    /// The newest event when that time was taken. Later ones are new, whatever the clock says.
    sift_through: i64,
    /// The cursor that this socket's replay began at, if there is anything to replay.
    replays_after: Option<i64>,
    greeted: bool,
    wants_socket: bool,
}

impl SessionCursor {
    pub fn plan<J>(&self) -> Option<Replay<J>> {
        self.sequence.cursor().map(Replay::AfterSeq)
    }

    pub fn begin(&mut self) {
        self.sequence.begin();
        (self.live_after, self.replays_after) = (None, None);
        self.greeted = false;
        self.wants_socket = false;
    }

    /// Whether this socket should give way to one that replays from the cursor.
    pub fn wants_socket(&self) -> bool {
        self.wants_socket
    }

    /// The socket closed on an event over 4 MiB, as it would on every resume. Steps over the next
    /// event if that is certainly the one.
    pub fn skip_oversized(&mut self) -> bool {
        let is_next =
            self.replays_after.take().is_some_and(|from| Some(from) == self.sequence.cursor());
        if is_next {
            self.sequence.skip();
        }
        is_next
    }

    fn start_over(&mut self) {
        self.sequence.rewind();
        self.sequence.start_after(-1);
        self.wants_socket = true;
    }

    /// `unheard_for` is how long ago a socket opened that was cut before it said anything.
    pub fn accept<J: Value>(&mut self, frame: &J, unheard_for: Option<Millis>) -> Novelty {
        if frame.field_is("type", "delta") {
            return Novelty::Transient;
        }
        let kind = frame.get("type");
        if kind.is("sync") {
            let through = frame.integer("through_seq").unwrap_or(-1);
            let from = frame.integer("from_seq");
            self.replays_after = from.filter(|from| *from < through);
            match from {
                // The server accepts a cursor beyond its log in silence.
                Some(from) if from > through && self.sequence.cursor().is_some() => {
                    self.start_over();
                }
                Some(from) => self.sequence.start_after(from.clamp(-1, through.max(-1))),
                None if self.sequence.cursor().is_some() => {}
                None if unheard_for.is_some() => {
                    self.sift_through = through;
                    self.sequence.rewind();
                }
                None => self.live_after = Some(through),
            }
            return Novelty::Greeting;
        }
        let event = frame.get("event");
        if let Some(seq) = frame.integer("seq").filter(|_| kind.is("durable")) {
            return self.accept_stored(seq, &event);
        }
        if !is_snapshot(&event) || std::mem::replace(&mut self.greeted, true) {
            return Novelty::Transient;
        }
        // Only now have the events come that were stored while the server set the socket up.
        if let Some(through) = self.live_after {
            self.sequence.start_after(through);
        }
        if let (None, Some(elapsed)) = (self.sequence.cursor(), unheard_for) {
            self.began_at = event.get("timestamp").as_time().map(|at| at.saturating_sub(elapsed));
            self.start_over();
        }
        Novelty::Greeting
    }

    fn accept_stored<J: Value>(&mut self, seq: i64, event: &J) -> Novelty {
        // A socket with no replay repeats nothing, even at or below its `through_seq`.
        if self.live_after.is_some() && Some(seq) <= self.sequence.cursor() {
            return Novelty::New;
        }
        let held = self.sequence.holds(seq);
        let offer = self.sequence.offer(seq, ());
        while self.sequence.pop().is_some() {}
        self.wants_socket |= matches!(offer, Offer::Early);
        if held || matches!(offer, Offer::Known | Offer::EarlyAgain) {
            return Novelty::Old;
        }
        if seq <= self.sift_through
            && self.began_at.is_some()
            && event.get("timestamp").as_time() < self.began_at
        {
            return Novelty::Old;
        }
        self.began_at = None;
        Novelty::New
    }
}
