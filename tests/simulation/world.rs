//! One simulation: a storm of faults and calls, a calm in which all must settle, and a stop.

use crate::{
    agenda::{Agenda, one_in, pick},
    common::{
        driver::{Driver, Output},
        json::Json,
    },
    faults::{self, Fault},
    network::{CallId, LinkId, Network, Packet, ToClient, ToServer},
};
use conversation_event_stream::{
    Millis,
    client::Client,
    connection::{Signal, SocketId},
    protocol::rest::Failure,
};
use std::collections::{BTreeMap, VecDeque};

pub const START: Millis = 100_000;
const SETTLES_WITHIN: Millis = 1_800_000;
/// A settled client does nothing but check its link, every 15 s at most.
const OBSERVED_FOR: Millis = 120_000;
const IDLE_TRAFFIC: usize = 9;
const RUNAWAY_TRAFFIC: usize = 3_000;

pub trait Server {
    fn handle(&mut self, net: &mut Network, packet: ToServer);
    fn deadline(&self) -> Option<Millis>;
    fn wake(&mut self, net: &mut Network);
    fn restart(&mut self, now: Millis, back_at: Millis);
    /// Another client acts on the conversation.
    fn meddle(&mut self, net: &mut Network);
}

/// An application, which also judges what it is given.
pub trait App: Sized {
    type Client: Client<Json>;
    type Server: Server;

    /// Makes a call at random.
    fn act(world: &mut World<Self>);
    /// Starts the client if it is stopped, and answers what waits for an answer.
    fn tend(world: &mut World<Self>);
    fn stop(world: &mut World<Self>);
    fn hear(world: &mut World<Self>, output: Output);
    fn handle_response(_: &mut Self::Client, _id: u32, _: Result<Json, Failure>) {}
    /// Whether the protocol gives the client any means to notice a dead link.
    fn notices_dead_links(_: &World<Self>) -> bool {
        true
    }
    /// What is not yet as it must be in the end.
    fn verdict(world: &mut World<Self>) -> Result<(), String>;
}

pub enum Cue {
    Fault(Fault),
    Act,
    Tend,
    Meddle,
    Online,
    Shown,
}

pub struct World<A: App> {
    pub app: A,
    pub driver: Driver<A::Client>,
    pub server: A::Server,
    pub net: Network,
    pub script: Agenda<Cue>,
    /// The present machine's names for its sockets and requests.
    pub sockets: BTreeMap<LinkId, SocketId>,
    pub requests: BTreeMap<CallId, u32>,
    /// For each cut to come, the frames that get through before it.
    pub cut_after: Vec<u64>,
    pub clock_ahead: Millis,
    pub has_opened: bool,
    pub stormy: bool,
    /// The odds against a call from inside a callback.
    pub reentry: u32,
    asleep_until: Millis,
    /// What has reached the client's machine and waits for the page to run.
    pub unheard: VecDeque<ToClient>,
}

impl<A: App> World<A> {
    pub fn new(app: A, mut driver: Driver<A::Client>, server: A::Server) -> Self {
        driver.now = START;
        Self {
            app,
            driver,
            server,
            net: Network::new(START),
            script: Agenda::default(),
            sockets: BTreeMap::new(),
            requests: BTreeMap::new(),
            cut_after: if one_in(4) { vec![fastrand::u64(..4)] } else { Vec::new() },
            clock_ahead: 0,
            has_opened: false,
            stormy: true,
            reentry: pick(&[15, 60, 300, u32::MAX]),
            asleep_until: 0,
            unheard: VecDeque::new(),
        }
    }

    pub fn run(mut self) {
        self.storm();
        self.calm();
        let traffic = self.net.traffic();
        self.pass(OBSERVED_FOR);
        assert!(self.net.traffic() - traffic <= IDLE_TRAFFIC, "the client does not come to rest");
        assert_eq!(A::verdict(&mut self), Ok(()));
        A::stop(&mut self);
        assert!(self.driver.sockets.is_empty(), "a socket outlives the client");
        assert_eq!(self.driver.client.deadline(), None, "a timer outlives the client");
    }

