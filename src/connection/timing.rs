//! The connection's dealings with time: deadlines, retries, sleep and signals from the page.

use super::{Connection, Farewell, LinkEvent, Next, Phase, Signal, watch::Due};
use crate::{
    Millis, earliest,
    error::{Code, Error},
    value::Value,
};

/// Sleep fires no event and pauses timers, so the clock is looked at this often.
const BEAT_WHILE_DOWN: Millis = 200;
const BEAT_WHILE_OPEN: Millis = 1_000;
/// A beat this late means that the page was asleep, or hidden and throttled.
const SLEPT: Millis = 5_000;
/// Later than the once-a-minute timers of a hidden tab can explain.
const SLEPT_LONG: Millis = 90_000;
/// A socket that closes this soon after a signal died while the page was away.
const SIGNAL_AFTERMATH: Millis = 2_000;
/// A page that is cached freezes before this; one that stays after all reconnects.
const LEAVING_DELAY: Millis = 1_000;

impl<J: Value> Connection<J> {
    pub fn now(&self) -> Millis {
        self.now
    }

    fn beat_period(&self) -> Option<Millis> {
        match self.phase {
            Phase::Waiting { .. } | Phase::Dialing { .. } if self.settings.reconnect => {
                Some(BEAT_WHILE_DOWN)
            }
            Phase::Open { .. } if self.checks.unprompted => Some(BEAT_WHILE_OPEN),
            _ => None,
        }
    }

    /// To be called before every other input. The time must not run backwards.
    pub fn set_time(&mut self, now: Millis) {
        self.now = now;
        let gap = now.saturating_sub(self.beat);
        let period = self.beat_period();
        if gap >= period.unwrap_or(0) {
            self.beat = now;
        }
        if gap > SLEPT && period.is_some() {
            self.handle_signal(if gap > SLEPT_LONG { Signal::Moved } else { Signal::Shown });
        }
    }

    pub fn handle_signal(&mut self, signal: Signal) {
        let now = self.now;
        if !self.settings.reconnect {
            return;
        }
        if signal == Signal::Leaving {
            if self.socket().is_some() {
                self.lose(None, None, Farewell::Silent, Next::Retry(LEAVING_DELAY));
            }
            return;
        }
        let moved = signal == Signal::Moved;
        self.signalled_at = Some(now);
        if moved {
            self.backoff.shorten();
        }
        match &mut self.phase {
            Phase::Waiting { until } if !self.held => {
                if now < *until {
                    self.backoff.refund();
                }
                self.phase = Phase::Starting;
            }
            Phase::Dialing { since, .. } if moved || now - *since > SLEPT => {
                self.leave(Farewell::Silent, Phase::Starting);
            }
            Phase::Open { watch, .. } if self.checks.unprompted => {
                if moved && watch.standby().is_some() {
                    self.dial_standby();
                } else {
                    watch.suspect(now);
                }
            }
            _ => {}
        }
    }

    /// Ends the wait for the next attempt, because what made the last one fail is mended.
    pub fn retry_now(&mut self) {
        self.held = false;
        if let Phase::Waiting { .. } = self.phase {
            self.phase = Phase::Starting;
        }
    }

    /// Asks the server for a sign of life, unless that is under way.
    pub fn probe(&mut self) {
        let now = self.now;
        if let Some(watch) = self.watch() {
            watch.suspect(now);
        }
    }

    pub(super) fn plan_retry(&mut self, next: Next, cause: &str) -> LinkEvent<J> {
        let just_back = self.signalled_at.take().is_some_and(|at| self.now - at < SIGNAL_AFTERMATH)
            && self.backoff.is_proven();
        let delay = match next {
            Next::GiveUp => None,
            Next::Retry(delay) => Some(delay),
            Next::BackOff => {
                let delay = self.backoff.next(&self.settings, self.online, (self.random)());
                delay.map(|delay| if just_back { 0 } else { delay })
            }
        };
        if let Some(delay) = delay {
            self.phase = Phase::Waiting { until: self.now + delay };
            return LinkEvent::Retrying { attempt: self.backoff.spent(), delay };
        }
        self.phase = Phase::GaveUp;
        let message = "No reconnect attempts are left. Reconnect by hand, or raise maxAttempts";
        let exhausted = (self.settings.reconnect && matches!(next, Next::BackOff))
            .then(|| Error::new(Code::RetriesExhausted, message).about(cause));
        LinkEvent::GaveUp { exhausted }
    }

    fn next_check(&self) -> Option<(Millis, Due)> {
        let Phase::Open { watch, .. } = &self.phase else { return None };
        watch.next(self.checks, self.settings.handshake_timeout, self.takeovers.saturating_sub(1))
    }

    fn phase_deadline(&self) -> Option<Millis> {
        match self.phase {
            Phase::Dialing { since, .. } => Some(since + self.settings.handshake_timeout),
            Phase::Waiting { until } if !self.held => Some(until),
            Phase::Open { ready_by, .. } if self.awaits_ready => Some(ready_by),
            _ => None,
        }
    }

    pub fn deadline(&self) -> Option<Millis> {
        let beat = self.beat_period().map(|period| self.beat + period);
        earliest(earliest(self.phase_deadline(), beat), self.next_check().map(|(at, _)| at))
    }

    pub fn handle_timer(&mut self) {
        let now = self.now;
        if self.phase_deadline().is_some_and(|at| at <= now) {
            if self.socket().is_none() {
                return self.retry_now();
            }
            let message = "WebSocket handshake timed out. Check the address and the network";
            let error = Error::new(Code::HandshakeTimeout, message);
            return self.lose(Some(error), None, Farewell::Abandoned, Next::BackOff);
        }
        match self.next_check().filter(|(at, _)| *at <= now) {
            Some((_, Due::Probe)) => {
                if let Phase::Open { socket, watch, .. } = &mut self.phase {
                    watch.probed(now);
                    self.events.push(LinkEvent::Probe(*socket));
                }
            }
            Some((_, Due::DialStandby)) => self.dial_standby(),
            Some((_, Due::RenewStandby)) => {
                if let Some(watch) = self.watch() {
                    watch.renewals += 1;
                }
                self.dial_standby();
            }
            Some((_, Due::StandbyTimedOut)) => {
                if self.watch().is_some_and(|watch| watch.standby_timed_out()) {
                    self.declare_dead();
                } else {
                    self.dial_standby();
                }
            }
            Some((_, Due::TakeOver)) => self.take_over(),
            None => {}
        }
    }
}
