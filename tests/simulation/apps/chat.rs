//! An application on `AgentClient`, and what it may expect on any protocol.

use super::require;
use crate::{
    agenda::{one_in, up_to},
    common::{
        KEY,
        driver::{Driver, Output},
        json::Json,
        new_agent,
    },
    world::{App, Cue, Server, World},
};
use conversation_event_stream::{
    Millis,
    agent::{
        Agent, Protocol,
        command::{Command, text_content},
        snapshot::Status,
    },
    client::Client,
    protocol::rest::Failure,
    value::Value,
};
use std::collections::HashSet;

/// What depends on the protocol.
pub trait Judge: Default {
    type Server: Server;

    fn protocol() -> Box<dyn Protocol<Json>>;
    fn awaits(server: &Self::Server, request: &str) -> bool;
    fn approve(server: &mut Self::Server, call: String);
    /// How often the server has acted on a message.
    fn arrivals(server: &Self::Server, text: &str) -> usize;
    /// Whether the protocol can tell for certain that a message has arrived.
    fn has_receipts(server: &Self::Server) -> bool;
    fn notices_dead_links(server: &Self::Server) -> bool;
    fn hear_event(&mut self, server: &Self::Server, event: &Json);
    fn hear_snapshot(&mut self, snapshot: &Json);
    fn verdict(app: &ChatApp<Self>, server: &Self::Server, snapshot: &Json) -> Result<(), String>;
}

pub struct Promise {
    /// The text, where it is a message's.
    pub message: Option<String>,
    pub made_at: Millis,
    pub outcome: Option<Result<(), String>>,
}

#[derive(Default)]
pub struct ChatApp<J> {
    /// Begins anew with each `connect()` after a `disconnect()`.
    pub judge: J,
    pub promises: Vec<Promise>,
    /// When `abort()` or `disconnect()` was last called.
    pub gave_up_at: Millis,
    /// Every call that has asked for approval, to be answered again too late.
    calls: Vec<Json>,
}

/// The key of the one `events()` loop, and the ticket of its every `next()`.
const LOOP: Json = Json::Null;

impl<J: Judge> ChatApp<J> {
    pub fn world_on(server: J::Server) -> World<Self> {
        let mut agent = new_agent(J::protocol(), None);
        agent.chat.events.open(&LOOP, Some(LOOP));
        World::new(Self::default(), Driver::new(agent, None), server)
    }

    /// Makes the client anew after a `disconnect()`, as the browser's driver does.
    fn revive(world: &mut World<Self>) {
        if world.driver.client.ending().is_some() {
            world.drain();
        }
        if world.driver.client.ending().is_some() {
            world.driver.client = new_agent(J::protocol(), Some(&mut world.driver.client));
            world.driver.client.chat.events.open(&LOOP, Some(LOOP));
            (world.app.judge, world.has_opened) = (J::default(), false);
            world.requests.clear();
        }
    }

    fn ticket(world: &mut World<Self>, message: Option<String>) -> Json {
        world.app.promises.push(Promise { message, made_at: world.net.now, outcome: None });
        Json::number(world.app.promises.len() as f64 - 1.0)
    }

    fn submit(world: &mut World<Self>, make: impl FnOnce(Json) -> Command<Json>) {
        Self::revive(world);
        let command = make(world.driver.client.next_command_id());
        let ticket =
            Self::ticket(world, command.content().map(|content| content.at(0).detail("text")));
        trace!(world.net.now, "APP promise {ticket}: {}", Json::from_data(&command));
        world.driver.input().submit(command, 50, ticket);
        world.drain();
    }

    fn decide(world: &mut World<Self>, tool_call_id: Json) {
        if one_in(3) {
            Self::submit(world, |id| Command::RejectTool { id, tool_call_id, reason: None });
        } else {
            J::approve(&mut world.server, tool_call_id.to_string());
            Self::submit(world, |id| Command::ApproveTool { id, tool_call_id });
        }
    }

    /// False where nothing waits for an answer.
    fn answer(world: &mut World<Self>) -> bool {
        let snapshot = world.driver.client.chat.snapshot();
        if let Some(call) = snapshot.get("pendingApproval").text("toolCallId") {
            Self::decide(world, call);
        } else if let Some(elicitation_id) =
            snapshot.get("pendingElicitation").text("elicitationId")
        {
            Self::submit(world, |id| Command::SubmitElicitation {
                id,
                elicitation_id,
                value: Json::Null,
            });
        } else {
            return false;
        }
        true
    }

    fn send(world: &mut World<Self>) {
        Self::revive(world);
        let content = text_content(&Json::quote(&format!("message {}", world.app.promises.len())));
        Self::submit(world, |id| Command::UserMessage { id, content });
    }

