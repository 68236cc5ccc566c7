//! A cursor over numbered events: resume from the highest number with no hole below it, ask for
//! a hole once, then step over it.

use crate::limits::EARLY_FRAMES;

pub enum Offer<T> {
    Next(T),
    /// The next one, after a hole that the server could not fill.
    AfterGap(T),
    /// Held until `pop` releases it. A new socket should ask for what is missing.
    Early,
    /// Held as well, and offered before.
    EarlyAgain,
    Known,
}

pub struct Sequence<T> {
    next: Option<i64>,
    /// Highest first.
    early: Vec<(i64, T)>,
    /// This socket's replay was asked for every hole below this number.
    asked_below: i64,
    /// The server's log began again, so this socket's frames cannot be placed.
    rewound: bool,
}

impl<T> Default for Sequence<T> {
    fn default() -> Self {
        Self { next: None, early: Vec::new(), asked_below: i64::MIN, rewound: false }
    }
}

impl<T> Sequence<T> {
    /// The highest number with no hole below it.
    pub fn cursor(&self) -> Option<i64> {
        self.next.map(|next| next - 1)
    }

    /// Sets the cursor if there is none yet.
    pub fn start_after(&mut self, seq: i64) {
        self.next.get_or_insert(seq + 1);
    }

    pub fn has_hole(&self) -> bool {
        !self.early.is_empty()
    }

    /// A new socket is about to replay from the cursor.
    pub fn begin(&mut self) {
        self.rewound = false;
        self.asked_below = self.early.first().map_or(i64::MIN, |(seq, _)| *seq);
    }

    /// Forgets everything, and ignores what is offered until `begin`.
    pub fn rewind(&mut self) {
        *self = Self { rewound: true, ..Self::default() };
    }

    /// Gives the next event up.
    pub fn skip(&mut self) {
        self.next = self.next.map(|next| next + 1);
    }

    /// A replay has ended. Steps over a hole that it was asked for and has not passed.
    pub fn skip_unfilled(&mut self) -> bool {
        let held = self.early.last().map(|(seq, _)| *seq).filter(|seq| *seq <= self.asked_below);
        self.next = held.or(self.next);
        held.is_some()
    }

    pub fn offer(&mut self, seq: i64, item: T) -> Offer<T> {
        if self.rewound {
            return Offer::Known;
        }
        let next = *self.next.get_or_insert(seq);
        if seq < next {
            return Offer::Known;
        }
        if seq == next {
            self.next = Some(seq + 1);
            return Offer::Next(item);
        }
        // Replays are in order, so one that has passed the hole cannot fill it.
        if next < self.asked_below {
            self.next = Some(seq + 1);
            return Offer::AfterGap(item);
        }
        // One that finds no room comes again with the replay that fills the hole.
        if self.holds(seq) || self.early.len() >= EARLY_FRAMES {
            return Offer::EarlyAgain;
        }
        self.early.insert(self.place(seq), (seq, item));
        Offer::Early
    }

    fn place(&self, seq: i64) -> usize {
        self.early.partition_point(|(held, _)| *held > seq)
    }

    /// Whether an event is held behind a hole.
    pub fn holds(&self, seq: i64) -> bool {
        self.early.get(self.place(seq)).is_some_and(|(held, _)| *held == seq)
    }

    /// A held event whose turn has come.
    pub fn pop(&mut self) -> Option<(i64, T)> {
        loop {
            let next = self.next?;
            let (seq, _) = *self.early.last().filter(|(seq, _)| *seq <= next)?;
            let held = self.early.pop();
            if seq == next {
                self.next = Some(next + 1);
                return held;
            }
        }
    }
}
