//! What an `AgentClient` must make of an envelope server's events, with each set of extensions.

use super::{
    chat::{ChatApp, Judge},
    require,
};
use crate::{
    agent_server::log::SPEECH,
    common::json::Json,
    envelope_server::EnvelopeServer,
    world::{Server, World},
};
use conversation_event_stream::{agent::Protocol, protocol::envelope::Envelope, value::Value};

pub type EnvelopeChat = ChatApp<EnvelopeJudge>;

#[derive(Default)]
pub struct EnvelopeJudge {
    /// The log's length at the first `ready`.
    live_from: Option<usize>,
    last: Option<usize>,
    gap_announced: bool,
}

impl EnvelopeChat {
    pub fn world() -> World<Self> {
        Self::world_on(EnvelopeServer::random())
    }
}

impl Judge for EnvelopeJudge {
    type Server = EnvelopeServer;

    fn protocol() -> Box<dyn Protocol<Json>> {
        Box::new(Envelope::new(Json::object(&[])))
    }

    fn awaits(server: &EnvelopeServer, request: &str) -> bool {
        server.waiting_for.as_deref() == Some(request)
    }

    fn approve(server: &mut EnvelopeServer, call: String) {
        server.approved.insert(call);
    }

    fn arrivals(server: &EnvelopeServer, text: &str) -> usize {
        server.messages.iter().filter(|message| *message == text).count()
    }

    fn has_receipts(server: &EnvelopeServer) -> bool {
        server.ack
    }

    fn notices_dead_links(server: &EnvelopeServer) -> bool {
        server.resume || server.ping
    }

    fn hear_event(&mut self, server: &EnvelopeServer, event: &Json) {
        if event.get("type").is("ready") {
            self.live_from.get_or_insert(server.log.len());
        }
        if event.get("type").is("gap") {
            assert!(!server.resume, "a gap is reported although the server resumes");
            self.gap_announced = true;
        }
        let Some(n) = event.integer("n").map(|n| n as usize) else { return };
        // A request from the history that is still open is yielded too, on its own.
        let is_request = event.get("type").str().ends_with("-required");
        if is_request && self.last.is_none() {
            return;
        }
        assert!(Some(n) > self.last, "an event is doubled: {event}");
        let follows = self
            .last
            .map_or(!server.resume || Some(n) <= self.live_from.map(|from| from + 1), |last| {
                n == last + 1
            });
        assert!(follows || self.gap_announced, "an event is lost silently before {event}");
        (self.last, self.gap_announced) = (Some(n), false);
    }

    fn hear_snapshot(&mut self, snapshot: &Json) {
        let rows = snapshot.get("transcript");
        for row in rows.members().rev().take(8).filter(|row| row.get("kind").is("assistant")) {
            // A client that connects in mid-text cannot know, unless the server resumes.
            let is_whole = SPEECH.contains(row.get("text").str());
            assert!(is_whole || row.get("incomplete").exists(), "a text hides a hole: {row}");
        }
    }

    fn verdict(app: &EnvelopeChat, server: &EnvelopeServer, snapshot: &Json) -> Result<(), String> {
        require!(server.deadline().is_none(), "the server does not come to rest");
        if !server.resume {
            return Ok(());
        }
        // Without `ack`, an answer that is lost may pass for delivered.
        require!(server.waiting_for.is_none() || !server.ack, "a request for input stays open");
        let heard_through = app.judge.last.map(|last| last + 1).or(app.judge.live_from);
        require!(heard_through == Some(server.log.len()), "the last events are lost");
        let rows = snapshot.get("transcript");
        let delivered = rows.members().filter(|row| row.get("delivery").is("delivered"));
        let mut texts: Vec<_> = delivered.map(|row| row.detail("text")).collect();
        // Without `ack`, an event that crosses a message on the wire passes for its receipt.
        texts.retain(|text| server.ack || server.messages.contains(text));
        require!(texts == server.messages, "the messages differ from the server's: {texts:?}");
        for field in ["pendingApproval", "pendingElicitation"] {
            require!(!snapshot.get(field).exists(), "a closed request shows in {field}");
        }
        Ok(())
    }
}
