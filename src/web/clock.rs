//! A client's time, and its one timer.

use super::options::MAX_DELAY;
use crate::Millis;
use gloo_timers::callback::Timeout;
use std::cell::Cell;

/// The wall clock, since only that shows sleep, kept from running backwards.
#[derive(Default)]
pub struct Clock {
    now: Cell<Millis>,
    /// What is added to the wall clock to make up for its steps back.
    ahead: Cell<Millis>,
    timer: Cell<Option<Timeout>>,
    due: Cell<Option<Millis>>,
    /// The timer was set from a timer's callback, so a hidden tab may delay it by a minute.
    chained: Cell<bool>,
    wanted: Cell<Option<Millis>>,
}

impl Clock {
    pub fn read(&self) -> Millis {
        let wall = js_sys::Date::now() as Millis + self.ahead.get();
        self.ahead.set(self.ahead.get() + self.now.get().saturating_sub(wall));
        self.now.set(wall.max(self.now.get()));
        self.now.get()
    }

    /// The timer has fired, so its time has come, even where only timers are faked.
    pub fn ring(&self) {
        self.now.set(self.now.get().max(self.due.take().unwrap_or(0)));
    }

    /// A timer that is due earlier is left alone, since most frames move the deadline.
    pub fn set(&self, wanted: Option<Millis>, in_timer: bool, ring: impl FnOnce() + 'static) {
        let moved = self.wanted.replace(wanted) != wanted;
        let Some(at) = wanted else {
            self.due.set(None);
            return drop(self.timer.take());
        };
        if self.due.get().is_some_and(|due| due <= at) && !(moved && self.chained.get()) {
            return;
        }
        let now = self.now.get();
        let delay = at.saturating_sub(now).min(MAX_DELAY);
        self.due.set(Some(now + delay));
        self.chained.set(in_timer);
        self.timer.set(Some(Timeout::new(delay as u32, ring)));
    }
}
