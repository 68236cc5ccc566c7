//! Runs a machine: borrows it, decides, releases it, and only then acts and notifies.

use super::{
    agent,
    clock::Clock,
    http,
    js::Js,
    page::{self, PageListener},
    registry::{self, Source},
    socket::Socket,
    stream,
};
use crate::{
    Millis,
    agent::Agent,
    client::{Client, Effect, Frame},
    connection::{Connection, Settings, SocketId},
    protocol::rest::Route,
    stream::Stream,
    value::Value,
};
use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

/// Callbacks that keep calling back in are interrupted at this depth or number of sockets, for this
/// long.
const MAX_DEPTH: u32 = 24;
const BREATHER: Millis = 250;

pub enum Machine {
    Stream(Box<Stream<Js>>),
    Agent(Box<Agent<Js>>),
}

pub struct Driver {
    pub id: u32,
    /// For an agent client, whether it is on the Agent Server's session socket.
    pub on_session: Option<bool>,
    machine: RefCell<Machine>,
    /// Undefined while dormant, when only a call can wake the driver, so that it can be collected.
    /// It is never replaced during a callback.
    slot: RefCell<Js>,
    dormant: Cell<bool>,
    pub sockets: RefCell<Vec<Socket>>,
    /// The `AbortController` of each request under way.
    pub requests: RefCell<Vec<(u32, Route, Js)>>,
    clock: Clock,
    page: RefCell<Option<PageListener>>,
    depth: Cell<u32>,
    breathing: Cell<bool>,
    pub creating: Cell<bool>,
    /// The slot has let go of this driver, and may have a new one.
    pub retired: Cell<bool>,
}

pub fn new_link(settings: Settings) -> Connection<Js> {
    Connection::new(settings, || getrandom::u32().unwrap_or(0))
}

impl Driver {
    pub fn create(slot: &Js, machine: Machine, on_session: Option<bool>) -> Rc<Self> {
        registry::add(slot, |id| Self {
            id,
            on_session,
            machine: RefCell::new(machine),
            slot: RefCell::new(slot.clone()),
            dormant: Cell::new(false),
            sockets: RefCell::default(),
            requests: RefCell::default(),
            clock: Clock::default(),
            page: RefCell::default(),
            depth: Cell::new(0),
            breathing: Cell::new(false),
            creating: Cell::new(false),
            retired: Cell::new(false),
        })
    }

    pub fn slot(&self) -> Js {
        self.slot.borrow().clone()
    }

    pub fn hold(&self, slot: &Js) {
        if self.dormant.replace(false) {
            self.slot.replace(slot.clone());
        }
    }

    pub fn options(&self) -> Js {
        self.slot.borrow().get("options")
    }

