//! Tool calls that have no result yet.

use super::{Open, Transcript, find, keep, rows::build};
use crate::{
    agent::snapshot::{Item, ToolState},
    value::Value,
};

pub struct Call<'a, J> {
    pub tool_call_id: &'a J,
    pub tool_name: &'a J,
    pub args: &'a J,
    pub raw: Option<&'a J>,
}

pub struct Outcome<'a, J> {
    pub ok: Option<bool>,
    pub result: &'a J,
    pub raw: Option<&'a J>,
}

impl<J: Value> Transcript<J> {
    /// The rows of the calls that have no result.
    pub fn open_calls(&self) -> impl ExactSizeIterator<Item = &J> {
        self.calls.iter().map(|call| &call.row)
    }

    pub fn open_call(&self, tool_call_id: &J) -> Option<&J> {
        Some(&self.calls.get(find(&self.calls, tool_call_id)?)?.row)
    }

    /// Opens a call. With `update`, that row is rewritten instead of a new one being added.
    pub fn add_call(&mut self, id: &J, call: &Call<J>, state: ToolState, update: bool) {
        let row = tool_row(id, call, state, None);
        match self.calls.iter_mut().rfind(|open| update && open.key.same(call.tool_call_id)) {
            Some(open) => self.rows.replace(&mut open.row, row),
            None => {
                self.rows.place(&row, 0);
                keep(&mut self.calls, Open { key: call.tool_call_id.clone(), row });
            }
        }
    }

    /// Moves the open call with this id, or every open call, from one state to another.
    pub fn move_calls(&mut self, tool_call_id: Option<&J>, from: &'static str, to: ToolState) {
        for Open { key, row } in &mut self.calls {
            if tool_call_id.is_none_or(|id| key.same(id)) && row.field_is("state", from) {
                let new = restate(row, to, None);
                self.rows.replace(row, new);
            }
        }
    }

    /// False where there is no such open call.
    pub fn finish_call(
        &mut self,
        tool_call_id: &J,
        state: ToolState,
        outcome: &Outcome<J>,
    ) -> bool {
        let index = self.calls.iter().position(|open| open.key.same(tool_call_id));
        let Some(Open { mut row, .. }) = index.map(|index| self.calls.remove(index)) else {
            return false;
        };
        let state = if row.field_is("state", "rejected") { ToolState::Rejected } else { state };
        let new = restate(&row, state, Some(outcome));
        self.rows.replace(&mut row, new);
        true
    }

    /// Expects no more results for the calls that have ended without one.
    pub fn forget_ended_calls(&mut self) {
        self.calls.retain(|Open { row, .. }| {
            !row.field_is("state", "done") && !row.field_is("state", "rejected")
        });
    }
}

fn tool_row<J: Value>(id: &J, call: &Call<J>, state: ToolState, end: Option<&Outcome<J>>) -> J {
    let Call { tool_call_id, tool_name, args, raw } = *call;
    build(&Item::Tool {
        id,
        tool_call_id,
        tool_name,
        args,
        state,
        ok: end.and_then(|end| end.ok),
        result: end.map(|end| end.result),
        raw,
        raw_result: end.and_then(|end| end.raw),
    })
}

fn restate<J: Value>(row: &J, state: ToolState, outcome: Option<&Outcome<J>>) -> J {
    let raw = row.get("raw").present();
    let call = Call {
        tool_call_id: &row.get("toolCallId"),
        tool_name: &row.get("toolName"),
        args: &row.get("args"),
        raw: raw.as_ref(),
    };
    tool_row(&row.get("id"), &call, state, outcome)
}
