//! Seeded nonsense for the frame handling and the address rules, none of which may panic.
//!
//! `FUZZ_SEEDS` sets how many seeds each test tries.

#![cfg(not(target_arch = "wasm32"))]

mod common;

use common::{
    driver::{Driver, Output},
    json::Json,
    new_agent, new_stream, reconnecting,
};
use conversation_event_stream::{
    agent::{
        Agent, Protocol,
        command::{Command, text_content},
    },
    client::Client,
    connection::Signal,
    endpoint::{self, SocketKind},
    protocol::{envelope::Envelope, rest::Failure, session::Session},
    value::Value,
};
use serde_json::{Value as Data, json};
use std::{env, panic};

const ENVELOPE_EVENTS: &str = "run-started assistant-delta reasoning-delta assistant-message \
    assistant-reset user-message tool-call tool-result approval-required elicitation-required \
    input-resolved status run-finished unheard-of";
const SERVER_EVENTS: &str = "MessageEvent ActionEvent ObservationEvent UserRejectObservation \
    AgentErrorEvent ConversationErrorEvent InterruptEvent SystemPromptEvent StreamingDeltaEvent \
    ConversationStateUpdateEvent ConversationStateUpdateEvent ConversationStateUpdateEvent";
const STATUSES: &str = "idle running waiting_for_confirmation paused finished error stuck";

fn for_each_seed(try_one: fn()) {
    let seeds = env::var("FUZZ_SEEDS").map_or(300, |count| count.parse().unwrap());
    for seed in 0..seeds {
        fastrand::seed(seed);
        assert!(panic::catch_unwind(try_one).is_ok(), "seed {seed} panics");
    }
}

fn word(words: &'static str) -> &'static str {
    fastrand::choice(words.split(' ').collect::<Vec<_>>()).unwrap()
}

fn id() -> &'static str {
    word("a b c d e f g h")
}

fn junk() -> Data {
    let all = json!([
        null,
        true,
        "",
        "é\u{0}",
        -1,
        -2,
        0.5,
        8.9e15,
        -8.9e15,
        1e300,
        [],
        [[]],
        [null],
        {}
    ]);
    fastrand::choice(all.as_array().unwrap()).unwrap().clone()
}

/// Turns a few parts of a well-formed frame into junk.
fn spoil(data: &mut Data) {
    match data {
        _ if fastrand::u8(..30) == 0 => *data = junk(),
        Data::Array(members) => members.iter_mut().for_each(spoil),
        Data::Object(fields) => fields.values_mut().for_each(spoil),
        _ => {}
    }
}

fn server_event(_seq: i64) -> Data {
    let content = json!([{ "type": "text", "text": id(), "image_urls": [id()] }]);
    let state = json!({ "execution_status": word(STATUSES), "leaf_event_id": id() });
    let (key, value) = if fastrand::bool() {
        ("full_state", state)
    } else {
        ("execution_status", json!(word(STATUSES)))
    };
    let kind = word(SERVER_EVENTS);
    json!({
        "id": id(), "parent_id": id(), "timestamp": Json::from_time(fastrand::u64(..20_000)).str(),
        "kind": kind, "key": kind.contains("State").then_some(key), "value": value,
        "source": word("user agent environment"), "llm_message": { "content": content },
        "thought": content, "tool_call_id": id(), "tool_name": word("terminal finish"),
        "action": { "message": id() }, "tools": [{ "title": id() }], "detail": id(),
    })
}

fn session_frame(seq: i64) -> Data {
    json!({
        "type": word("sync durable durable durable durable transient transient delta delta \
            item_started item_aborted error"),
        "seq": seq, "from_seq": fastrand::bool().then(|| fastrand::i64(-1..3)), "through_seq": seq,
        "event": server_event(seq), "item_id": id(), "attempt": fastrand::u8(..3),
        "order": fastrand::u8(..3), "content": id(), "anchor_seq": seq - 2,
    })
}

fn envelope_frame(seq: i64) -> Data {
    json!({
        "type": word("ready event event event event event event ack error pong"),
        "seq": seq, "throughSeq": seq, "id": id(), "features": [word("resume ack"), word("ack ping")],
        "event": {
            "type": word(ENVELOPE_EVENTS), "id": id(), "messageId": id(), "text": id(),
            "content": id(), "toolCallId": id(), "elicitationId": id(), "message": id(),
            "approved": fastrand::bool(), "status": word("completed awaiting-input aborted error"),
        },
    })
}

fn spoilt(mut frame: Data) -> String {
    spoil(&mut frame);
    let text = frame.to_string();
    if fastrand::u8(..40) == 0 { text.chars().take(fastrand::usize(..50)).collect() } else { text }
}

