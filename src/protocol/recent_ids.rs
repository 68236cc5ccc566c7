//! The ids of the latest events, in two generations so that old ones can be forgotten.

use crate::value::Value;

pub struct RecentIds<J> {
    newer: J,
    older: Option<J>,
    count: u32,
    capacity: u32,
}

impl<J: Value> RecentIds<J> {
    /// Remembers at least `capacity` ids, and at most twice as many.
    pub fn new(capacity: u32) -> Self {
        Self { newer: J::set(), older: None, count: 0, capacity }
    }

    pub fn has(&self, id: &J) -> bool {
        self.newer.has(id) || self.older.as_ref().is_some_and(|older| older.has(id))
    }

    /// Whether the id is new.
    pub fn add(&mut self, id: &J) -> bool {
        if self.has(id) {
            return false;
        }
        if self.count == self.capacity {
            self.older = Some(std::mem::replace(&mut self.newer, J::set()));
            self.count = 0;
        }
        self.newer.add(id);
        self.count += 1;
        true
    }
}
