//! Telling a dead link from a quiet or busy server.
//!
//! Silence alone proves nothing, so it only starts a check: a probe where the protocol has one,
//! then a standby socket. The link is dead if the standby speaks and the old socket still does not.

use super::SocketId;
use crate::{Millis, client::Frame};

const QUIET_DURING_RUN: Millis = 15_000;
const QUIET_WHEN_IDLE: Millis = 50_000;
const REPLY_WAIT: Millis = 1_500;
const PROBE_WAIT: Millis = 1_000;
/// When a tool ends, the standby may speak a moment before a healthy old socket.
const GRACE: Millis = 1_000;
/// A socket opened during a tool holds one of the Agent Server's few threads until the tool ends,
/// even once it is closed. So a mute standby is replaced rarely, and ever more rarely.
const RENEW_MUTE_STANDBY: Millis = 120_000;

/// Which checks the protocol allows at present.
#[derive(Clone, Copy, Default)]
pub struct Checks {
    /// The server answers what is sent to it.
    pub after_send: bool,
    /// Another socket can take over at any time without loss.
    pub unprompted: bool,
    pub probe: bool,
    /// No run is under way, so checks can be rarer.
    pub idle: bool,
}

pub enum Standby<J> {
    Dialing { since: Millis },
    Mute { since: Millis, dial_time: Millis },
    Spoke { verdict_at: Millis, frames: Vec<Frame<J>> },
}

enum Stage<J> {
    Quiet { since: Millis },
    Expecting { until: Millis },
    Probed { until: Millis },
    Standby(SocketId, Standby<J>),
}

pub enum Due {
    Probe,
    DialStandby,
    RenewStandby,
    StandbyTimedOut,
    TakeOver,
}

pub struct Watch<J> {
    stage: Stage<J>,
    /// Something that a live link would have answered has gone unanswered.
    pub unanswered: bool,
    /// The protocol wants a new socket, however well this one works.
    pub replacing: bool,
    /// No verdict before this, since a large send may still be on its way.
    reply_due: Millis,
    /// Those that time brought. Page signals replace a standby too, but put no renewal off.
    pub renewals: u32,
    timed_out: bool,
}

impl<J> Watch<J> {
    pub fn new(now: Millis) -> Self {
        let stage = Stage::Quiet { since: now };
        Self {
            stage,
            unanswered: false,
            replacing: false,
            reply_due: 0,
            renewals: 0,
            timed_out: false,
        }
    }

    pub fn standby(&self) -> Option<SocketId> {
        match self.stage {
            Stage::Standby(socket, _) => Some(socket),
            _ => None,
        }
    }

    pub fn expect_reply(&mut self, now: Millis, bytes: u32) {
        let due = now + REPLY_WAIT + crate::upload_time(bytes);
        // A steady trickle of small sends must not put the verdict off for ever.
        if !self.unanswered || bytes > 25_000 {
            self.reply_due = self.reply_due.max(due);
        }
        self.unanswered = true;
        if let Stage::Quiet { .. } = self.stage {
            self.stage = Stage::Expecting { until: due };
        }
    }

    /// Starts a check now, unless one is under way.
    pub fn suspect(&mut self, now: Millis) {
        if let Stage::Quiet { .. } = self.stage {
            self.stage = Stage::Expecting { until: now };
        }
    }

    pub fn probed(&mut self, now: Millis) {
        self.unanswered = true;
        self.stage = Stage::Probed { until: now + PROBE_WAIT };
    }

    pub fn standby_dialed(&mut self, socket: SocketId, now: Millis) {
        self.stage = Stage::Standby(socket, Standby::Dialing { since: now });
    }

    /// Whether the standby was waiting to open.
    pub fn standby_opened(&mut self, now: Millis) -> bool {
        let Stage::Standby(_, standby @ Standby::Dialing { .. }) = &mut self.stage else {
            return false;
        };
        let Standby::Dialing { since } = *standby else { return false };
        *standby = Standby::Mute { since: now, dial_time: now - since };
        true
    }

    pub fn standby_spoke(&mut self, frame: Frame<J>, now: Millis) {
        let Stage::Standby(_, standby) = &mut self.stage else { return };
        match standby {
            Standby::Dialing { .. } => {}
            Standby::Mute { dial_time, .. } => {
                let verdict_at = now + GRACE + (*dial_time).min(GRACE);
                *standby = Standby::Spoke { verdict_at, frames: vec![frame] };
            }
            Standby::Spoke { frames, .. } => frames.push(frame),
        }
    }

    /// Whether a standby that could not open condemns the old socket. One slow handshake does not.
    pub fn standby_timed_out(&mut self) -> bool {
        std::mem::replace(&mut self.timed_out, true) || self.unanswered || self.replacing
    }

    pub fn has_standby_spoken(&self) -> bool {
        matches!(self.stage, Stage::Standby(_, Standby::Spoke { .. }))
    }

    pub fn into_frames(self) -> Vec<Frame<J>> {
        match self.stage {
            Stage::Standby(_, Standby::Spoke { frames, .. }) => frames,
            _ => Vec::new(),
        }
    }

    /// The next step and its time. `patience` doubles the quiet spells that many times.
    pub fn next(&self, checks: Checks, handshake: Millis, patience: u32) -> Option<(Millis, Due)> {
        let check = if checks.probe { Due::Probe } else { Due::DialStandby };
        Some(match &self.stage {
            Stage::Quiet { .. } if !checks.unprompted => return None,
            Stage::Quiet { since } => {
                let quiet = if checks.idle { QUIET_WHEN_IDLE } else { QUIET_DURING_RUN };
                (since + (quiet << patience), check)
            }
            Stage::Expecting { until } => (*until, check),
            Stage::Probed { until } => (*until, Due::DialStandby),
            Stage::Standby(_, Standby::Dialing { since }) => {
                (since + handshake, Due::StandbyTimedOut)
            }
            Stage::Standby(_, Standby::Mute { since, .. }) => {
                (since + (RENEW_MUTE_STANDBY << (2 * self.renewals.min(4))), Due::RenewStandby)
            }
            Stage::Standby(_, Standby::Spoke { verdict_at, .. }) => {
                (self.reply_due.max(*verdict_at), Due::TakeOver)
            }
        })
    }
}
