//! The connection machine: dialling, retrying and replacing sockets, for any protocol.

mod backoff;
mod events;
mod sockets;
mod timing;
mod watch;

pub use events::{Farewell, LinkEvent, Loss, Settings, Signal, SocketId};
pub use watch::Checks;

use crate::{Millis, error::Error, shift, value::Value};
use backoff::Backoff;
use std::mem;
use watch::Watch;

/// A connection that has lasted this long refills the retry budget.
const HEALTHY_AFTER: Millis = 5_000;

/// `Starting` and `Lost` last only until the next `poll`. That lets the application's callbacks
/// run, and change course, before a socket is dialled or a retry is planned.
enum Phase<J> {
    Stopped,
    Starting,
    Dialing { socket: SocketId, since: Millis },
    Open { socket: SocketId, since: Millis, ready_by: Millis, watch: Watch<J> },
    Lost { next: Next, cause: String },
    Waiting { until: Millis },
    GaveUp,
}

#[derive(Clone, Copy)]
enum Next {
    BackOff,
    /// Try again after this long, whatever the budget.
    Retry(Millis),
    GiveUp,
}

pub struct Connection<J> {
    pub settings: Settings,
    pub checks: Checks,
    /// The key of the latest socket, for its first frame and for masking in errors.
    pub key: J,
    pub online: bool,
    pub random: fn() -> u32,
    phase: Phase<J>,
    backoff: Backoff,
    events: Vec<LinkEvent<J>>,
    /// A failed attempt's socket, whose `close` the application must hear after the retry is planned.
    failed: Option<(SocketId, Farewell)>,
    last_socket: SocketId,
    now: Millis,
    /// When the clock is due to be looked at again; a much later look means sleep.
    beat: Millis,
    signalled_at: Option<Millis>,
    key_retried: bool,
    /// The protocol's handshake goes on after the socket has opened, under the same timeout.
    pub awaits_ready: bool,
    /// The protocol wants no new socket until it calls `retry_now`.
    pub held: bool,
    /// Takeovers in a row without progress. A huge frame on a slow link looks like silence.
    takeovers: u32,
}

impl<J: Value> Connection<J> {
    pub fn new(settings: Settings, random: fn() -> u32) -> Self {
        Self {
            settings,
            checks: Checks::default(),
            key: J::undefined(),
            online: true,
            random,
            phase: Phase::Stopped,
            backoff: Backoff::default(),
            events: Vec::new(),
            failed: None,
            last_socket: 0,
            now: 0,
            beat: 0,
            signalled_at: None,
            key_retried: false,
            awaits_ready: false,
            held: false,
            takeovers: 0,
        }
    }

    pub fn is_stopped(&self) -> bool {
        matches!(self.phase, Phase::Stopped)
    }

    pub fn is_starting(&self) -> bool {
        matches!(self.phase, Phase::Starting)
    }

    /// Connected or trying to be.
    pub fn is_active(&self) -> bool {
        !matches!(self.phase, Phase::Stopped | Phase::GaveUp)
    }

    /// The socket in charge, open or not.
    pub fn socket(&self) -> Option<SocketId> {
        match self.phase {
            Phase::Dialing { socket, .. } | Phase::Open { socket, .. } => Some(socket),
            _ => None,
        }
    }

    pub fn open_socket(&self) -> Option<SocketId> {
        self.socket().filter(|_| matches!(self.phase, Phase::Open { .. }))
    }

    /// Whether a socket is the one in charge or its standby.
    pub fn wants(&self, socket: SocketId) -> bool {
        self.socket() == Some(socket) || self.standby() == Some(socket)
    }

    fn standby(&self) -> Option<SocketId> {
        match &self.phase {
            Phase::Open { watch, .. } => watch.standby(),
            _ => None,
        }
    }

    fn watch(&mut self) -> Option<&mut Watch<J>> {
        match &mut self.phase {
            Phase::Open { watch, .. } => Some(watch),
            _ => None,
        }
    }

    pub fn raise(&self, error: &Error) -> J {
        J::from_error(error, &self.key)
    }

    /// Drops whatever there is and dials with a full budget.
    pub fn start(&mut self) {
        self.abandon(Farewell::Silent, Phase::Starting);
        self.backoff = Backoff::default();
        self.key_retried = false;
    }

    pub fn stop(&mut self) {
        self.abandon(Farewell::Stopped, Phase::Stopped);
    }

    fn abandon(&mut self, farewell: Farewell, phase: Phase<J>) {
        self.events.retain(|event| matches!(event, LinkEvent::Release(..)));
        self.leave(farewell, phase);
    }

