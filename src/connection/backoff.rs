//! How long to wait before the next attempt, and whether there is one.

use super::Settings;
use crate::Millis;

const INITIAL_DELAY: Millis = 1_000;
const QUICK_DELAY: Millis = 20;

#[derive(Default)]
pub struct Backoff {
    /// Retries counted against `max_attempts`.
    spent: u32,
    /// Whether the attempt under way is one of those.
    charged: bool,
    doublings: u32,
    /// Whether the last connection proved healthy.
    proven: bool,
}

impl Backoff {
    pub fn spent(&self) -> u32 {
        self.spent
    }

    pub fn is_proven(&self) -> bool {
        self.proven
    }

    pub fn refill(&mut self) {
        *self = Self { proven: true, ..Self::default() };
    }

    /// An attempt that is made ahead of its time costs nothing.
    pub fn refund(&mut self) {
        self.spent -= u32::from(std::mem::take(&mut self.charged));
        self.doublings = self.doublings.saturating_sub(1);
    }

    /// On a new network the old failures say nothing about the right delay.
    pub fn shorten(&mut self) {
        self.doublings = 0;
    }

    /// The wait before the next attempt, or nothing when the budget is spent.
    pub fn next(&mut self, settings: &Settings, online: bool, random: u32) -> Option<Millis> {
        if !online && self.charged {
            self.spent -= 1;
        }
        if !settings.reconnect || self.spent >= settings.max_attempts {
            return None;
        }
        self.charged = online;
        self.spent += u32::from(online);

        let after_healthy = std::mem::take(&mut self.proven);
        let base = if after_healthy && settings.quick_retry && settings.initial_delay.is_none() {
            QUICK_DELAY
        } else {
            let initial = settings.initial_delay.unwrap_or(INITIAL_DELAY);
            let doubled = initial << self.doublings;
            self.doublings = (self.doublings + 1).min(20);
            doubled
        };
        let base = base.min(settings.max_delay);
        let jitter = base as f64 * 0.3 * (f64::from(random) / 4_294_967_296.0);
        Some(base + jitter as Millis)
    }
}