    pub fn machine(&self) -> std::cell::RefMut<'_, Machine> {
        self.machine.borrow_mut()
    }

    pub fn client(&self) -> std::cell::RefMut<'_, dyn Client<Js>> {
        std::cell::RefMut::map(self.machine(), |machine| match machine {
            Machine::Stream(stream) => &mut **stream as &mut dyn Client<Js>,
            Machine::Agent(agent) => &mut **agent,
        })
    }

    pub fn link(&self) -> std::cell::RefMut<'_, Connection<Js>> {
        std::cell::RefMut::map(self.client(), |client| client.link())
    }

    pub fn is_stopped(&self) -> bool {
        self.link().is_stopped()
    }

    pub fn take_request(&self, id: u32) -> Option<Js> {
        let mut requests = self.requests.borrow_mut();
        let index = requests.iter().position(|(request, ..)| *request == id)?;
        Some(requests.remove(index).2)
    }

    pub fn is_nested(&self) -> bool {
        self.depth.get() > 0
    }

    /// Brings the machine's time up to date, before any input.
    pub fn sync_time(&self) {
        let now = self.clock.read();
        self.link().set_time(now);
    }

    /// As `sync_time`, for inputs that may end a connection.
    pub fn sync(&self) {
        let online = page::is_online();
        self.link().online = online;
        self.sync_time();
    }

    pub fn handle_event(self: &Rc<Self>, source: Source, socket: SocketId, event: Js) {
        // A fake socket may answer from inside `send`, ahead of effects that belong before it.
        if self.is_nested() {
            self.drain();
        }
        if source == Source::Message {
            let frame = Frame { data: event.get("data"), event };
            self.sync_time();
            let is_settled = {
                let mut client = self.client();
                client.handle_frame(socket, frame);
                client.is_settled()
            };
            if !is_settled {
                self.drain();
            }
            return;
        }
        self.sync();
        match source {
            Source::Open => {
                let key = self.key_on_open(socket);
                self.link().handle_open(socket, event, key);
            }
            Source::Error => self.link().handle_error(socket, event),
            Source::Close => {
                let code = event.integer("code").unwrap_or(1006) as u16;
                let reason = event.detail("reason");
                let has_new_key = self.new_key(socket).is_some();
                self.link().handle_close(socket, event, code, &reason, has_new_key);
            }
            _ => {
                if let Some(signal) = page::signal(&event) {
                    self.link().handle_signal(signal);
                }
            }
        }
        self.drain();
    }

    fn handle_timer(self: &Rc<Self>) {
        self.clock.ring();
        self.sync();
        self.client().handle_timer();
        self.run(true);
    }

    /// Performs every effect that is due. Callbacks may call in again, and drain in their turn.
    pub fn drain(self: &Rc<Self>) {
        self.run(false);
    }

    fn run(self: &Rc<Self>, in_timer: bool) {
        if self.creating.get() {
            return;
        }
        let depth = self.depth.replace(self.depth.get() + 1);
        self.breathing.set(depth >= MAX_DEPTH || (depth > 0 && self.breathing.get()));
        let mut dials = 0;
        while !self.breathing.get() {
            let effect = self.client().poll();
            let Some(effect) = effect else { break };
            if self.on_session.is_some() {
                agent::retire_if_ended(self);
            }
            dials += u32::from(matches!(effect, Effect::Dial(_)));
            self.perform(effect);
            self.breathing.set(self.breathing.get() || dials >= MAX_DEPTH);
        }
        self.depth.set(depth);
        if depth == 0 {
            self.rest(in_timer);
        }
    }

    fn perform(self: &Rc<Self>, effect: Effect<Js>) {
        match effect {
            Effect::Dial(socket) => self.dial(socket),
            Effect::Send(socket, frame) => self.write(socket, &frame),
            Effect::Command(socket, frame) => agent::write_command(self, socket, &frame),
            Effect::Release(socket, farewell) => self.release(socket, farewell),
            Effect::Notify(callback, value) => stream::notify(&self.slot.borrow(), callback, value),
            Effect::Fetch(id, request) => agent::fetch(self, id, request),
            Effect::Cancel(id) => {
                drop(self.take_request(id).map(|request| request.invoke("abort", &[])))
            }
            Effect::Settle(ticket, outcome) => http::settle(&ticket, outcome),
            Effect::Publish(snapshot) => agent::publish(self, &snapshot),
        }
    }

    /// Leaves exactly the timer and the listeners that the machine needs.
    fn rest(self: &Rc<Self>, in_timer: bool) {
        let (deadline, active, watches_page) = {
            let mut client = self.client();
            let deadline = client.deadline();
            let link = client.link();
            let deadline =
                if self.breathing.get() { Some(link.now() + BREATHER) } else { deadline };
            (deadline, link.is_active(), link.is_active() && link.settings.reconnect)
        };
        let id = self.id;
        self.clock.set(deadline, in_timer, move || {
            if let Some(driver) = registry::find(id) {
                driver.handle_timer();
            }
        });
        if watches_page != self.page.borrow().is_some() {
            self.page.replace(
                watches_page.then(|| PageListener::new(registry::handler(id, Source::Page, 0))),
            );
        }
        if active || deadline.is_some() {
            return;
        }
        if self.on_session.is_none() && self.is_stopped() {
            stream::retire(self);
        }
        if self.retired.get() {
            registry::remove(id);
        } else if !self.dormant.replace(true) {
            registry::free_with(&self.slot.replace(Js::undefined()), id);
        }
    }

    /// Lets the slot go its own way. What is left in the machine is still drained.
    pub fn retire(&self) {
        if !self.retired.replace(true) {
            self.slot().put("id", &Js::undefined());
        }
    }
}
