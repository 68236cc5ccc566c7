//! When the next attempt comes, and whether there is one.

use crate::{
    common::{json::Json, reconnecting},
    rig::Rig,
};
use conversation_event_stream::{
    Millis,
    client::Client,
    connection::{Settings, Signal},
    endpoint::SocketKind,
    protocol::envelope::Envelope,
    stream::Stream,
};

const BASES: [Millis; 8] = [1_000, 2_000, 4_000, 8_000, 16_000, 30_000, 30_000, 30_000];

fn with_budget(max_attempts: u32) -> Rig<Stream<Json>> {
    Rig::stream(Settings { max_attempts, ..reconnecting() }, None)
}

fn delays(settings: Settings, random: fn() -> u32, count: usize) -> Vec<Millis> {
    let mut rig = Rig::stream(settings, None);
    rig.driver.client.link().random = random;
    let mut fail = || {
        rig.refuse();
        rig.next_dial().unwrap()
    };
    (0..count).map(|_| fail()).collect()
}

#[test]
fn delays_double_from_one_second_to_thirty() {
    assert_eq!(delays(reconnecting(), || 0, 8), BASES);
}

#[test]
fn jitter_adds_up_to_thirty_percent() {
    assert_eq!(delays(reconnecting(), || 1 << 31, 8), BASES.map(|base| base * 115 / 100));
    assert_eq!(delays(reconnecting(), || u32::MAX, 8), BASES.map(|base| base * 13 / 10 - 1));
}

#[test]
fn given_delays_are_obeyed_however_long_the_outage() {
    let settings = Settings { initial_delay: Some(50), max_delay: 300, ..reconnecting() };
    let delays = delays(settings, || 0, 200);
    assert_eq!(delays[..3], [50, 100, 200]);
    assert_eq!(delays[3..], [300; 197]);
}

#[test]
fn nothing_is_retried_unless_reconnecting_is_on() {
    let mut rig = Rig::stream(Settings::default(), None);
    rig.refuse();
    assert_eq!(rig.driver.client.deadline(), None);
    assert!(!rig.driver.client.state().is_reconnecting);
}

#[test]
fn a_handshake_times_out_after_ten_seconds() {
    let mut rig = with_budget(1);
    assert_eq!(rig.until(60_000, |rig| !rig.errors.is_empty()), Some(10_000));
    assert_eq!(rig.errors[0], "handshake_timeout");
    assert!(rig.driver.sockets.is_empty());
}

#[test]
fn an_open_socket_needs_no_timer_on_an_unknown_server() {
    let mut rig = with_budget(1);
    rig.accept(&[]);
    assert_eq!(rig.driver.client.deadline(), None);
}

#[test]
fn the_handshake_timeout_covers_ready() {
    let mut rig = Rig::agent(Envelope::new(Json::Null));
    let socket = rig.accept(&[]);
    assert_eq!(rig.until(60_000, |rig| rig.in_charge() != Some(socket)), Some(10_000));
}

#[test]
fn a_spent_budget_ends_the_stream_whatever_the_page_says() {
    let mut rig = with_budget(2);
    for _ in 0..3 {
        rig.refuse();
        rig.next_dial();
    }
    rig.with(|driver| driver.signal(Signal::Moved));
    assert_eq!((rig.dials.len(), rig.driver.client.deadline()), (3, None));
    assert_eq!(rig.errors.last().unwrap(), "retries_exhausted");
}

#[test]
fn only_a_connection_that_lasts_five_seconds_refills_the_budget() {
    for (lifetime, dials) in [(4_999, 3), (5_000, 11)] {
        let mut rig = with_budget(2);
        for _ in 0..10 {
            rig.accept(&[]);
            rig.pass(lifetime);
            rig.close(1006);
            rig.next_dial();
        }
        assert_eq!(rig.dials.len(), dials, "with connections of {lifetime} ms");
    }
}

#[test]
fn a_new_stored_event_refills_the_budget_and_a_repeated_one_does_not() {
    for (step, dials) in [(0, 3), (1, 11)] {
        let settings = Settings { max_attempts: 2, ..reconnecting() };
        let mut rig = Rig::stream(settings, Some(SocketKind::Session));
        for round in 0..10 {
            rig.accept(&[&format!(r#"{{"type":"durable","seq":{},"event":{{}}}}"#, round * step)]);
            rig.close(1006);
            rig.next_dial();
        }
        assert_eq!(rig.dials.len(), dials);
    }
}

#[test]
fn final_close_codes_get_one_attempt() {
    for (code, error) in [(4001, "auth_failed"), (4004, "not_found"), (1008, "not_found")] {
        let mut rig = with_budget(u32::MAX);
        rig.accept(&[]);
        rig.close(code);
        assert_eq!((rig.next_dial(), rig.errors.last().unwrap().as_str()), (None, error));
    }
}

#[test]
fn a_key_function_gets_one_more_try() {
    let mut rig = Rig::stream(Settings { fresh_keys: true, ..reconnecting() }, None);
    for next in [Some(0), None] {
        rig.accept(&[]);
        rig.close(4001);
        assert_eq!(rig.next_dial(), next);
    }
}

#[test]
fn attempts_while_offline_spend_no_budget_and_online_ends_the_wait() {
    let mut rig = with_budget(2);
    rig.driver.online = false;
    for _ in 0..50 {
        rig.refuse();
        assert!(rig.next_dial().is_some());
    }
    rig.refuse();
    rig.driver.online = true;
    rig.with(|driver| driver.signal(Signal::Moved));
    assert_eq!(rig.dials.len(), 52);
    rig.refuse();
    assert!(rig.next_dial().unwrap() < 1_300, "the old network's delay is kept");
}

#[test]
fn waking_from_sleep_ends_the_wait_within_250_ms() {
    let mut rig = Rig::stream(Settings { initial_delay: Some(30_000), ..reconnecting() }, None);
    rig.refuse();
    // Sleep pauses timers, so the pending one has this long to go on waking.
    assert!(rig.driver.client.deadline().unwrap() <= 250);
    rig.doze(10_000);
    assert_eq!(rig.dials.len(), 2);
}

#[test]
fn an_agent_client_retries_at_once_only_after_a_healthy_connection() {
    let mut rig = Rig::agent(Envelope::new(Json::Null));
    rig.accept(&[r#"{"type":"ready"}"#]);
    rig.pass(5_000);
    rig.close(1006);
    assert!(rig.next_dial().unwrap() < 100);
    rig.refuse();
    assert!((1_000..1_300).contains(&rig.next_dial().unwrap()));
}
