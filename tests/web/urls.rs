//! Addresses as people type them, through this browser's URL parser.

use crate::fake::{code, js, with};
use conversation_event_stream::{
    value::Value,
    web::{js::Js, stream::build_url},
};
use wasm_bindgen_test::wasm_bindgen_test as test;

/// The URL, or the error's code.
fn build(host: &str, id: &str) -> String {
    build_url(host.into(), id.into(), false).map_or_else(code, |url| url.as_string().unwrap())
}

#[test]
fn addresses_become_socket_urls() {
    for (host, server) in [
        ("https://agent.example", "wss://agent.example"),
        ("  HTTP://agent.example:8000///  ", "ws://agent.example:8000"),
        ("https://agent.example/proxy/?page=2#top", "wss://agent.example/proxy"),
        ("agent.example:8000", "wss://agent.example:8000"),
        ("localhost:8000", "ws://localhost:8000"),
        ("127.0.0.1", "ws://127.0.0.1"),
        ("::1", "ws://[::1]"),
        ("[2001:db8::1]:8000", "wss://[2001:db8::1]:8000"),
        ("wss://agent.example/proxy/sockets/session/old", "wss://agent.example/proxy"),
        ("/proxy", &format!("ws://{}/proxy", js("location").detail("host"))),
    ] {
        assert_eq!(build(host, " a/b "), format!("{server}/sockets/events/a%2Fb"));
    }
}

#[test]
fn what_cannot_work_is_named() {
    for (host, id, error) in [
        ("", "id", "invalid_url"),
        ("ftp://agent.example", "id", "invalid_url"),
        ("agent example", "id", "invalid_url"),
        ("agent.example", "..", "invalid_url"),
        ("agent.example", " ", "invalid_url"),
        ("https://me:secret@agent.example", "id", "credentials_in_url"),
        ("agent.example?session_api_key=secret", "id", "credentials_in_url"),
    ] {
        assert_eq!(build(host, id), error, "for {host:?} and {id:?}");
    }
    assert_eq!(code(build_url(7.into(), "id".into(), false).unwrap_err()), "invalid_option");
}

#[test]
fn nonsense_gives_a_socket_url_or_a_typed_error() {
    let next_text = js(r"(() => {
        let seed = 1;
        const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
        const pieces = [...'/:.?#@[]%\\ \té', '\ud83d', '//', 'ws://', 'https:', 'localhost', 'a', '80'];
        return () => Array.from({ length: below(7) }, () => pieces[below(pieces.length)]).join('');
    })()");
    let mut built = 0;
    for _ in 0..3_000 {
        let (host, id) = (with(&next_text, "it()"), with(&next_text, "it()"));
        match build_url(host.0, id.0, true) {
            Ok(url) => {
                let shape = r"/^wss?:\/\/[^?#]+\/sockets\/session\/[^/?#]+$/.test(it)";
                assert!(with(&Js(url.clone()), shape).0.is_truthy(), "{url:?}");
                built += 1;
            }
            Err(error) => assert!(["invalid_url", "credentials_in_url"].contains(&&*code(error))),
        }
    }
    assert!(built > 100);
}
