//! An application on `ConversationEventStream` with `resume`: each stored event must come once.

use super::require;
use crate::{
    agenda::one_in,
    agent_server::{AgentServer, log::Event},
    common::{
        driver::{Driver, Output, Query},
        json::Json,
        new_stream, reconnecting,
    },
    network::LinkId,
    world::{App, World},
};
use conversation_event_stream::{
    Millis,
    client::Client,
    endpoint::SocketKind,
    stream::{Callback, Stream},
    value::Value,
};
use std::collections::HashSet;

#[derive(Default)]
pub struct StreamApp {
    /// Since the last `start()`: the ids that have come, and the first socket with its `onOpen`.
    delivered: HashSet<String>,
    first_open: Option<(LinkId, Millis)>,
    has_heard: bool,
    /// The first socket was cut before it said anything, so the cursor is only a time.
    began_unheard: bool,
    stopped: bool,
    sends: u32,
    /// Since the last `stop()` or `reconnect()`: the texts sent, and how many were called in doubt.
    sent: Vec<String>,
    unconfirmed: usize,
    last_error: Option<Json>,
}

impl StreamApp {
    pub fn world(kind: SocketKind) -> World<Self> {
        let mut driver = Driver::new(new_stream(reconnecting()), Some(kind));
        if one_in(3) {
            driver.query =
                if kind == SocketKind::Events { Query::All } else { Query::AfterSeq(-1) };
            driver.resume = Some(true);
        }
        World::new(Self { stopped: true, ..Self::default() }, driver, AgentServer::new(kind))
    }

    fn send(world: &mut World<Self>) {
        let Some(socket) = world.driver.client.link().open_socket() else { return };
        world.app.sends += 1;
        let text = format!("message {}", world.app.sends);
        let frame = format!(r#"{{"role":"user","content":[{{"type":"text","text":"{text}"}}]}}"#);
        trace!(world.net.now, "APP sends {text}");
        world.app.sent.push(text);
        world.driver.input().handle_sent(&Json::quote(&frame), frame.len() as u32);
        world.net.write(world.link_of(socket), frame);
    }

    fn receive(&mut self, frame: &Json) {
        assert!(!self.stopped, "a frame comes after stop()");
        self.has_heard = true;
        assert!(!frame.get("code").is("JSONDecodeError"), "the answer to a probe shows");
        let event = frame.get("event").present().unwrap_or(frame.clone());
        if event.get("timestamp").exists() && !event.get("key").is("full_state") {
            let id = event.detail("id");
            assert!(self.delivered.insert(id.clone()), "an event is doubled: {id}");
        }
    }

    /// From when on the stream owes every event.
    fn listening_since(world: &World<Self>) -> Millis {
        match world.app.first_open {
            Some((link, opened_at)) if world.driver.query == Query::Live => {
                *world.server.subscribed_at.get(&link).unwrap_or(&opened_at)
            }
            _ => 0,
        }
    }
}

impl App for StreamApp {
    type Client = Stream<Json>;
    type Server = AgentServer;

    fn act(world: &mut World<Self>) {
        match fastrand::u8(..20) {
            _ if world.app.stopped => return Self::tend(world),
            0 => return Self::stop(world),
            1..=3 => {
                trace!(world.net.now, "APP reconnects");
                world.app.sent.clear();
                world.driver.input().reconnect();
            }
            4 => world.driver.input().start(),
            _ => Self::send(world),
        }
        world.drain();
    }

    fn tend(world: &mut World<Self>) {
        if world.app.stopped {
            trace!(world.net.now, "APP starts");
            world.app = Self { sends: world.app.sends, ..Self::default() };
            world.driver.input().start();
            world.drain();
        }
    }

    fn stop(world: &mut World<Self>) {
        trace!(world.net.now, "APP stops");
        world.app.stopped = true;
        world.driver.input().stop();
        world.drain();
    }

    fn hear(world: &mut World<Self>, output: Output) {
        let Output::Notify(callback, value) = output else { panic!("a stream only calls back") };
        let app = &mut world.app;
        match callback {
            Callback::Event => app.receive(&value),
            Callback::Open => {
                assert!(!app.stopped, "onOpen comes after stop()");
                let socket = world.driver.client.link().open_socket().expect("onOpen has a socket");
                let link = world.link_of(socket);
                world.app.began_unheard |= world.app.first_open.is_some() && !world.app.has_heard;
                world.app.first_open.get_or_insert((link, world.net.now));
            }
            Callback::StateChange => {
                trace!(world.net.now, "APP sees {value}");
                let error = value.get("error");
                if !app.last_error.replace(error.clone()).is_some_and(|last| last.same(&error)) {
                    app.unconfirmed += error.integer("count").unwrap_or(0) as usize;
                }
            }
            _ => {}
        }
    }

    fn verdict(world: &mut World<Self>) -> Result<(), String> {
        let since = Self::listening_since(world);
        let World { app, server, driver, .. } = world;
        require!(server.conversation.is_quiet(), "the server does not come to rest");
        require!(driver.client.state().is_connected, "the stream is not connected");
        // Nothing names a state update as its parent, so `since` alone can find it.
        let is_beyond_reach = |event: &Event| {
            let by_time = driver.kind == Some(SocketKind::Events);
            event.unreadable
                || (by_time && event.backdated && (event.kind.is_state() || app.began_unheard))
        };
        for event in server.log().events.iter().filter(|event| event.made_at > since) {
            let id = &event.id;
            require!(
                app.delivered.contains(id) || is_beyond_reach(event),
                "an event is lost: {id}"
            );
        }
        // A raw send has no tag, so the echo of anybody else's message passes for its own.
        if !server.has_other_writer
            && driver.query == Query::Live
            && app.sent.len() == app.sends as usize
        {
            let lost =
                app.sent.iter().filter(|text| server.log().places_of(text).is_empty()).count();
            require!(lost <= app.unconfirmed, "a send is lost silently");
        }
        Ok(())
    }
}