    fn storm(&mut self) {
        let length = pick(&[3_000, 10_000, 30_000, 90_000]);
        let moment = || START + fastrand::u64(..length);
        let repertoire = faults::repertoire();
        self.script.add(START + fastrand::u64(..length / 4), Cue::Tend);
        for _ in 0..fastrand::u32(1..14) {
            self.script.add(moment(), Cue::Fault(pick(&repertoire)));
        }
        for _ in 0..fastrand::u32(2..24) {
            self.script.add(moment(), Cue::Act);
        }
        for _ in 0..fastrand::u32(..12) {
            self.script.add(moment(), Cue::Meddle);
        }
        self.pass(length);
    }

    fn calm(&mut self) {
        let Network { stalled_until, refusing_until, swallowing_until, now, .. } = self.net;
        trace!(now, "CALM");
        self.stormy = false;
        self.cut_after.clear();
        let over_at =
            stalled_until.max(refusing_until).max(swallowing_until).max(self.asleep_until);
        self.pass(over_at.saturating_sub(now));
        if !A::notices_dead_links(self) {
            self.inflict(Fault::Cut);
        }
        let limit = self.net.now + SETTLES_WITHIN;
        // Twice in a row, since the last word of either side may still be on its way.
        let mut settled = 0;
        while settled < 2 {
            A::tend(self);
            self.pass(15_000);
            match self.check_link().and_then(|()| A::verdict(self)) {
                Ok(()) => settled += 1,
                Err(reason) if self.net.now > limit => panic!("{reason}"),
                Err(_) => settled = 0,
            }
        }
    }

    fn check_link(&mut self) -> Result<(), String> {
        let socket = self.driver.client.link().open_socket();
        let link = self.sockets.iter().find(|(_, id)| Some(**id) == socket);
        let is_alive = link.is_some_and(|(link, _)| self.net.is_alive(*link));
        if is_alive { Ok(()) } else { Err("the client has no live link".into()) }
    }

    pub fn sleep(&mut self, until: Millis) {
        self.asleep_until = self.asleep_until.max(until);
    }

    fn is_awake(&self) -> bool {
        self.net.now >= self.asleep_until
    }

    pub fn signal(&mut self, signal: Signal) {
        if self.is_awake() {
            self.driver.signal(signal);
            self.drain();
        }
    }

    fn pass(&mut self, duration: Millis) {
        let end = self.net.now + duration;
        loop {
            let timer = self.driver.client.deadline().map(|at| at.saturating_sub(self.clock_ahead));
            let due = if self.unheard.is_empty() { timer } else { Some(0) };
            let client = due.map(|at| at.max(self.asleep_until));
            let all = [client, self.net.deadline(), self.server.deadline(), self.script.deadline()];
            let next = all.into_iter().flatten().min().filter(|at| *at <= end);
            self.net.now = self.net.now.max(next.unwrap_or(end));
            self.driver.now = self.net.now + self.clock_ahead;
            if next.is_none() {
                return;
            }
            assert!(self.net.traffic() < RUNAWAY_TRAFFIC, "the client dials or asks without end");
            if client == next {
                self.wake_client(timer.is_some_and(|at| at <= self.net.now));
            } else if let Some(cue) = self.script.pop_due(self.net.now) {
                self.follow(cue);
            } else if let Some(packet) = self.net.poll() {
                match packet {
                    Packet::Up(packet) => self.server.handle(&mut self.net, packet),
                    Packet::Down(packet) | Packet::Local(packet) => self.unheard.push_back(packet),
                }
            } else {
                self.server.wake(&mut self.net);
            }
        }
    }

    fn follow(&mut self, cue: Cue) {
        match cue {
            Cue::Fault(fault) => self.inflict(fault),
            Cue::Act if self.is_awake() && self.stormy => A::act(self),
            Cue::Tend if self.is_awake() => A::tend(self),
            Cue::Act | Cue::Tend => {}
            Cue::Meddle => self.server.meddle(&mut self.net),
            Cue::Online => {
                self.driver.online = true;
                self.signal(Signal::Moved);
            }
            Cue::Shown => self.signal(Signal::Shown),
        }
    }
}
