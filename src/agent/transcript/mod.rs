//! The rows that can still change: drafts, tool calls without a result, and messages on their way.

mod calls;
mod drafts;
mod messages;
mod rows;

pub use calls::{Call, Outcome};

use super::snapshot::Item;
use crate::{limits, value::Value};
use drafts::Draft;
use rows::{Rows, build};

/// A row, under the id that later events name it by.
struct Open<J> {
    key: J,
    row: J,
}

fn find<J: Value>(open: &[Open<J>], key: &J) -> Option<usize> {
    open.iter().rposition(|entry| entry.key.same(key))
}

fn keep<J>(open: &mut Vec<Open<J>>, entry: Open<J>) {
    if open.len() > limits::OPEN_ITEMS {
        open.remove(0);
    }
    open.push(entry);
}

pub struct Transcript<J> {
    pub rows: Rows<J>,
    drafts: Vec<Draft<J>>,
    calls: Vec<Open<J>>,
    /// This client's messages that the server has not echoed.
    local: Vec<Open<J>>,
    /// Numbers the rows that the protocol gives no id.
    pub serial: u32,
}

impl<J: Value> Transcript<J> {
    /// Continues the rows of an earlier connection, if there are any.
    pub fn new(earlier: &J, serial: u32, limit: u32) -> Self {
        let list = if earlier.is_list() { earlier.copy() } else { J::list() };
        let mut calls = Vec::new();
        for row in list.members() {
            if row.field_is("state", "running") || row.field_is("state", "awaiting-approval") {
                keep(&mut calls, Open { key: row.get("toolCallId"), row });
            }
        }
        Self { rows: Rows::new(list, limit), drafts: Vec::new(), calls, local: Vec::new(), serial }
    }

    /// Makes room for a replay of everything.
    pub fn restart(&mut self) {
        self.rows.clear_placed();
        self.calls.clear();
        self.serial = 0;
    }

    pub fn next_id(&mut self) -> J {
        self.serial += 1;
        J::string("item-").concat(&J::number(self.serial.into()))
    }

    pub fn add(&mut self, item: &Item<J>) -> J {
        let row = build(item);
        self.rows.place(&row, 0);
        row
    }

    pub fn publish(&mut self) -> J {
        self.refresh_drafts();
        self.rows.publish()
    }
}
