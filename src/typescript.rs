//! Generates `pkg/generated.ts` from the Rust types. `UPDATE_TYPES=1 cargo test` rewrites it.

use crate::{
    agent::{command::Command, event::*, snapshot::*},
    error::Code,
    stream::State,
};
use ts_rs::TS;

/// What a value handle is declared as, where a field says nothing else.
pub type Text = String;

const HEAD: &str = "\
// Generated from the Rust types: run `UPDATE_TYPES=1 cargo test` after changing them.
import type { StreamError } from './error.js';
import type {
  ApprovalRequiredEvent,
  ContentBlock,
  ConversationEvent,
  ElicitationRequiredEvent,
  Tool,
} from './types.js';
";

fn declare<T: TS>() -> String {
    let declaration = T::decl().replace(" | { \"type\"", "\n| { \"type\"");
    let declaration = declaration.replace(" | { \"kind\"", "\n| { \"kind\"");
    let lines: Vec<_> = declaration.lines().map(str::trim_end).collect();
    format!("\n{}export {}\n", T::docs().unwrap_or_default(), lines.join("\n"))
}

#[test]
fn generated_types_are_current() {
    let declarations = [
        declare::<Code>(),
        declare::<State<()>>(),
        declare::<Status>(),
        declare::<RunStatus>(),
        declare::<RunOutcome>(),
        declare::<Delivery>(),
        declare::<ToolState>(),
        declare::<GapReason>(),
        declare::<Item<Text>>(),
        declare::<Snapshot<Text>>(),
        declare::<Event<Text>>(),
        declare::<Command<Text>>(),
    ];
    let generated = format!("{HEAD}{}", declarations.concat());
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/pkg/generated.ts");
    if std::env::var_os("UPDATE_TYPES").is_some() {
        std::fs::write(path, &generated).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(committed == generated, "pkg/generated.ts is stale: run UPDATE_TYPES=1 cargo test");
}
