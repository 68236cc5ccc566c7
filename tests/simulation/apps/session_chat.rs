//! What an `AgentClient` must show of an Agent Server's log.

use super::{
    chat::{ChatApp, Judge},
    require,
};
use crate::{
    agenda::one_in,
    agent_server::{
        AgentServer,
        log::{Event, Kind, SPEECH},
    },
    common::json::Json,
    world::World,
};
use conversation_event_stream::{
    agent::Protocol, endpoint::SocketKind, protocol::session::Session, value::Value,
};
use std::collections::HashSet;

pub type SessionChat = ChatApp<SessionJudge>;

#[derive(Default)]
pub struct SessionJudge {
    /// What `events()` has yielded, by type and id.
    heard: HashSet<(String, String)>,
    /// The log's length at the first `ready`.
    live_from: Option<usize>,
    in_run: bool,
    /// A `gap` has said that REST could not bring an oversized event.
    too_large: bool,
}

impl SessionChat {
    pub fn world(rest_blocked: bool) -> World<Self> {
        let mut server = AgentServer::new(SocketKind::Session);
        server.rest_blocked = rest_blocked;
        // Without REST there is no fresh read that another writer would have to beat.
        server.has_other_writer &= !rest_blocked;
        server.conversation.confirms = !one_in(if rest_blocked { 2 } else { 6 });
        server.conversation.log.oversized = one_in(5).then_some(3);
        Self::world_on(server)
    }
}

/// The rows must be the log's messages and calls, once each and in its order.
fn check_rows(judge: &SessionJudge, server: &AgentServer, rows: &Json) -> Result<(), String> {
    let is_beyond_reach = |event: &Event| event.unreadable || (event.oversized && judge.too_large);
    let log = server.log();
    let is_said = |row: &Json| matches!(row.get("kind").str(), "user" | "assistant" | "tool");
    // What the server cannot read back comes live or never, so nothing fixes its place.
    let is_stored = |row: &Json| {
        let raw = row.get("raw");
        let id = raw.detail("id");
        raw.exists() && !log.events.iter().any(|event| event.id == id && event.unreadable)
    };
    let mut rows = rows.members().filter(|row| is_said(row) && is_stored(row)).peekable();
    for event in &log.events {
        let Event { id, kind: kind @ (Kind::User { .. } | Kind::Reply(_) | Kind::Call(_)), .. } =
            event
        else {
            continue;
        };
        let row = rows.next_if(|row| row.get("raw").get("id").str() == id);
        require!(row.is_some() || is_beyond_reach(event), "a row is lost or misplaced: {id}");
        let (Some(row), Kind::Call(call)) = (row, kind) else { continue };
        let result = log.events.iter().find(|event| event.kind.result_of() == Some(call));
        if let Some(result) = result.filter(|result| !is_beyond_reach(result)) {
            let state = if matches!(result.kind, Kind::Rejection(_)) { "rejected" } else { "done" };
            require!(row.get("state").is(state), "a call is not {state}: {row}");
        }
    }
    rows.next().map_or(Ok(()), |row| Err(format!("a row is doubled: {row}")))
}

/// A message that was reported as delivered gets its run, unless somebody stops it.
fn check_answered(app: &SessionChat, server: &AgentServer) -> Result<(), String> {
    let log = server.log();
    let mut last_place = 0;
    for promise in app.promises.iter().filter(|promise| promise.outcome == Some(Ok(()))) {
        let Some(text) = &promise.message else { continue };
        let place = log.places_of(text)[0];
        assert!(place >= last_place, "a message overtakes another: {text}");
        last_place = place;
        let is_work =
            |event: &Event| matches!(event.kind, Kind::State("stats") | Kind::Status("error"));
        // A socket message starts no run while a failed or paused one winds down, and only REST can.
        let mut statuses =
            log.events[..place].iter().rev().filter(|event| matches!(event.kind, Kind::Status(_)));
        let is_ignored = server.rest_blocked
            && statuses
                .next()
                .is_some_and(|event| matches!(event.kind, Kind::Status("error" | "paused")));
        let was_stopped = is_ignored || promise.made_at <= app.gave_up_at.max(server.restarted_at);
        require!(
            was_stopped || log.events[place..].iter().any(is_work),
            "no run answers a message: {text}"
        );
    }
    Ok(())
}

