//! The browser side of the crate, in a real browser: `wasm-pack test --headless`.

#![cfg(target_arch = "wasm32")]

mod agent;
mod fake;
mod stream;
mod urls;
mod value;

wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);
