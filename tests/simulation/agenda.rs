//! Things to come in order of time, and the dice that decide them.

use conversation_event_stream::Millis;
use std::collections::BTreeMap;

pub struct Agenda<T> {
    items: BTreeMap<(Millis, u64), T>,
    added: u64,
}

impl<T> Default for Agenda<T> {
    fn default() -> Self {
        Self { items: BTreeMap::new(), added: 0 }
    }
}

impl<T> Agenda<T> {
    pub fn add(&mut self, at: Millis, item: T) {
        self.added += 1;
        self.items.insert((at, self.added), item);
    }

    pub fn deadline(&self) -> Option<Millis> {
        self.items.first_key_value().map(|((at, _), _)| *at)
    }

    pub fn pop_due(&mut self, now: Millis) -> Option<T> {
        Some(self.items.first_entry().filter(|entry| entry.key().0 <= now)?.remove())
    }

    pub fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        self.items.retain(|_, item| keep(item));
    }
}

pub fn one_in(odds: u32) -> bool {
    fastrand::u32(..odds) == 0
}

pub fn pick<T: Clone>(choices: &[T]) -> T {
    choices[fastrand::usize(..choices.len())].clone()
}

/// A duration that is as likely to be of any order of magnitude up to `longest`.
pub fn up_to(longest: Millis) -> Millis {
    fastrand::u64(..=longest >> fastrand::u32(..=longest.ilog2()))
}
