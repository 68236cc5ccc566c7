//! Resuming on the Agent Server's events socket, which replays by timestamp.
//!
//! The newest timestamp is no safe cursor: live events overtake the replay, which has no end
//! marker, and the server's clock can step back. So the cursor follows only *settled* events, those
//! with nothing missing before them. `parent_id` and the snapshot's `leaf_event_id` reveal what
//! a replay left out, and then the whole log is asked for.

mod skipping;

use super::{Novelty, is_snapshot, recent_ids::RecentIds};
use crate::{
    Millis,
    client::{OwnReplay, Replay},
    limits::REMEMBERED_IDS,
    shift,
    value::Value,
};

/// The cursor trails by this many events, since neighbours are not strictly in order of time.
const OVERLAP: usize = 8;
/// A replay that has left nothing known to be missing is over after this much quiet.
const REPLAY_QUIET: Millis = 2_000;
/// After this much, what is still missing will not come.
const REPLAY_STALLED: Millis = 10_000;

struct Settled<J> {
    id: J,
    timestamp: J,
}

/// What is known of one socket's replay.
struct Pass<J> {
    asked: OwnReplay,
    /// The server's time on connecting: older events are replayed, newer ones may be overtaking.
    snapshot_time: Option<Millis>,
    /// The newest event at that time, until it arrives.
    leaf: Option<J>,
    /// Events since the leaf arrived. State updates may trail it.
    after_leaf: Option<usize>,
    /// Parents that have not arrived, and whether the child seemed to be replayed.
    missing: Vec<(J, bool)>,
    /// In a replay of the whole log, everything up to this event is old.
    skip_through: Option<J>,
    /// Meanwhile, the parent of the next live event.
    tip: Option<J>,
    replayed_at: Millis,
    /// Frames now come in the log's order.
    live: bool,
}

impl<J> Pass<J> {
    fn new(asked: OwnReplay, skip_through: Option<J>) -> Self {
        Self {
            asked,
            snapshot_time: None,
            leaf: None,
            after_leaf: None,
            missing: Vec::new(),
            skip_through,
            tip: None,
            replayed_at: 0,
            live: false,
        }
    }

    fn miss(&mut self, parent: Option<J>, replayed: bool) {
        if let Some(parent) = parent.filter(|_| self.missing.len() < OVERLAP) {
            self.missing.push((parent, replayed));
        }
    }
}

pub struct EventsCursor<J> {
    seen: RecentIds<J>,
    /// Events delivered since the cursor last moved.
    unsettled: u32,
    /// The last event from before the stream began.
    origin: J,
    settled: Vec<Settled<J>>,
    /// Only a replay of the whole log can bring what is missing.
    needs_all: bool,
    wants_socket: bool,
    pass: Pass<J>,
    planned: Option<Pass<J>>,
}

impl<J: Value> Default for EventsCursor<J> {
    fn default() -> Self {
        Self {
            seen: RecentIds::new(REMEMBERED_IDS),
            unsettled: 0,
            origin: J::undefined(),
            settled: Vec::new(),
            needs_all: false,
            wants_socket: false,
            pass: Pass::new(OwnReplay::None, None),
            planned: None,
        }
    }
}

impl<J: Value> EventsCursor<J> {
    pub fn plan(&mut self, own: OwnReplay) -> Option<Replay<J>> {
        // The next replay may show no trace of a hole that this one has shown.
        let has_hole = self.pass.missing.iter().any(|(_, replayed)| *replayed);
        self.needs_all |= has_hole && self.pass.asked == OwnReplay::Part && !self.pass.live;
        let oldest = self.settled.iter().map(|event| &event.timestamp);
        let since = oldest.filter_map(|at| Some((at.as_time()?, at))).min_by_key(|(time, _)| *time);
        let (pass, replay) = match since {
            _ if self.needs_all => {
                let anchor = self.settled.first().and_then(|event| event.id.clone().present());
                (Pass::new(OwnReplay::All, anchor), Some(Replay::All))
            }
            Some((_, at)) => (Pass::new(OwnReplay::Part, None), Some(Replay::Since(at.clone()))),
            None => (Pass::new(own, None), None),
        };
        self.planned = Some(pass);
        replay
    }

    pub fn begin(&mut self) {
        if let Some(mut pass) = self.planned.take() {
            // An event that overtook the last replay is known now, and would hide what lies before it.
            if !self.pass.live {
                pass.missing = std::mem::take(&mut self.pass.missing);
                pass.missing.iter_mut().for_each(|(_, replayed)| *replayed = false);
            }
            self.pass = pass;
        }
        self.wants_socket = false;
    }

    /// Whether this socket should give way to one with a better replay.
    pub fn wants_socket(&self) -> bool {
        self.wants_socket
    }

    /// Whether a replay from the cursor would reach ids that are forgotten.
    pub fn is_overrun(&self) -> bool {
        self.unsettled > REMEMBERED_IDS
    }

    fn knows(&self, id: &J) -> bool {
        self.seen.has(id) || id.same(&self.origin)
    }

    fn remember(&mut self, id: &J) -> Novelty {
        let is_new = self.seen.add(id);
        self.unsettled += u32::from(is_new);
        if is_new { Novelty::New } else { Novelty::Old }
    }

    fn settle(&mut self, id: J, timestamp: J) {
        if self.settled.len() == OVERLAP {
            shift(&mut self.settled);
        }
        self.settled.push(Settled { id, timestamp });
        self.unsettled = 0;
    }

    fn ask_for_all(&mut self) {
        self.needs_all = true;
        self.wants_socket = true;
    }

