//! The exports behind `ConversationEventStream`.

use crate::fake::{KEY, Page, code};
use conversation_event_stream::web::stream::{
    stream_ready_state, stream_reconnect, stream_send, stream_start, stream_stop,
};
use std::cell::Cell;
use wasm_bindgen::prelude::*;
use wasm_bindgen_test::wasm_bindgen_test as test;

const QUICK_RETRIES: &str = "reconnect: { enabled: true, initialDelayMs: 1 },";

fn started(options: &str) -> Page {
    let page = Page::new(options);
    stream_start(page.slot()).unwrap();
    page
}

#[test]
fn the_key_is_the_first_frame_and_precedes_on_open() {
    let page = started("onOpen() { it.sentBefore = [...it.sockets[0].sent] }");
    assert_eq!(page.show("it.sockets[0].url"), "ws://127.0.0.1:9/agent");
    page.run("it.sockets[0].open()");
    let auth = format!(r#"{{"type":"auth","session_api_key":"{KEY}"}}"#);
    assert_eq!((page.show("it.sentBefore"), stream_ready_state(page.slot())), (auth, 1));
    stream_stop(page.slot());
}

#[test]
fn frames_pass_untouched_in_both_directions() {
    let page = started("");
    assert_eq!(code(stream_send(page.slot(), "early".into()).unwrap_err()), "not_open");
    page.run("it.sockets[0].open(), it.sockets[0].onmessage(it.event = { data: 'no JSON' })");
    stream_send(page.slot(), page.run("it.bytes = new Uint8Array(3)").0).unwrap();
    assert_eq!(
        page.show("[it.messages[0] === it.event, it.sockets[0].sent[1] === it.bytes]"),
        "true,true"
    );
    stream_stop(page.slot());
}

#[test]
fn a_refused_key_is_final_and_masked() {
    let page = started(QUICK_RETRIES);
    page.run(&format!("it.sockets[0].open(), it.sockets[0].drop(4001, 'bad {KEY}')"));
    assert_eq!(
        page.show("[it.log, it.state.error.code, it.state.isReconnecting]"),
        "open,error,close,auth_failed,false"
    );
    assert!(page.show("it.state.error.message").contains("bad ***"));
    stream_stop(page.slot());
}

#[test]
async fn a_timer_reconnects_from_the_cursor_and_the_old_socket_is_ignored() {
    let page = started(&format!("{QUICK_RETRIES} url: 'ws://127.0.0.1:9/sockets/session/id'"));
    page.run("it.frame = (seq) => JSON.stringify({ type: 'durable', seq, event: {} })");
    page.run("it.sockets[0].open(), it.sockets[0].say(it.frame(4)), it.sockets[0].drop(1006)");
    page.until("it.sockets[1]").await;
    assert_eq!(page.show("new URL(it.sockets[1].url).search"), "?after_seq=4");
    page.run("it.sockets[1].open(), it.sockets[0].say(it.frame(9))");
    page.run("it.sockets[1].say(it.frame(4)), it.sockets[1].say(it.frame(5))");
    assert_eq!(page.show("it.messages.map(({ data }) => JSON.parse(data).seq)"), "4,5");
    stream_stop(page.slot());
}

#[test]
fn online_ends_the_wait_only_while_the_stream_runs() {
    let page = started("reconnect: { enabled: true, initialDelayMs: 30000 }");
    page.run("it.sockets[0].drop(1006), dispatchEvent(new Event('online'))");
    assert_eq!(page.show("it.sockets.length"), "2");
    stream_stop(page.slot());
    page.run("dispatchEvent(new Event('online'))");
    assert_eq!((page.show("it.sockets.length").as_str(), page.live_sockets()), ("2", 0));
}

#[test]
async fn the_platform_socket_reports_a_server_that_speaks_no_websocket() {
    let page = started("createWebSocket: undefined, url: '/no-socket-here'");
    page.until("it.log.includes('close')").await;
    assert_eq!(page.show("[it.log, it.state.error.code]"), "error,close,connection_lost");
    stream_stop(page.slot());
}

#[test]
async fn any_call_is_safe_from_any_callback() {
    for callback in ["state", "open", "message", "error", "close"] {
        for call in ["start", "stop", "reconnect", "send", "stop and start"] {
            let page = Page::new(QUICK_RETRIES);
            let (slot, is_due) = (page.slot(), Cell::new(true));
            let hook = Closure::<dyn Fn(String) -> bool>::new(move |name: String| {
                let is_now = name == callback && is_due.replace(false);
                for call in call.split(" and ").filter(|_| is_now) {
                    match call {
                        "start" => stream_start(slot.clone()).unwrap(),
                        "stop" => stream_stop(slot.clone()),
                        "reconnect" => stream_reconnect(slot.clone()).unwrap(),
                        _ => drop(stream_send(slot.clone(), "text".into())),
                    }
                }
                is_now
            });
            page.0.put("call", &conversation_event_stream::web::js::Js(hook.into_js_value()));
            page.run("it.hook = (name) => { if (it.call(name)) it.called = true }");
            stream_start(page.slot()).unwrap();
            for step in ["open()", "say('{}')", "drop(1006)"] {
                page.run(&format!("it.sockets.find((socket) => socket.readyState < 2)?.{step}"));
                assert!(page.live_sockets() <= 1, "two sockets after {call} in {callback}");
            }
            assert_eq!(page.show("it.called"), "true", "{call} in {callback}");
            if call != "stop" {
                page.until("it.sockets.some((socket) => socket.readyState < 2)").await;
                stream_stop(page.slot());
            }
            assert_eq!((page.live_sockets(), page.show("it.slot.id")), (0, "undefined".into()));
        }
    }
}

#[test]
fn a_callback_that_throws_is_reported_and_breaks_nothing() {
    let page = started("onOpen() { throw new Error('from onOpen') }");
    page.run("addEventListener('error', (event) => (event.preventDefault(), it.uncaught = event.error), { once: true })");
    page.run("it.sockets[0].open(), it.sockets[0].say('{}')");
    assert_eq!(page.show("[it.uncaught.message, it.messages.length]"), "from onOpen,1");
    stream_stop(page.slot());
}
