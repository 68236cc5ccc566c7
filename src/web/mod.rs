//! The only Rust that touches JavaScript.

mod address;
pub mod agent;
mod clock;
mod driver;
pub mod events;
mod http;
pub mod js;
mod options;
mod page;
mod registry;
mod socket;
pub mod stream;

use crate::{error::Error, value::Value};
use wasm_bindgen::JsValue;

/// An error for an export to throw.
fn throw(error: Error) -> JsValue {
    js::Js::from_error(&error, &js::Js::undefined()).0
}