    /// `unheard_for` is how long ago a socket opened that was cut before it said anything.
    pub fn accept(&mut self, event: &J, now: Millis, unheard_for: Option<Millis>) -> Novelty {
        if event.field_is("kind", "StreamingDeltaEvent")
            || event.field_is("kind", "ServerErrorEvent")
        {
            return Novelty::Transient;
        }
        if is_snapshot(event) {
            return self.accept_snapshot(event, now, unheard_for);
        }
        let Some(id) = event.text("id") else { return Novelty::Transient };
        if self.pass.skip_through.is_some() {
            return self.skip(event, &id, now);
        }
        let novelty = self.remember(&id);
        if let Some(timestamp) = event.text("timestamp")
            && (self.pass.live || self.place(event, &id, &timestamp, now))
            && (unheard_for.is_none() || self.pass.asked != OwnReplay::None)
        {
            self.settle(id, timestamp);
        }
        novelty
    }

    fn accept_snapshot(&mut self, event: &J, now: Millis, unheard_for: Option<Millis>) -> Novelty {
        let timestamp = event.get("timestamp");
        let (None, Some(time)) = (self.pass.snapshot_time, timestamp.as_time()) else {
            return Novelty::Transient;
        };
        let leaf = event.get("value").text("leaf_event_id");
        self.pass.snapshot_time = Some(time);
        self.pass.replayed_at = now;
        match (self.pass.asked, unheard_for) {
            (OwnReplay::None, Some(elapsed)) => {
                self.settled.clear();
                self.settle(J::undefined(), J::from_time(time.saturating_sub(elapsed)));
                self.wants_socket = true;
            }
            (OwnReplay::None, None) => {
                self.pass.live = true;
                // An empty log has an origin too: no replay of it may start in mid-chain.
                self.origin = leaf.clone().unwrap_or_else(|| J::string("__root__"));
                self.settle(leaf.unwrap_or_else(J::undefined), timestamp);
            }
            (OwnReplay::All, _) if leaf.is_none() => self.pass.skip_through = None,
            (asked, _) => {
                (self.pass.tip, self.pass.leaf) = (leaf.clone(), leaf);
                let clock_fell = |event: &Settled<J>| event.timestamp.as_time() > Some(time);
                if asked == OwnReplay::Part && self.settled.iter().any(clock_fell) {
                    self.ask_for_all();
                }
            }
        }
        Novelty::Greeting
    }

    /// Whether an event that arrives while a replay may be running is settled.
    fn place(&mut self, event: &J, id: &J, timestamp: &J, now: Millis) -> bool {
        let unknown_parent =
            event.text("parent_id").filter(|parent| !(self.knows(parent) || parent.is("__root__")));
        let Some(snapshot_time) = self.pass.snapshot_time else {
            // The event is known from now on, and would hide what the replay leaves out before it.
            if self.pass.asked == OwnReplay::Part && !self.settled.is_empty() {
                self.pass.miss(unknown_parent, true);
            }
            // With no replay, whatever precedes the snapshot is in order too.
            return self.pass.asked == OwnReplay::None && !self.wants_socket;
        };
        let mut replayed = timestamp.as_time().is_some_and(|time| time < snapshot_time);
        let is_leaf = |id: &J| self.pass.leaf.as_ref().is_some_and(|leaf| id.same(leaf));
        let arrived_leaf = is_leaf(id);
        if replayed {
            self.pass.replayed_at = now;
        }
        if let Some(parent) = unknown_parent {
            let opens_replay = self.pass.asked == OwnReplay::Part && !self.origin.exists();
            let may_be_live = arrived_leaf || is_leaf(&parent);
            if opens_replay && replayed && self.settled.len() <= 1 && !may_be_live {
                // A replay from a time of the caller's choosing starts in mid-chain.
                self.origin = parent;
            } else if opens_replay && self.settled.is_empty() {
                replayed = false;
            } else {
                self.pass.miss(Some(parent), replayed);
            }
        }
        let pass = &mut self.pass;
        pass.missing.retain(|(parent, _)| !parent.same(id));
        pass.after_leaf = pass.after_leaf.map(|count| count + 1).or(arrived_leaf.then_some(0));
        if pass.after_leaf > Some(OVERLAP) && pass.missing.is_empty() {
            self.go_live();
        }
        replayed && !self.wants_socket && !self.pass.missing.iter().any(|(_, replayed)| *replayed)
    }

    fn go_live(&mut self) {
        if !self.wants_socket && self.pass.skip_through.is_none() {
            self.pass.live = true;
            self.needs_all &= self.pass.asked != OwnReplay::All;
        }
    }

    fn is_complete(&self) -> bool {
        let pass = &self.pass;
        if pass.asked == OwnReplay::All {
            // Knowing the leaf from an earlier socket says nothing of how far this replay has come.
            return pass.leaf.is_none() || pass.after_leaf.is_some();
        }
        // A caller's own replay may begin after the leaf.
        let has_leaf =
            self.settled.is_empty() || pass.leaf.as_ref().is_none_or(|leaf| self.knows(leaf));
        pass.missing.is_empty() && has_leaf
    }

    pub fn deadline(&self) -> Option<Millis> {
        let pass = &self.pass;
        pass.snapshot_time.filter(|_| !pass.live && !self.wants_socket)?;
        if pass.skip_through.is_none() && self.is_complete() {
            return Some(pass.replayed_at + REPLAY_QUIET);
        }
        (pass.asked == OwnReplay::Part).then_some(pass.replayed_at + REPLAY_STALLED)
    }

    pub fn handle_timer(&mut self, now: Millis) {
        if self.deadline().is_none_or(|at| at > now) {
            return;
        }
        if !self.is_complete() {
            return self.ask_for_all();
        }
        if self.settled.is_empty() {
            self.origin = self.pass.leaf.take().unwrap_or_else(J::undefined);
        }
        self.go_live();
    }
}
