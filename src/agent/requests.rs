//! The approvals and elicitations that are open.

use crate::{limits, value::Value};

pub struct Request<J> {
    /// Its `toolCallId` or `elicitationId`.
    pub key: J,
    pub event: J,
    pub is_approval: bool,
    /// Tells requests apart where a model uses one id again.
    pub serial: u32,
    /// Where the event log has it; nothing while it is only history.
    pub logged_at: Option<u64>,
    /// An answer is on its way, so the request is no longer shown.
    pub answered: bool,
    /// Approved, in a batch that the server decides as one.
    pub approved: bool,
}

pub struct Requests<J> {
    pub open: Vec<Request<J>>,
    pub last_serial: u32,
}

impl<J: Value> Requests<J> {
    pub fn add(&mut self, key: J, event: J, is_approval: bool, logged_at: Option<u64>) {
        self.close(&key);
        if self.open.len() > limits::OPEN_ITEMS {
            self.open.remove(0);
        }
        self.last_serial += 1;
        let serial = self.last_serial;
        let (answered, approved) = (false, false);
        self.open.push(Request { key, event, is_approval, serial, logged_at, answered, approved });
    }

    /// The request with this key, unless it was opened after `known_through`.
    pub fn find(&mut self, key: &J, known_through: u32) -> Option<&mut Request<J>> {
        self.open.iter_mut().find(|open| open.key.same(key) && open.serial <= known_through)
    }

    pub fn close(&mut self, key: &J) {
        self.open.retain(|open| !open.key.same(key));
    }

    /// Hides or shows them all, and forgets which were approved.
    pub fn set_all_answered(&mut self, answered: bool) {
        for open in &mut self.open {
            (open.answered, open.approved) = (answered, false);
        }
    }

    pub fn pending(&self, is_approval: bool) -> Option<&J> {
        let mut open = self.open.iter();
        Some(&open.find(|open| open.is_approval == is_approval && !open.answered)?.event)
    }
}
