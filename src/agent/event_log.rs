//! The backlog behind `events()`, shared by all loops.

use super::{
    event::{Event, GapReason},
    requests::Requests,
};
use crate::{client::Effect, limits, shift, value::Value};
use std::{collections::VecDeque, ops::Range};

struct Reader<J> {
    key: J,
    position: u64,
    /// Events that this loop will not see. Requests among them are repeated if they are open.
    missed: Range<u64>,
    /// Tickets of `next()` calls.
    waiting: Vec<J>,
}

pub struct EventLog<J> {
    /// Built for the application only when a loop asks.
    events: VecDeque<Event<J>>,
    first: u64,
    /// Where a new loop starts: where the last one was left.
    start: u64,
    readers: Vec<Reader<J>>,
}

impl<J> Default for EventLog<J> {
    fn default() -> Self {
        Self { events: VecDeque::new(), first: 0, start: 0, readers: Vec::new() }
    }
}

pub fn build<J: Value>(event: &Event<J>) -> J {
    match event {
        Event::Whole(event) => event.clone(),
        event => J::from_data(event),
    }
}

impl<J: Value> Reader<J> {
    fn next(&mut self, events: &VecDeque<Event<J>>, first: u64, open: &Requests<J>) -> Option<J> {
        if self.position < first {
            self.missed.start = if self.missed.is_empty() { self.position } else { 0 };
            (self.missed.end, self.position) = (first, first);
            return Some(build(&Event::Gap { reason: GapReason::QueueFull }));
        }
        for request in open.open.iter().filter(|request| !request.answered) {
            if let Some(at) = request.logged_at.filter(|at| self.missed.contains(at)) {
                self.missed.start = at + 1;
                return Some(request.event.clone());
            }
        }
        self.missed = 0..0;
        let event = events.get((self.position - first) as usize)?;
        self.position += 1;
        Some(build(event))
    }
}

impl<J: Value> EventLog<J> {
    /// Returns the event's position.
    pub fn push(&mut self, event: Event<J>) -> u64 {
        while self.events.len() >= limits::IDLE_BACKLOG {
            let needed = self.readers.iter().any(|reader| reader.position <= self.first);
            if needed && self.events.len() < limits::READER_BACKLOG {
                break;
            }
            self.events.pop_front();
            self.first += 1;
        }
        self.events.push_back(event);
        self.first + self.events.len() as u64 - 1
    }

    fn index(&self, key: &J) -> Option<usize> {
        self.readers.iter().position(|reader| reader.key.same(key))
    }

    /// Starts the loop with this key, unless it runs already. A ticket asks for its next event.
    pub fn open(&mut self, key: &J, ticket: Option<J>) {
        let index = self.index(key).unwrap_or_else(|| {
            let (position, waiting) = (self.start, Vec::new());
            self.readers.push(Reader { key: key.clone(), position, missed: 0..position, waiting });
            self.readers.len() - 1
        });
        if let (Some(reader), Some(ticket)) = (self.readers.get_mut(index), ticket) {
            reader.waiting.push(ticket);
        }
    }

    /// Returns the tickets that still wait.
    pub fn close(&mut self, key: &J) -> Vec<J> {
        let Some(reader) = self.index(key).map(|index| self.readers.remove(index)) else {
            return Vec::new();
        };
        self.start = self.start.max(reader.position);
        reader.waiting
    }

    pub fn is_awaited(&self) -> bool {
        self.readers.iter().any(|reader| !reader.waiting.is_empty())
    }

    pub fn poll(&mut self, open: &Requests<J>) -> Option<Effect<J>> {
        let mut waiting = self.readers.iter_mut().filter(|reader| !reader.waiting.is_empty());
        waiting.find_map(|reader| {
            let event = reader.next(&self.events, self.first, open)?;
            Some(Effect::Settle(shift(&mut reader.waiting)?, Ok(event)))
        })
    }

    /// Hands over a loop's unread events and waiting tickets, as the client ends.
    pub fn end_one(&mut self, open: &Requests<J>) -> Option<Unread<J>> {
        let mut reader = self.readers.pop()?;
        let events = J::list();
        while let Some(event) = reader.next(&self.events, self.first, open) {
            events.push(&event);
        }
        Some(Unread { key: reader.key, events, waiting: reader.waiting })
    }
}

pub struct Unread<J> {
    pub key: J,
    pub events: J,
    pub waiting: Vec<J>,
}