    fn hear_event(world: &mut World<Self>, event: &Json) {
        trace!(
            world.net.now,
            "APP hears {}",
            Json::object(&[("type", event.get("type")), ("error", event.get("error"))])
        );
        world.app.judge.hear_event(&world.server, event);
        world.driver.client.chat.events.open(&LOOP, Some(LOOP));
        if event.get("type").is("approval-required") {
            world.app.calls.push(event.get("toolCallId"));
            world.script.add(world.net.now + up_to(4_000), Cue::Act);
        }
    }

    fn check_messages(&self, server: &J::Server, rows: &Json) -> Result<(), String> {
        for promise in &self.promises {
            let Some(text) = &promise.message else { continue };
            let arrivals = J::arrivals(server, text);
            assert!(arrivals <= 1, "a message is doubled: {text}");
            let is_delivered = promise.outcome == Some(Ok(())) && J::has_receipts(server);
            assert!(!is_delivered || arrivals == 1, "a message is lost silently: {text}");
            for row in rows.members().filter(|row| row.get("text").str() == text) {
                let delivery = row.get("delivery");
                let is_true = match delivery.str() {
                    "delivered" => arrivals == 1 || !J::has_receipts(server),
                    "failed" => arrivals == 0,
                    delivery => delivery == "unconfirmed",
                };
                require!(is_true, "a message shows as {delivery}: {text}, {arrivals} arrivals");
            }
        }
        Ok(())
    }
}

impl<J: Judge> App for ChatApp<J> {
    type Client = Agent<Json>;
    type Server = J::Server;

    fn act(world: &mut World<Self>) {
        let is_stopped = world.driver.client.link().is_stopped();
        match fastrand::u8(..32) {
            0..24 if is_stopped => Self::tend(world),
            0 => Self::stop(world),
            1..=2 => {
                world.app.gave_up_at = world.net.now;
                Self::submit(world, |id| Command::Abort { id });
            }
            3..=5 => {
                if let Some(call) = fastrand::choice(&world.app.calls).cloned() {
                    Self::decide(world, call);
                }
            }
            6..=24 if Self::answer(world) => {}
            _ => Self::send(world),
        }
    }

    fn tend(world: &mut World<Self>) {
        Self::revive(world);
        if world.driver.client.link().is_stopped() {
            let ticket = Self::ticket(world, None);
            trace!(world.net.now, "APP promise {ticket}: connect");
            world.driver.input().connect(ticket);
            world.drain();
        } else {
            // Where nothing is replayed, a request may show whose end was lost in a gap.
            let snapshot = world.driver.client.chat.snapshot();
            let shown = snapshot.get("pendingApproval").text("toolCallId");
            let shown = shown.unwrap_or(snapshot.get("pendingElicitation").get("elicitationId"));
            if J::awaits(&world.server, shown.str()) {
                Self::answer(world);
            }
        }
    }

    fn stop(world: &mut World<Self>) {
        if world.driver.client.ending().is_none() {
            trace!(world.net.now, "APP disconnects");
            world.app.gave_up_at = world.net.now;
            world.driver.input().disconnect();
            world.drain();
        }
    }

    fn hear(world: &mut World<Self>, output: Output) {
        match output {
            Output::Settle(Json::Number(index), outcome) => {
                let outcome = outcome.map(drop).map_err(|error| error.detail("code"));
                trace!(world.net.now, "APP promise {index} settles: {outcome:?}");
                let earlier = world.app.promises[index as usize].outcome.replace(outcome);
                assert!(earlier.is_none(), "a promise settles twice");
            }
            Output::Settle(_, Ok(event)) => Self::hear_event(world, &event),
            Output::Publish(snapshot) => {
                assert!(!snapshot.get("status").is("error"), "the client gives up: {snapshot}");
                world.app.judge.hear_snapshot(&snapshot);
            }
            _ => panic!("an agent client has no such effect"),
        }
    }

    fn handle_response(agent: &mut Agent<Json>, id: u32, response: Result<Json, Failure>) {
        agent.link().key = Json::quote(KEY);
        agent.handle_response(id, response);
    }

    fn notices_dead_links(world: &World<Self>) -> bool {
        J::notices_dead_links(&world.server)
    }

    fn verdict(world: &mut World<Self>) -> Result<(), String> {
        let World { app, server, driver, .. } = world;
        require!(driver.client.chat.status == Status::Ready, "the client is not ready");
        let open = app.promises.iter().position(|promise| promise.outcome.is_none());
        require!(open.is_none(), "a promise never settles: {open:?}");
        let snapshot = driver.client.chat.snapshot();
        let (rows, mut ids) = (snapshot.get("transcript"), HashSet::new());
        for row in rows.members() {
            assert!(ids.insert(row.detail("id")), "two rows share an id: {row}");
        }
        app.check_messages(server, &rows)?;
        J::verdict(app, server, &snapshot)
    }
}
