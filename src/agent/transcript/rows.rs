//! The transcript's list. Finished rows live only here, in the JavaScript heap.

use crate::{agent::snapshot::Item, value::Value};

/// Rows beyond the limit that may gather between two publications.
const TRIM_SLACK: u32 = 1_000;
/// How far back a repeated message or answer is recognized.
const RECENT: usize = 100;

pub struct Rows<J> {
    list: J,
    /// Rows at the end that the server has not placed yet: messages on their way.
    floating: u32,
    limit: u32,
    /// The copy that was published last, while it is still true.
    published: Option<J>,
}

pub fn build<J: Value>(item: &Item<J>) -> J {
    J::from_data(item).frozen()
}

impl<J: Value> Rows<J> {
    pub fn new(list: J, limit: u32) -> Self {
        Self { list, floating: 0, limit, published: None }
    }

    /// The placed rows, newest first.
    pub fn placed(&self) -> impl Iterator<Item = J> {
        (0..self.end()).rev().map(|index| self.list.at(index))
    }

    /// The newest of the last few rows with this value in a field.
    pub fn find_recent(&self, field: &'static str, value: &J) -> Option<J> {
        self.placed().take(RECENT).find(|row| row.get(field).same(value))
    }

    fn end(&self) -> u32 {
        self.list.length() - self.floating
    }

    /// Places a row after all placed ones but the last `before`.
    pub fn place(&mut self, row: &J, before: u32) {
        let end = self.end();
        self.list.insert(end.saturating_sub(before), row);
        self.published = None;
        if end > self.limit.saturating_add(TRIM_SLACK) {
            self.trim();
        }
    }

    pub fn float(&mut self, row: &J) {
        self.list.push(row);
        self.floating += 1;
        self.published = None;
    }

    pub fn is_floating(&self, row: &J) -> bool {
        self.list.position(row).is_some_and(|index| index >= self.end())
    }

    /// Does nothing to the list where the old row has been trimmed away.
    pub fn replace(&mut self, row: &mut J, new: J) {
        if let Some(index) = self.list.position(row) {
            self.list.replace(index, &new);
            self.published = None;
        }
        *row = new;
    }

    pub fn remove(&mut self, row: &J) {
        if let Some(index) = self.list.position(row) {
            self.floating -= u32::from(index >= self.end());
            self.list.remove(index, 1);
            self.published = None;
        }
    }

    pub fn clear_placed(&mut self) {
        self.list.remove(0, self.end());
        self.published = None;
    }

    fn trim(&mut self) {
        self.list.remove(0, self.list.length().saturating_sub(self.limit).min(self.end()));
    }

    pub fn publish(&mut self) -> J {
        if self.published.is_none() {
            self.trim();
        }
        self.published.get_or_insert_with(|| self.list.copy().frozen()).clone()
    }
}