    fn leave(&mut self, farewell: Farewell, phase: Phase<J>) {
        self.release_standby();
        if let Some(socket) = self.socket() {
            match farewell {
                Farewell::Failed | Farewell::Abandoned => self.failed = Some((socket, farewell)),
                _ => self.events.push(LinkEvent::Release(socket, farewell)),
            }
        }
        self.phase = phase;
    }

    fn release_standby(&mut self) {
        if let Some(standby) = self.standby() {
            self.events.push(LinkEvent::Release(standby, Farewell::Silent));
        }
    }

    fn lose(&mut self, error: Option<Error>, event: Option<J>, farewell: Farewell, next: Next) {
        if let (Phase::Open { since, .. }, Next::BackOff) = (&self.phase, next)
            && !self.awaits_ready
            && self.now - since >= HEALTHY_AFTER
        {
            self.backoff.refill();
            self.key_retried = false;
        }
        let was_open = self.open_socket().is_some();
        let cause = match &error {
            Some(error) if error.detail.is_empty() => error.message.into(),
            Some(error) => error.detail.clone(),
            None => String::new(),
        };
        self.leave(farewell, Phase::Lost { next, cause });
        self.events.push(LinkEvent::Lost(Loss { error, event, was_open }));
    }

    /// Ends the connection for good, for a reason that the protocol found.
    pub fn fail(&mut self, error: Error) {
        self.lose(Some(error), None, Farewell::Silent, Next::GiveUp);
    }

    /// The link has brought something new, so it counts as healthy.
    pub fn progress(&mut self) {
        self.backoff.refill();
        self.key_retried = false;
        self.takeovers = 0;
    }

    /// Something was sent that a live server answers.
    pub fn expect_reply(&mut self, bytes: u32) {
        let now = self.now;
        if self.checks.after_send
            && let Some(watch) = self.watch()
        {
            watch.expect_reply(now, bytes);
        }
    }

    /// Moves to a new socket without the application noticing.
    pub fn replace(&mut self) {
        if let Some(watch) = self.watch()
            && !mem::replace(&mut watch.replacing, true)
        {
            self.dial_standby();
        }
    }

    fn dial(&mut self) -> SocketId {
        self.last_socket += 1;
        self.events.push(LinkEvent::Dial(self.last_socket));
        self.last_socket
    }

    fn dial_standby(&mut self) {
        self.release_standby();
        let (socket, now) = (self.dial(), self.now);
        if let Some(watch) = self.watch() {
            watch.standby_dialed(socket, now);
        }
    }

    /// A standby that fails condemns the old socket only where that was already in doubt.
    fn standby_failed(&mut self) {
        if self
            .watch()
            .is_some_and(|watch| watch.unanswered || watch.replacing || watch.has_standby_spoken())
            || !self.online
        {
            self.declare_dead();
        } else {
            self.end_check();
        }
    }

    fn declare_dead(&mut self) {
        self.lose(Some(Error::dead_link()), None, Farewell::Silent, Next::BackOff);
    }

    fn end_check(&mut self) {
        self.release_standby();
        let now = self.now;
        if let Some(watch) = self.watch() {
            *watch = Watch::new(now);
        }
    }

    fn take_over(&mut self) {
        let (Some(standby), Phase::Open { socket, watch, ready_by, .. }) =
            (self.standby(), &mut self.phase)
        else {
            return;
        };
        let dead = watch.unanswered && !watch.replacing;
        if dead && !self.settings.reconnect {
            return self.declare_dead();
        }
        *ready_by = self.now + self.settings.handshake_timeout;
        let frames = mem::replace(watch, Watch::new(self.now)).into_frames();
        self.events.push(LinkEvent::Release(mem::replace(socket, standby), Farewell::Silent));
        self.events.push(LinkEvent::Replaced { frames, dead });
        self.takeovers = (self.takeovers + u32::from(dead)).min(4);
    }

    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    pub fn poll(&mut self) -> Option<LinkEvent<J>> {
        if let Some(event) = shift(&mut self.events) {
            return Some(event);
        }
        if let Phase::Lost { next, cause } = &mut self.phase {
            let (next, cause) = (*next, mem::take(cause));
            return Some(self.plan_retry(next, &cause));
        }
        if let Some((socket, farewell)) = self.failed.take() {
            return Some(LinkEvent::Release(socket, farewell));
        }
        if self.is_starting() {
            self.phase = Phase::Dialing { socket: self.dial(), since: self.now };
        }
        shift(&mut self.events)
    }
}
