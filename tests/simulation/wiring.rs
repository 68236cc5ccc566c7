//! Carries packets from the network to the client, and the client's effects back.

use crate::{
    agenda::one_in,
    common::driver::{Output, Query},
    network::{LinkId, ToClient},
    world::{App, World},
};
use conversation_event_stream::{client::Client, connection::SocketId};

impl<A: App> World<A> {
    /// After sleep, an overdue timer and the frames that have piled up come in any order.
    pub fn wake_client(&mut self, timer_due: bool) {
        if timer_due && (self.unheard.is_empty() || one_in(2)) {
            self.driver.ring();
        } else if let Some(packet) = self.unheard.pop_front() {
            self.receive(packet);
        }
        self.drain();
    }

    fn receive(&mut self, packet: ToClient) -> Option<()> {
        let now = self.net.now;
        match packet {
            ToClient::Open(link) => {
                trace!(now, "#{link} opens");
                let socket = *self.sockets.get(&link)?;
                self.has_opened |= self.driver.input().link().wants(socket);
                self.driver.open(socket);
                self.count_towards_cut(link);
            }
            ToClient::Frame(link, text) => {
                let socket = *self.sockets.get(&link)?;
                trace!(now, "#{link} <- {text}");
                self.driver.frame(socket, &text);
                self.count_towards_cut(link);
            }
            ToClient::Refused(link) => self.driver.refuse(*self.sockets.get(&link)?),
            ToClient::Close(link, code, reason) => {
                trace!(now, "#{link} closes with {code} {reason}");
                self.driver.close(*self.sockets.get(&link)?, code, &reason);
            }
            ToClient::Response(call, response) => {
                trace!(
                    now,
                    "request {call} {}",
                    if response.is_ok() { "is answered" } else { "fails" }
                );
                let id = self.requests.remove(&call)?;
                self.net.note_response(call);
                A::handle_response(self.driver.input(), id, response);
            }
        }
        Some(())
    }

    fn count_towards_cut(&mut self, link: LinkId) {
        match self.cut_after.last_mut() {
            Some(0) => {
                trace!(self.net.now, "FAULT cuts #{link}");
                self.cut_after.pop();
                self.net.cut(link);
            }
            Some(frames) => *frames -= 1,
            None => {}
        }
    }

    pub fn link_of(&self, socket: SocketId) -> LinkId {
        *self.sockets.iter().find(|(_, id)| **id == socket).expect("the socket was dialled").0
    }

    fn dial(&mut self, socket: SocketId, query: Query) {
        let link = self.net.dial(query.clone());
        trace!(self.net.now, "#{link} dials {query:?}");
        self.sockets.insert(link, socket);
    }

    /// Performs every effect that is due. The application may call in again, and drain in its turn.
    pub fn drain(&mut self) {
        let now = self.net.now;
        while let Some(output) = self.driver.poll() {
            match output {
                Output::Dial(socket, query) => self.dial(socket, query),
                Output::Send(socket, text) => {
                    trace!(now, "#{} -> {text}", self.link_of(socket));
                    self.net.write(self.link_of(socket), text);
                }
                Output::Close(socket) => {
                    let link = self.link_of(socket);
                    trace!(now, "#{link} is released");
                    self.sockets.remove(&link);
                    self.net.hang_up(link);
                }
                Output::Fetch(id, request) => {
                    let call = self.net.calls.len();
                    trace!(now, "request {call}: {:?} {}", request.route, request.data);
                    self.requests.insert(self.net.fetch(request), id);
                }
                Output::Cancel(id) => {
                    if let Some((&call, _)) = self.requests.iter().find(|(_, own)| **own == id) {
                        trace!(now, "request {call} is withdrawn");
                        self.net.withdraw(call);
                    }
                }
                output => {
                    A::hear(self, output);
                    if self.stormy && one_in(self.reentry) {
                        trace!(now, "from inside a callback:");
                        A::act(self);
                    }
                }
            }
        }
    }
}