impl Judge for SessionJudge {
    type Server = AgentServer;

    fn protocol() -> Box<dyn Protocol<Json>> {
        Box::new(Session::default())
    }

    fn awaits(server: &AgentServer, _: &str) -> bool {
        !server.log().pending().is_empty()
    }

    fn approve(server: &mut AgentServer, call: String) {
        server.conversation.approved.insert(call);
    }

    fn arrivals(server: &AgentServer, text: &str) -> usize {
        // A copy that the server cannot read is rightly sent again.
        let (log, places) = (server.log(), server.log().places_of(text));
        places.iter().filter(|seq| !log.events[**seq].unreadable).count().max(places.len().min(1))
    }

    fn has_receipts(_: &AgentServer) -> bool {
        true
    }

    fn notices_dead_links(_: &AgentServer) -> bool {
        true
    }

    fn hear_event(&mut self, server: &AgentServer, event: &Json) {
        let kind = event.detail("type");
        let id = match kind.as_str() {
            "ready" => return self.live_from = self.live_from.or(Some(server.log().events.len())),
            "gap" => return self.too_large |= event.get("reason").is("too_large"),
            "run-started" => {
                return assert!(!std::mem::replace(&mut self.in_run, true), "a run starts twice");
            }
            "run-finished" => return self.in_run &= event.get("status").is("awaiting-input"),
            "assistant-message" => event.detail("messageId"),
            "user-message" => event.detail("id"),
            // A call whose result is out of reach looks open, and joins the next batch.
            "approval-required" if server.log().unreadable.is_some() || self.too_large => return,
            "tool-call" | "tool-result" | "approval-required" => event.detail("toolCallId"),
            _ => return,
        };
        assert!(self.heard.insert((kind, id)), "an event is doubled: {event}");
    }

    fn hear_snapshot(&mut self, snapshot: &Json) {
        for row in snapshot.get("transcript").members().rev().take(8) {
            let has_hole =
                row.get("kind").is("assistant") && !SPEECH.starts_with(row.get("text").str());
            assert!(!has_hole, "a text has a hole: {row}");
        }
    }

    fn verdict(app: &SessionChat, server: &AgentServer, snapshot: &Json) -> Result<(), String> {
        let (log, rows) = (server.log(), snapshot.get("transcript"));
        require!(server.conversation.is_quiet(), "the server does not come to rest");
        check_rows(&app.judge, server, &rows)?;
        for event in &log.events[app.judge.live_from.unwrap_or(0)..] {
            let key = match &event.kind {
                Kind::Reply(_) => ("assistant-message".into(), event.id.clone()),
                Kind::Call(call) => ("tool-call".into(), call.clone()),
                _ => continue,
            };
            require!(
                app.judge.heard.contains(&key) || event.unreadable,
                "an event is lost: {key:?}"
            );
        }
        require!(
            rows.members().all(|row| row.get("streaming").as_bool() != Some(true)),
            "a draft stays"
        );
        // What follows rests on status updates, and one of those may be unreadable.
        if log.events.iter().any(|event| event.unreadable) {
            return Ok(());
        }
        check_answered(app, server)?;
        let is_waiting = log.status() == "waiting_for_confirmation";
        require!(!is_waiting || server.rest_blocked, "an approval stays open");
        let shown = snapshot.get("runStatus");
        require!(
            shown.is("awaiting-input") == is_waiting && !shown.is("running"),
            "the run shows as {shown}"
        );
        require!(
            is_waiting || !snapshot.get("pendingApproval").exists(),
            "a closed approval shows"
        );
        Ok(())
    }
}
