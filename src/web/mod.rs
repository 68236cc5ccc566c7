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
mod words;

use crate::{error::Error, value::Value};
use wasm_bindgen::JsValue;

/// A third of the size of the default allocator, and constant in time.
#[global_allocator]
static ALLOCATOR: rlsf::SmallGlobalTlsf = rlsf::SmallGlobalTlsf::new();

/// Lets an export throw an error.
impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        js::Js::from_error(&error, &js::Js::undefined()).0
    }
}
