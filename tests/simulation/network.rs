//! The path between the client and its server: sockets and requests that are slow, cut or swallowed.

use crate::{
    agenda::{Agenda, one_in, pick, up_to},
    common::{KEY, driver::Query, json::Json},
};
use conversation_event_stream::{
    Millis,
    protocol::rest::{Failure, Request},
};

pub type LinkId = usize;
pub type CallId = usize;

/// When a server finds out that a socket's peer has vanished.
const KEEP_ALIVE: Millis = 40_000;

pub enum ToServer {
    Connect(LinkId, Query),
    Frame(LinkId, String),
    HangUp(LinkId),
    Request(CallId),
}

pub enum ToClient {
    Open(LinkId),
    Refused(LinkId),
    Frame(LinkId, String),
    Close(LinkId, u16, String),
    Response(CallId, Result<Json, Failure>),
}

pub enum Packet {
    Up(ToServer),
    Down(ToClient),
    /// What the client's own machine finds out, which no fault can swallow.
    Local(ToClient),
}

/// One direction of a socket, which keeps its order.
#[derive(Default)]
struct Lane {
    free_at: Millis,
    dead: bool,
}

#[derive(Default)]
struct Link {
    up: Lane,
    down: Lane,
    /// One of the ends has let go.
    ended: bool,
}

pub struct Call {
    pub request: Request<Json>,
    /// It was made in the very moment that a read of the log came back.
    pub follows_read: bool,
    expires_at: Millis,
    request_lost: bool,
    response_lost: bool,
    settled: bool,
}

#[derive(Default)]
pub struct Network {
    pub now: Millis,
    pub calls: Vec<Call>,
    pub stalled_until: Millis,
    /// Until then nothing new gets through: it fails at once, or it hangs.
    pub refusing_until: Millis,
    pub swallowing_until: Millis,
    latency: Millis,
    links: Vec<Link>,
    packets: Agenda<Packet>,
    read_at: Option<Millis>,
}

impl Network {
    pub fn new(now: Millis) -> Self {
        Self { now, latency: pick(&[1, 1, 5, 20, 80, 400]), ..Self::default() }
    }

    /// How many sockets and requests there have been.
    pub fn traffic(&self) -> usize {
        self.links.len() + self.calls.len()
    }

    pub fn is_alive(&self, link: LinkId) -> bool {
        !self.links[link].down.dead && !self.links[link].ended
    }

    fn arrival(&self) -> Millis {
        self.now.max(self.stalled_until) + self.latency + fastrand::u64(..=self.latency / 2)
    }

    fn transmit(&mut self, link: LinkId, packet: Packet) {
        let (arrival, link) = (self.arrival(), &mut self.links[link]);
        let lane = if matches!(packet, Packet::Up(_)) { &mut link.up } else { &mut link.down };
        lane.free_at = lane.free_at.max(arrival);
        self.packets.add(lane.free_at, packet);
    }

    pub fn dial(&mut self, query: Query) -> LinkId {
        let link = self.links.len();
        self.links.push(Link::default());
        if self.now < self.refusing_until {
            self.links[link].ended = true;
            self.packets.add(self.now + up_to(50), Packet::Local(ToClient::Refused(link)));
        } else if self.now < self.swallowing_until {
            self.black_hole(link);
        } else {
            self.transmit(link, Packet::Up(ToServer::Connect(link, query)));
        }
        link
    }

    pub fn write(&mut self, link: LinkId, text: String) {
        if !self.links[link].ended {
            self.transmit(link, Packet::Up(ToServer::Frame(link, text)));
        }
    }

    pub fn hang_up(&mut self, link: LinkId) {
        self.links[link].ended = true;
        self.transmit(link, Packet::Up(ToServer::HangUp(link)));
    }

    pub fn fetch(&mut self, request: Request<Json>) -> CallId {
        let (call, expires_at) = (self.calls.len(), self.now + request.timeout);
        self.calls.push(Call {
            request,
            follows_read: self.read_at == Some(self.now),
            expires_at,
            request_lost: self.now < self.refusing_until.max(self.swallowing_until),
            response_lost: false,
            settled: false,
        });
        if self.now < self.refusing_until {
            self.fail(call, self.now + up_to(50), Failure::Unreachable);
        }
        self.fail(call, expires_at, Failure::TimedOut);
        self.packets.add(self.arrival(), Packet::Up(ToServer::Request(call)));
        call
    }

