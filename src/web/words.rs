//! Field names and other constants as JavaScript strings, so that each crosses the boundary once.

use super::js::intern;
use std::cell::OnceCell;
use wasm_bindgen::JsValue;

const WORD_SLOTS: usize = 1024;

thread_local! {
    /// By the constant's address.
    static WORDS: [OnceCell<(&'static str, JsValue)>; WORD_SLOTS] =
        const { [const { OnceCell::new() }; WORD_SLOTS] };
}

pub fn with_word<T>(word: &'static str, use_it: impl FnOnce(&JsValue) -> T) -> T {
    WORDS.with(|words| use_it(find_word(words, word)))
}

#[inline(never)]
fn find_word<'a>(
    words: &'a [OnceCell<(&'static str, JsValue)>; WORD_SLOTS],
    word: &'static str,
) -> &'a JsValue {
    // The crate has far fewer constants than there are slots, so the search ends.
    let mut index = word.as_ptr() as usize;
    loop {
        if let Some(slot) = words.get(index % WORD_SLOTS) {
            let (held, value) = slot.get_or_init(|| (word, intern(word)));
            if std::ptr::eq(*held, word) {
                return value;
            }
        }
        index += 1;
    }
}
