//! What goes wrong.

use crate::{
    agenda::{one_in, pick, up_to},
    common::KEY,
    world::{App, Cue, Server, World},
};
use conversation_event_stream::connection::Signal;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Cut,
    /// A cut after a few more frames, to land inside a greeting or a replay.
    CutSoon,
    BlackHole,
    /// A black hole that swallows new sockets too.
    Outage,
    Stall,
    /// One socket falls behind the others and behind REST.
    Clog,
    Offline,
    Restart,
    Sleep,
    ClockJump,
    PageCached,
}

/// Each seed draws on its own few faults, so that rare combinations come up often enough.
pub fn repertoire() -> Vec<Fault> {
    use Fault::*;
    let all = [
        Cut, CutSoon, BlackHole, Outage, Stall, Clog, Offline, Restart, Sleep, ClockJump,
        PageCached,
    ];
    (0..fastrand::usize(1..=8)).map(|_| pick(&all)).collect()
}

impl<A: App> World<A> {
    fn sever(&mut self, silently: bool) {
        for link in self.net.open_links() {
            if silently { self.net.black_hole(link) } else { self.net.cut(link) }
        }
        self.net.break_calls(silently);
    }

    pub fn inflict(&mut self, fault: Fault) {
        let now = self.net.now;
        let until = now + if one_in(8) { up_to(200_000) } else { fastrand::u64(..4_000) };
        trace!(now, "FAULT {fault:?} (if it lasts, until {:.3})", until as f64 / 1000.0);
        match fault {
            Fault::Cut => self.sever(false),
            Fault::CutSoon => {
                self.cut_after = (0..fastrand::usize(1..4)).map(|_| up_to(40)).collect();
                self.sever(false);
            }
            Fault::BlackHole => self.sever(true),
            Fault::Outage => {
                self.sever(true);
                self.net.swallowing_until = until;
            }
            Fault::Stall => self.net.stalled_until = self.net.stalled_until.max(until),
            Fault::Clog => {
                if let Some(link) = fastrand::choice(self.net.open_links()) {
                    self.net.clog(link, until);
                }
            }
            Fault::Offline => {
                self.sever(one_in(2));
                self.driver.online = false;
                self.net.refusing_until = self.net.refusing_until.max(until);
                self.script.add(self.net.refusing_until, Cue::Online);
            }
            Fault::Restart => {
                if one_in(2) {
                    for link in self.net.open_links() {
                        // A gateway may quote what it was sent.
                        let quotes = self.has_opened && one_in(2);
                        self.net.close(link, 1012, if quotes { KEY } else { "" });
                    }
                    self.net.break_calls(false);
                } else {
                    self.sever(false);
                }
                self.net.drop_uplink();
                self.net.refusing_until = self.net.refusing_until.max(until);
                self.server.restart(now, self.net.refusing_until);
            }
            Fault::Sleep => {
                if one_in(2) {
                    self.sever(true);
                }
                self.sleep(until);
            }
            // The browser's driver hides steps back from the machine.
            Fault::ClockJump => self.clock_ahead += up_to(3_600_000),
            Fault::PageCached => {
                self.signal(Signal::Leaving);
                self.sleep(until);
                self.script.add(until, Cue::Shown);
            }
        }
    }
}
