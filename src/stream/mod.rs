//! `ConversationEventStream`: raw frames and lifecycle callbacks on the connection machine.

mod receipts;
mod resume;
mod state;

pub use state::{Callback, State};

use crate::{
    Millis,
    client::{Address, Client, Effect, Frame, OwnReplay, Replay},
    connection::{Checks, Connection, LinkEvent, Loss, SocketId},
    earliest,
    error::{Code, Error},
    limits,
    protocol::{self, Novelty},
    value::Value,
};
use receipts::Receipts;
use resume::Resume;
use std::{collections::VecDeque, mem};

pub struct Stream<J> {
    link: Connection<J>,
    state: State<J>,
    effects: VecDeque<Effect<J>>,
    /// The address that `resume` belongs to.
    base: String,
    on_agent_server: bool,
    resume: Option<Resume<J>>,
    receipts: Receipts<J>,
    /// This socket took over unnoticed, so its greeting stays unnoticed too.
    hide_greeting: bool,
}

impl<J: Value> Stream<J> {
    /// `state` is the one that an earlier run of this stream ended with.
    pub fn new(link: Connection<J>, state: State<J>) -> Self {
        Self {
            link,
            state,
            effects: VecDeque::new(),
            base: String::new(),
            on_agent_server: false,
            resume: None,
            receipts: Receipts::default(),
            hide_greeting: false,
        }
    }

    pub fn state(&self) -> &State<J> {
        &self.state
    }

    pub fn start(&mut self) {
        if self.link.is_stopped() {
            self.link.start();
            self.state.attempt_count = 0;
            self.announce();
        }
    }

    pub fn stop(&mut self) {
        self.link.stop();
        self.resume = None;
        self.receipts = Receipts::default();
        self.withdraw(|callback| !matches!(callback, Callback::Error | Callback::Close));
        self.state.is_connected = false;
        self.state.is_reconnecting = false;
        self.announce();
    }

    pub fn reconnect(&mut self) {
        // Called from the callback that announces a new socket: that socket will do.
        if self.link.is_starting() {
            return;
        }
        self.link.start();
        self.receipts = Receipts::default();
        self.withdraw(|callback| matches!(callback, Callback::StateChange | Callback::Open));
        self.state =
            State { is_connected: false, is_reconnecting: true, attempt_count: 0, error: None };
        self.announce();
    }

    /// Drops the callbacks that a call from inside an earlier one has made untrue.
    fn withdraw(&mut self, untrue: fn(Callback) -> bool) {
        for effect in mem::take(&mut self.effects) {
            if !matches!(effect, Effect::Notify(name, _) if untrue(name)) {
                self.effects.push_back(effect);
            }
        }
    }

    /// Refuses a frame that the Agent Server would answer by closing the socket.
    pub fn check_size(&self, bytes: u32) -> Result<(), Error> {
        if self.on_agent_server && bytes > limits::OUTGOING_FRAME {
            return Err(Error::new(Code::TooLarge, "The frame is over 16 MiB. Send less at once"));
        }
        Ok(())
    }

    pub fn handle_sent(&mut self, data: &J, bytes: u32) {
        // A repeated auth frame is the one thing that the server ignores.
        let is_auth = || data.parse().is_some_and(|frame| frame.field_is("type", "auth"));
        if self.on_agent_server && !(bytes < 1024 && data.contains("session_api_key") && is_auth())
        {
            self.receipts.expect(data);
            self.link.checks.probe = false;
            self.link.expect_reply(bytes);
        }
    }

    fn notify(&mut self, callback: Callback, value: Option<J>) {
        self.effects.push_back(Effect::Notify(callback, value));
    }

    fn announce(&mut self) {
        self.notify(Callback::StateChange, Some(J::from_data(&self.state)));
    }

    fn update_checks(&mut self) {
        let resume = self.resume.as_ref();
        self.link.checks = Checks {
            after_send: self.on_agent_server,
            unprompted: self.on_agent_server && resume.is_some() && self.link.settings.reconnect,
            probe: resume.is_some_and(Resume::can_probe) && self.receipts.missing() == 0,
            idle: resume.is_some_and(|resume| resume.idle),
        };
        if resume.is_some_and(Resume::wants_socket) {
            self.link.replace();
        }
    }

    fn begin(&mut self) {
        if let Some(resume) = &mut self.resume {
            resume.begin(self.link.now());
        }
        self.update_checks();
    }

    fn opened(&mut self, event: Option<J>) {
        self.hide_greeting = false;
        self.state =
            State { is_connected: true, is_reconnecting: false, attempt_count: 0, error: None };
        self.announce();
        self.notify(Callback::Open, event);
    }

    fn lost(&mut self, Loss { mut error, event, was_open }: Loss<J>) {
        let unconfirmed = mem::take(&mut self.receipts).missing();
        let orderly = error.is_none() && event.is_some();
        // A final error matters more, and implies that nothing was accepted.
        if unconfirmed > 0 && !orderly && error.as_ref().is_none_or(|error| error.code.retryable())
        {
            let cause = error.as_ref().map_or("", |error| &error.detail);
            error = Some(Error::unconfirmed().about(cause).with("count", unconfirmed));
        }
        if event.as_ref().is_some_and(|event| event.field_is("reason", "frame_too_large"))
            && self.resume.as_mut().is_some_and(Resume::skip_oversized)
        {
            let message =
                "An event over 4 MiB cannot pass the session socket. Read it with searchEvents";
            error = Some(Error::new(Code::TooLarge, message));
            self.link.progress();
        }
        self.state.is_connected = false;
        if let Some(error) = &error {
            self.state.error = Some(self.link.raise(error));
        }
        self.announce();
        if error.is_some() {
            self.notify(Callback::Error, event.clone());
        }
        if was_open {
            self.notify(Callback::Close, event);
        }
    }

