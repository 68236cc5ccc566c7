//! The core's handle on the JavaScript heap.

use crate::fake::{KEY, js, with};
use conversation_event_stream::{
    agent::command::{text_content, text_of},
    error::Error,
    value::Value,
    web::js::Js,
};
use wasm_bindgen_test::wasm_bindgen_test as test;

#[test]
fn a_character_that_is_split_over_two_deltas_comes_out_whole() {
    let half = |escape| js(&format!(r#"'{{"text":"\\{escape}"}}'"#)).parse().unwrap().get("text");
    let (first, second) = (half("ud83d"), half("ude00"));
    assert!(text_of(&text_content(&first)).same(&js(r"'\ud83d'")));
    assert_eq!(first.concat(&second).as_string().unwrap(), "😀");
}

#[test]
fn payloads_keep_their_identity_through_serde() {
    let payload = js("{ nested: new Map() }");
    assert!(text_content(&payload).at(0).get("text").same(&payload));
}

#[test]
fn an_error_masks_the_key_wherever_it_stands() {
    let key = Js::string(KEY);
    let error = Js::from_error(&Error::dead_link().about(KEY).about(KEY), &key);
    assert!(with(&error, "it instanceof Error && it.retryable").0.is_truthy());
    assert_eq!(error.detail("code"), "connection_lost");
    assert!(error.detail("message").ends_with("(******)."));
    // A long detail is cut short, which must not leave the key's beginning.
    let long = Error::dead_link().about(&"x".repeat(490)).about(KEY);
    assert!(!Js::from_error(&long, &key).detail("message").contains(&KEY[..5]));
}

#[test]
fn reading_never_throws() {
    for value in ["null", "undefined", "7", "'text'", "{ get field() { throw 1 } }"].map(js) {
        assert!(!value.get("field").exists());
        assert_eq!((value.members().count(), value.as_time()), (0, None));
    }
    for text in ["''", "'{'", "undefined", "new ArrayBuffer(2)", "Symbol()"].map(js) {
        assert!(text.parse().is_none());
    }
}

#[test]
fn a_timestamp_is_read_without_the_local_zone() {
    let time = Js::string("2026-03-29T02:30:00.123456").as_time().unwrap();
    assert_eq!(time, 1_774_751_400_123);
    assert!(Js::from_time(time).is("2026-03-29T02:30:00.123"));
}

#[test]
fn a_list_is_searched_by_identity_and_copied_shallowly() {
    let (list, first, twin) = (Js::list(), js("{}"), js("{}"));
    list.push(&first);
    list.insert(0, &twin);
    let copy = list.copy().frozen();
    list.remove(0, 1);
    assert_eq!((list.position(&first), list.position(&twin)), (Some(0), None));
    assert_eq!(copy.position(&first), Some(1));
    assert!(with(&copy, "Object.isFrozen(it)").0.is_truthy());
}
