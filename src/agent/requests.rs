//! The approvals and elicitations that are open.

use crate::{limits, value::Value};

/// What an answer is to. Approvals and elicitations may use the same ids.
pub struct Subject<'a, J> {
    pub key: &'a J,
    pub is_approval: bool,
}

impl<J> Clone for Subject<'_, J> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<J> Copy for Subject<'_, J> {}

impl<'a, J> Subject<'a, J> {
    pub fn approval(key: &'a J) -> Self {
        Self { key, is_approval: true }
    }
}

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

impl<J: Value> Request<J> {
    fn is(&self, subject: Subject<J>) -> bool {
        self.is_approval == subject.is_approval && self.key.same(subject.key)
    }
}

pub struct Requests<J> {
    pub open: Vec<Request<J>>,
    pub last_serial: u32,
}

impl<J: Value> Requests<J> {
    pub fn add(&mut self, key: J, event: J, is_approval: bool, logged_at: Option<u64>) {
        self.close(Subject { key: &key, is_approval });
        if self.open.len() > limits::OPEN_ITEMS {
            self.open.remove(0);
        }
        self.last_serial += 1;
        let serial = self.last_serial;
        let (answered, approved) = (false, false);
        self.open.push(Request { key, event, is_approval, serial, logged_at, answered, approved });
    }

    /// The request, unless it was opened after `known_through`.
    pub fn find(&mut self, subject: Subject<J>, known_through: u32) -> Option<&mut Request<J>> {
        self.open.iter_mut().find(|open| open.is(subject) && open.serial <= known_through)
    }

    pub fn close(&mut self, subject: Subject<J>) {
        self.open.retain(|open| !open.is(subject));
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