    fn replaced(&mut self, frames: Vec<Frame<J>>, dead: bool) {
        self.begin();
        // They are read first, since they may hold the echoes of the last sends.
        let mut read = Vec::new();
        for frame in frames {
            read.push(self.read(frame));
        }
        if dead || self.receipts.missing() > 0 {
            self.lost(Loss { error: Some(Error::dead_link()), event: None, was_open: true });
            self.state.is_reconnecting = true;
            self.state.attempt_count = 1;
            self.announce();
            self.opened(None);
        } else {
            self.hide_greeting = true;
        }
        for (frame, parsed, novelty) in read {
            self.deliver(frame, parsed, novelty);
        }
    }

    fn read(&mut self, frame: Frame<J>) -> (Frame<J>, Option<J>, Novelty) {
        let mut parsed = None;
        let mut novelty = Novelty::Transient;
        if let Some(resume) = &mut self.resume {
            parsed = frame.data.parse_within(limits::INCOMING_FRAME);
            if let Some(parsed) = &parsed {
                novelty = resume.accept(parsed, self.link.now());
            }
            if novelty == Novelty::New {
                self.link.progress();
            }
            if resume.is_overrun() {
                self.resume = None;
                let message = "Too many events overtook a replay to tell repeats. Load anew";
                self.link.fail(Error::new(Code::QueueFull, message));
            }
        }
        if novelty != Novelty::Old {
            self.receipts.read(&frame.data);
        }
        self.update_checks();
        (frame, parsed, novelty)
    }

    fn deliver(&mut self, frame: Frame<J>, parsed: Option<J>, novelty: Novelty) {
        if novelty == Novelty::Old || (novelty == Novelty::Greeting && self.hide_greeting) {
            return;
        }
        self.notify(Callback::Message, Some(frame.event));
        if parsed.is_some() {
            self.notify(Callback::Event, parsed);
        } else {
            self.notify(Callback::UnparsedEvent, Some(frame.data));
        }
    }

    fn translate(&mut self, event: LinkEvent<J>) -> Option<Effect<J>> {
        match event {
            LinkEvent::Dial(socket) => return Some(Effect::Dial(socket)),
            LinkEvent::Release(socket, farewell) => return Some(Effect::Release(socket, farewell)),
            LinkEvent::Greet(socket) => {
                return Some(Effect::Send(socket, protocol::auth_frame(&self.link.key)?));
            }
            LinkEvent::Probe(socket) => {
                return Some(Effect::Send(socket, self.resume.as_mut()?.probe()));
            }
            LinkEvent::Opened(event) => {
                self.begin();
                self.opened(Some(event));
            }
            LinkEvent::Faltered(event) => {
                self.state.is_connected = false;
                self.announce();
                self.notify(Callback::Error, Some(event));
            }
            LinkEvent::Lost(loss) => self.lost(loss),
            LinkEvent::Replaced { frames, dead } => self.replaced(frames, dead),
            LinkEvent::Retrying { attempt, .. } => {
                self.state.is_reconnecting = true;
                self.state.attempt_count = attempt;
                self.announce();
            }
            LinkEvent::GaveUp { exhausted } => {
                if let (Some(error), Some(_)) = (exhausted, &self.state.error) {
                    self.state.error = Some(self.link.raise(&error));
                }
                self.state.is_reconnecting = false;
                self.announce();
            }
        }
        None
    }
}

impl<J: Value> Client<J> for Stream<J> {
    fn link(&mut self) -> &mut Connection<J> {
        &mut self.link
    }

    fn plan_dial(&mut self, address: Address) -> Result<Option<Replay<J>>, Error> {
        let by_default = address.kind.is_some() && address.replay == OwnReplay::None;
        let resumes = address.resume.unwrap_or(by_default);
        if address.base != self.base || resumes != self.resume.is_some() {
            // New options must not move an open stream elsewhere unnoticed.
            if self.link.open_socket().is_some() {
                return Err(Error::dead_link());
            }
            self.resume = resumes.then(|| Resume::new(address.kind));
        }
        let replay = self.resume.as_mut().and_then(|resume| resume.plan(&address));
        self.on_agent_server = address.kind.is_some();
        self.base = address.base;
        Ok(replay)
    }

    fn handle_frame(&mut self, socket: SocketId, frame: Frame<J>) {
        if let Some(frame) = self.link.handle_frame(socket, frame) {
            let (frame, parsed, novelty) = self.read(frame);
            self.deliver(frame, parsed, novelty);
        }
    }

    fn handle_timer(&mut self) {
        self.link.handle_timer();
        if let (Some(resume), Some(_)) = (&mut self.resume, self.link.open_socket()) {
            resume.handle_timer(self.link.now());
            self.update_checks();
        }
    }

    fn poll(&mut self) -> Option<Effect<J>> {
        loop {
            if let Some(effect) = self.effects.pop_front() {
                return Some(effect);
            }
            let event = self.link.poll()?;
            if let Some(effect) = self.translate(event) {
                return Some(effect);
            }
        }
    }

    fn deadline(&self) -> Option<Millis> {
        let resume = self.resume.as_ref().filter(|_| self.link.open_socket().is_some());
        earliest(self.link.deadline(), resume.and_then(Resume::deadline))
    }
}