/// Throws inputs at a client in any order. `call` is given the newest request's id.
fn pummel<C: Client<Json>>(
    driver: &mut Driver<C>,
    frame: fn(i64) -> Data,
    call: fn(&mut C, u32, i64),
) {
    let (mut seq, mut request) = (0, 0);
    for _ in 0..150 {
        while let Some(output) = driver.poll() {
            match output {
                Output::Dial(socket, _) if fastrand::u8(..8) > 0 => driver.open(socket),
                Output::Fetch(id, _) => request = id,
                _ => {}
            }
        }
        let socket = fastrand::choice(&driver.sockets).copied();
        match (fastrand::u8(..40), socket) {
            (0, Some(socket)) => driver.close(socket, 1013, word("frame_too_large other")),
            (1, _) => {
                driver.signal([Signal::Shown, Signal::Moved, Signal::Leaving][fastrand::usize(..3)])
            }
            (2..=8, _) => call(driver.input(), request, seq),
            (12.., Some(socket)) => {
                let frame =
                    frame(seq + if fastrand::u8(..12) == 0 { fastrand::i64(-3..3) } else { 0 });
                seq += i64::from(frame["type"] == "durable" || frame["type"] == "event");
                driver.frame(socket, &spoilt(frame));
            }
            _ => {
                let deadline = driver.client.deadline().unwrap_or(0);
                driver.now = deadline.max(driver.now + fastrand::u64(1..3_000));
                driver.ring();
            }
        }
    }
}

fn command(agent: &mut Agent<Json>, request: u32, seq: i64) {
    let (id, key) = (Json::string(id()), Json::string(id()));
    let command = match fastrand::u8(..10) {
        0 | 1 => Command::UserMessage { id, content: text_content(&key) },
        2 => Command::ApproveTool { id, tool_call_id: key },
        3 => Command::RejectTool { id, tool_call_id: key, reason: None },
        4 => Command::SubmitElicitation { id, elicitation_id: key, value: Json::Null },
        5 => Command::Abort { id },
        6 => return agent.handle_response(request, Err(Failure::Unreachable)),
        _ => {
            let page = spoilt(json!({ "items": [server_event(seq), server_event(seq)] }));
            let page = Json::quote(&page);
            return agent.handle_response(request, Ok(page.parse().unwrap_or(page)));
        }
    };
    agent.submit(command, 10, Json::Null);
}

fn pummel_agent(protocol: Box<dyn Protocol<Json>>, frame: fn(i64) -> Data) {
    let mut driver = Driver::new(new_agent(protocol, None), None);
    driver.input().connect(Json::Null);
    pummel(&mut driver, frame, command);
    driver.input().disconnect();
    while driver.poll().is_some() {}
    assert!(driver.client.chat.outbox.is_empty() && driver.client.deadline().is_none());
}

fn pummel_stream(kind: SocketKind, frame: fn(i64) -> Data) {
    let mut driver = Driver::new(new_stream(reconnecting()), Some(kind));
    driver.input().start();
    pummel(&mut driver, frame, |stream, _, _| stream.handle_sent(&Json::string("{}"), 2));
    assert!(driver.client.link().is_active(), "a frame has ended the stream");
}

#[test]
fn envelope_frames() {
    for_each_seed(|| pummel_agent(Box::new(Envelope::new(Json::Null)), envelope_frame));
}

#[test]
fn session_frames_and_rest_pages() {
    for_each_seed(|| pummel_agent(Box::new(Session::default()), session_frame));
}

#[test]
fn frames_of_a_resuming_stream() {
    for_each_seed(|| pummel_stream(SocketKind::Events, server_event));
    for_each_seed(|| pummel_stream(SocketKind::Session, session_frame));
}

#[test]
fn addresses() {
    const PIECES: &str = "/ / // : :: . .. ? # @ [ ] \\ % \t é 😀 \0 ws WSS http https: localhost \
        127. 8000 sockets /sockets/ events/ session/ /sockets/events/ id";
    for_each_seed(|| {
        for _ in 0..200 {
            let text: String = (0..fastrand::usize(..9)).map(|_| word(PIECES)).collect();
            let prefix = endpoint::server_prefix(&text);
            assert!(text.starts_with(prefix) && !prefix.ends_with('/'), "{text:?}");
            let path = format!("{prefix}{}id", SocketKind::Session.route());
            let socket = endpoint::socket_path(&path).expect("a built path is recognised");
            assert_eq!(
                (socket.prefix, socket.kind, socket.id),
                (prefix, SocketKind::Session, "id")
            );
            let errors = [
                endpoint::form(&text).err(),
                endpoint::is_secure(&text).err(),
                endpoint::check_id(&text).err(),
            ];
            assert!(
                errors.iter().flatten().all(|error| error.detail.is_empty()),
                "an error quotes {text:?}"
            );
            assert!(!endpoint::is_loopback(&format!("{text}.example")), "{text:?}");
        }
    });
}
