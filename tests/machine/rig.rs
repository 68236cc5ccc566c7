//! A client on a clock that jumps from one deadline to the next, with a record of what it does.

use crate::common::{
    driver::{Driver, Output},
    json::Json,
    new_agent, new_stream,
};
use conversation_event_stream::{
    Millis,
    agent::{Agent, Protocol},
    client::Client,
    connection::{Settings, SocketId},
    endpoint::SocketKind,
    stream::{Callback, Stream},
    value::Value,
};

pub struct Rig<C> {
    pub driver: Driver<C>,
    pub dials: Vec<(Millis, SocketId)>,
    pub sent: Vec<(SocketId, String)>,
    /// The code in each state or snapshot that shows an error.
    pub errors: Vec<String>,
    pub callbacks: Vec<Callback>,
}

impl Rig<Stream<Json>> {
    pub fn stream(settings: Settings, kind: Option<SocketKind>) -> Self {
        let mut rig = Self::new(Driver::new(new_stream(settings), kind));
        rig.with(|driver| driver.input().start());
        rig
    }
}

impl Rig<Agent<Json>> {
    pub fn agent(protocol: impl Protocol<Json> + 'static) -> Self {
        let mut rig = Self::new(Driver::new(new_agent(Box::new(protocol), None), None));
        rig.with(|driver| driver.input().connect(Json::Null));
        rig
    }
}

impl<C: Client<Json>> Rig<C> {
    fn new(driver: Driver<C>) -> Self {
        fastrand::seed(1);
        Self { driver, dials: vec![], sent: vec![], errors: vec![], callbacks: vec![] }
    }

    /// Gives the machine an input, and records what follows.
    pub fn with(&mut self, input: impl FnOnce(&mut Driver<C>)) {
        input(&mut self.driver);
        while let Some(output) = self.driver.poll() {
            match output {
                Output::Dial(socket, _) => self.dials.push((self.driver.now, socket)),
                Output::Send(socket, text) => self.sent.push((socket, text)),
                Output::Notify(Callback::StateChange, state) | Output::Publish(state) => {
                    self.errors.extend(state.get("error").get("code").as_string());
                }
                Output::Notify(callback, _) => self.callbacks.push(callback),
                _ => {}
            }
        }
    }

    pub fn newest(&self) -> SocketId {
        self.dials.last().unwrap().1
    }

    pub fn in_charge(&mut self) -> Option<SocketId> {
        self.driver.client.link().open_socket()
    }

    /// Opens the newest socket, and lets it say these.
    pub fn accept(&mut self, frames: &[&str]) -> SocketId {
        let socket = self.newest();
        self.with(|driver| driver.open(socket));
        for frame in frames {
            self.with(|driver| driver.frame(socket, frame));
        }
        socket
    }

    pub fn refuse(&mut self) {
        let socket = self.newest();
        self.with(|driver| driver.refuse(socket));
    }

    pub fn close(&mut self, code: u16) {
        let socket = self.newest();
        self.with(|driver| driver.close(socket, code, ""));
    }

    /// How long it took for a condition to hold; nothing where it did not within `limit`.
    pub fn until(
        &mut self,
        limit: Millis,
        mut done: impl FnMut(&mut Self) -> bool,
    ) -> Option<Millis> {
        let start = self.driver.now;
        while !done(self) {
            let Some(at) = self.driver.client.deadline().filter(|at| *at <= start + limit) else {
                self.driver.now = start + limit;
                return None;
            };
            self.driver.now = self.driver.now.max(at);
            self.with(Driver::ring);
        }
        Some(self.driver.now - start)
    }

    pub fn pass(&mut self, duration: Millis) {
        self.until(duration, |_| false);
    }

    /// The wait for the next socket, if one is dialled within an hour.
    pub fn next_dial(&mut self) -> Option<Millis> {
        let dials = self.dials.len();
        self.until(3_600_000, |rig| rig.dials.len() > dials)
    }

    /// Time that passes with no timer firing, as in sleep or a hidden tab.
    pub fn doze(&mut self, duration: Millis) {
        self.driver.now += duration;
        self.with(Driver::ring);
    }
}