    pub fn withdraw(&mut self, call: CallId) {
        self.calls[call].request_lost |= one_in(2);
        self.calls[call].settled = true;
    }

    fn fail(&mut self, call: CallId, at: Millis, failure: Failure) {
        self.packets.add(at, Packet::Local(ToClient::Response(call, Err(failure))));
    }

    /// The client is being handed a response.
    pub fn note_response(&mut self, call: CallId) {
        self.read_at = self.calls[call].request.route.is_read().then_some(self.now);
    }

    pub fn send(&mut self, link: LinkId, text: String) {
        self.transmit(link, Packet::Down(ToClient::Frame(link, text)));
    }

    pub fn close(&mut self, link: LinkId, code: u16, reason: &str) {
        self.transmit(link, Packet::Down(ToClient::Close(link, code, reason.into())));
    }

    pub fn respond(&mut self, call: CallId, response: Result<Json, Failure>) {
        self.packets.add(self.arrival(), Packet::Down(ToClient::Response(call, response)));
    }

    /// The sockets that neither end has let go of.
    pub fn open_links(&self) -> Vec<LinkId> {
        (0..self.links.len()).filter(|link| !self.links[*link].ended).collect()
    }

    /// Holds up what the server says on one socket.
    pub fn clog(&mut self, link: LinkId, until: Millis) {
        self.links[link].down.free_at = self.links[link].down.free_at.max(until);
    }

    /// What the client has sent may still arrive. What the server has sent does not.
    pub fn cut(&mut self, link: LinkId) {
        let Link { up, down, .. } = &mut self.links[link];
        (up.dead, down.dead) = (up.dead || one_in(2), true);
        self.hang_up(link);
        let close = ToClient::Close(link, 1006, String::new());
        self.packets.add(self.now + up_to(self.latency), Packet::Local(close));
    }

    pub fn black_hole(&mut self, link: LinkId) {
        let Link { up, down, .. } = &mut self.links[link];
        (up.dead, down.dead) = (up.dead || !one_in(4), true);
        self.packets.add(self.now + KEEP_ALIVE, Packet::Up(ToServer::HangUp(link)));
    }

    /// Breaks the requests under way, before or after they reach the server.
    pub fn break_calls(&mut self, silently: bool) {
        for id in 0..self.calls.len() {
            let call = &mut self.calls[id];
            if call.settled {
                continue;
            }
            (call.request_lost, call.response_lost) = (call.request_lost || one_in(2), true);
            if !silently {
                // A proxy's error page may quote the request's headers.
                let page = Failure::Status(502, format!("Bad gateway: {KEY}"));
                let failure = if one_in(3) { page } else { Failure::Unreachable };
                self.fail(id, self.now + up_to(self.latency), failure);
            }
        }
    }

    /// The server's process has ended, and with it all that was on its way there.
    pub fn drop_uplink(&mut self) {
        self.packets.retain(|packet| !matches!(packet, Packet::Up(_)));
    }

    pub fn deadline(&self) -> Option<Millis> {
        self.packets.deadline()
    }

    /// The next packet that is due and survives.
    pub fn poll(&mut self) -> Option<Packet> {
        loop {
            let packet = self.packets.pop_due(self.now)?;
            if self.survives(&packet) {
                return Some(packet);
            }
        }
    }

    fn survives(&mut self, packet: &Packet) -> bool {
        match packet {
            Packet::Up(ToServer::Connect(link, _)) => {
                self.transmit(*link, Packet::Down(ToClient::Open(*link)));
                !self.links[*link].up.dead
            }
            Packet::Up(ToServer::Frame(link, _)) => !self.links[*link].up.dead,
            // No client can be safe from a request that arrives after it has been given up.
            Packet::Up(ToServer::Request(call)) => {
                !self.calls[*call].request_lost && self.now < self.calls[*call].expires_at
            }
            Packet::Down(ToClient::Response(call, _)) if self.calls[*call].response_lost => false,
            Packet::Down(ToClient::Response(call, _))
            | Packet::Local(ToClient::Response(call, _)) => {
                !std::mem::replace(&mut self.calls[*call].settled, true)
            }
            Packet::Down(
                ToClient::Open(link) | ToClient::Frame(link, _) | ToClient::Close(link, ..),
            ) => !self.links[*link].down.dead,
            _ => true,
        }
    }
}
