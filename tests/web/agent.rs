//! The exports behind `AgentClient`.

use crate::fake::{Page, js};
use conversation_event_stream::web::{
    agent::{agent_command, agent_connect, agent_disconnect, agent_refresh},
    events::events_step,
    js::Js,
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_test::wasm_bindgen_test as test;

const SEND_TEXT: u8 = 0;

fn say(page: &Page, frame: &str) {
    page.run(&format!("it.sockets.at(-1).say(JSON.stringify({frame}))"));
}

fn connected() -> Page {
    let page = Page::new("config: { sessionId: 'first' }");
    agent_connect(page.slot(), page.ticket("connect")).unwrap();
    page.run("it.sockets[0].open()");
    say(&page, "{ type: 'ready', protocolVersion: 1, features: ['ack'] }");
    page
}

fn send(page: &Page) {
    let ticket = page.ticket("send");
    agent_command(page.slot(), SEND_TEXT, JsValue::UNDEFINED, "hello".into(), ticket).unwrap();
}

#[test]
fn a_message_settles_with_its_ack() {
    let page = connected();
    assert_eq!(page.show("JSON.parse(it.sockets[0].sent[0]).config.sessionId"), "first");
    send(&page);
    agent_refresh(page.slot());
    assert_eq!(
        page.show("[it.log, it.slot.snapshot.transcript[0].delivery]"),
        "connect:ok,sending"
    );
    say(&page, "{ type: 'ack', id: JSON.parse(it.sockets[0].sent[1]).id }");
    agent_disconnect(page.slot()).unwrap();
    assert_eq!(
        page.show("[it.log, it.slot.snapshot.transcript[0].delivery]"),
        "connect:ok,send:ok,delivered"
    );
}

#[test]
async fn a_burst_of_deltas_is_published_once_and_frozen() {
    let page = connected();
    page.run("it.texts = [], it.slot.listeners.add((s) => it.texts.push(s.transcript[0]?.text))");
    for _ in 0..100 {
        say(&page, "{ type: 'event', event: { type: 'assistant-delta', text: 'a' } }");
    }
    page.until("it.texts.length").await;
    assert_eq!(page.show("it.texts"), "a".repeat(100));
    assert_eq!(page.show("Object.isFrozen(it.slot.snapshot.transcript[0])"), "true");
    agent_disconnect(page.slot()).unwrap();
}

#[test]
fn a_late_loop_loses_nothing_and_a_bad_frame_is_skipped() {
    let page = connected();
    page.run("it.sockets[0].say('['.repeat(100000))");
    say(&page, "{ type: 'event', event: { type: 'unheard-of' } }");
    let reader = js("{}").0;
    events_step(page.slot(), reader.clone(), JsValue::UNDEFINED).unwrap();
    for _ in 0..4 {
        events_step(page.slot(), reader.clone(), page.ticket("next")).unwrap();
    }
    agent_disconnect(page.slot()).unwrap();
    assert_eq!(page.show("it.log.slice(1)"), "next:ready,next:error,next:unheard-of,next:ok");
}

#[test]
async fn a_listener_may_disconnect() {
    let page = connected();
    let slot = page.slot();
    let listener = Closure::<dyn Fn()>::new(move || agent_disconnect(slot.clone()).unwrap());
    page.0.put("listener", &Js(listener.into_js_value()));
    page.run("it.slot.listeners.add(it.listener)");
    send(&page);
    page.until("it.slot.snapshot.status === 'closed'").await;
    assert_eq!(
        (page.show("it.log").as_str(), page.live_sockets()),
        ("connect:ok,send:unconfirmed", 0)
    );
}
