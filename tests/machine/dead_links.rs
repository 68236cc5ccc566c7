//! How soon a dead link is replaced, and that a healthy one never is.

use crate::{
    common::{json::Json, reconnecting},
    rig::Rig,
};
use conversation_event_stream::{
    Millis,
    agent::{
        Agent,
        command::{Command, text_content},
    },
    client::Client,
    connection::Signal,
    endpoint::SocketKind,
    protocol::{envelope::Envelope, session::Session},
    stream::{Callback, Stream},
    value::Value,
};

const KINDS: [SocketKind; 2] = [SocketKind::Events, SocketKind::Session];
const PROBE_ANSWER: &str = r#"{"type":"error","code":"JSONDecodeError"}"#;
const READY: &str = r#"{"type":"ready","features":["resume","ack","ping"]}"#;

fn greeting(kind: SocketKind, status: &str) -> Vec<String> {
    let value = format!(r#"{{"execution_status":"{status}"}}"#);
    let event =
        format!(r#"{{"key":"full_state","timestamp":"1970-01-02T00:00:00.000","value":{value}}}"#);
    match kind {
        SocketKind::Events => vec![event],
        SocketKind::Session => {
            vec![r#"{"type":"sync"}"#.into(), format!(r#"{{"type":"transient","event":{event}}}"#)]
        }
    }
}

fn greet<C: Client<Json>>(rig: &mut Rig<C>, frames: &[String]) {
    rig.accept(&frames.iter().map(String::as_str).collect::<Vec<_>>());
}

fn stream(kind: SocketKind, status: &str) -> Rig<Stream<Json>> {
    let mut rig = Rig::stream(reconnecting(), Some(kind));
    greet(&mut rig, &greeting(kind, status));
    rig.callbacks.clear();
    rig
}

fn send(rig: &mut Rig<Stream<Json>>) {
    rig.with(|driver| driver.input().handle_sent(&Json::string("{}"), 2));
}

fn send_message(rig: &mut Rig<Agent<Json>>) {
    let content = text_content(&Json::string("hello"));
    let command = Command::UserMessage { id: Json::string("first"), content };
    rig.with(|driver| driver.input().submit(command, 20, Json::Null));
}

/// The time until another socket is in charge, where only new sockets are answered.
fn replaced_after<C: Client<Json>>(rig: &mut Rig<C>, greeting: &[String]) -> Millis {
    let (start, dead) = (rig.driver.now, rig.in_charge().unwrap());
    rig.next_dial().expect("the link is never checked");
    greet(rig, greeting);
    rig.until(60_000, |rig| rig.in_charge() == Some(rig.newest())).expect("nothing takes over");
    assert!(!rig.driver.sockets.contains(&dead));
    rig.driver.now - start
}

#[test]
fn a_stream_replaces_a_dead_link_within_5_s_of_a_send_and_reports_the_send() {
    for kind in KINDS {
        let mut rig = stream(kind, "idle");
        send(&mut rig);
        assert!(replaced_after(&mut rig, &greeting(kind, "idle")) <= 5_000);
        assert_eq!(rig.errors[0], "unconfirmed");
        assert_eq!(rig.callbacks[..3], [Callback::Error, Callback::Close, Callback::Open]);
    }
}

#[test]
fn a_stream_replaces_a_dead_link_within_5_s_of_a_page_signal() {
    for kind in KINDS {
        for signal in [Signal::Shown, Signal::Moved] {
            let mut rig = stream(kind, "idle");
            rig.with(|driver| driver.signal(signal));
            assert!(replaced_after(&mut rig, &greeting(kind, "idle")) <= 5_000);
        }
    }
}

#[test]
fn a_stream_replaces_a_dead_link_within_20_s_in_a_run_and_60_s_when_idle() {
    for kind in KINDS {
        for (status, allowed) in [("running", 10_000..=20_000), ("idle", 40_000..=60_000)] {
            let time = replaced_after(&mut stream(kind, status), &greeting(kind, status));
            assert!(allowed.contains(&time), "{time} ms on {kind:?} while {status}");
        }
    }
}

#[test]
fn an_agent_client_replaces_a_dead_link_in_the_same_times() {
    fn check(make: fn() -> Rig<Agent<Json>>, greeting: &[String], run_starts: &str) {
        let connected = || {
            let mut rig = make();
            greet(&mut rig, greeting);
            rig
        };
        assert!((40_000..=60_000).contains(&replaced_after(&mut connected(), greeting)));
        let mut running = connected();
        running.with(|driver| driver.frame(1, run_starts));
        assert!((10_000..=20_000).contains(&replaced_after(&mut running, greeting)));
        let mut sending = connected();
        send_message(&mut sending);
        assert!(replaced_after(&mut sending, greeting) <= 5_000);
    }
    let started = r#"{"type":"event","seq":1,"event":{"type":"run-started"}}"#;
    check(|| Rig::agent(Envelope::new(Json::Null)), &[READY.into()], started);
    let running = r#"{"type":"durable","seq":0,"event":{"id":"a",
        "kind":"ConversationStateUpdateEvent","key":"execution_status","value":"running"}}"#;
    check(|| Rig::agent(Session::default()), &greeting(SocketKind::Session, "idle"), running);
}

#[test]
fn a_ten_minute_tool_is_no_dead_link_even_after_a_send() {
    for kind in KINDS {
        let mut rig = stream(kind, "running");
        send(&mut rig);
        // New sockets open, and are as mute as the first.
        while rig.driver.now < 600_000 {
            let dials = rig.dials.len();
            if rig.until(600_000 - rig.driver.now, |rig| rig.dials.len() > dials).is_some() {
                rig.accept(&[]);
            }
        }
        assert!((2..=4).contains(&rig.dials.len()), "each one holds a thread of the server");
        // The standby speaks a moment before the old socket.
        greet(&mut rig, &greeting(kind, "running"));
        rig.pass(50);
        rig.with(|driver| driver.frame(1, "{}"));
        rig.pass(10_000);
        assert_eq!((rig.in_charge(), rig.driver.sockets.len()), (Some(1), 1));
        assert_eq!((rig.errors, rig.callbacks), (vec![], vec![Callback::Message, Callback::Event]));
    }
}

#[test]
fn timers_that_fire_once_a_minute_report_no_loss() {
    for kind in KINDS {
        let mut rig = stream(kind, "idle");
        let mut checks = 0;
        for _ in 0..60 {
            let (dials, sent) = (rig.dials.len(), rig.sent.len());
            rig.doze(60_000);
            if rig.dials.len() > dials {
                greet(&mut rig, &greeting(kind, "idle"));
            } else if let Some(&(socket, _)) = rig.sent.get(sent) {
                rig.with(|driver| driver.frame(socket, PROBE_ANSWER));
            }
            checks += usize::from(rig.sent.len() > sent);
        }
        assert!(checks >= 20, "the link is checked only {checks} times");
        assert_eq!((rig.errors, rig.callbacks), (vec![], vec![]));
    }
}

#[test]
fn a_plain_envelope_server_gets_no_checks() {
    let mut rig = Rig::agent(Envelope::new(Json::Null));
    rig.accept(&[r#"{"type":"ready"}"#]);
    send_message(&mut rig);
    assert_eq!(rig.next_dial(), None);
    assert_eq!((rig.sent.len(), rig.errors.last().unwrap().as_str()), (2, "unconfirmed"));
}

#[test]
fn a_replayed_event_is_no_receipt_for_a_message() {
    let mut rig = Rig::agent(Envelope::new(Json::Null));
    rig.accept(&[r#"{"type":"ready","features":["resume"],"throughSeq":0}"#]);
    rig.close(1006);
    send_message(&mut rig);
    rig.next_dial();
    let replayed = r#"{"type":"event","seq":1,"event":{"type":"status"}}"#;
    rig.accept(&[r#"{"type":"ready","features":["resume"],"throughSeq":1}"#, replayed]);
    rig.close(1006);
    let row = rig.driver.client.chat.snapshot().get("transcript").at(0);
    assert_eq!(row.detail("delivery"), "unconfirmed");
}
