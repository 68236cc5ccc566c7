//! The rows that can still change: drafts, tool calls without a result, and messages on their way.

use super::{
    command::text_of,
    rows::{Rows, build},
    snapshot::{Delivery, Item, ToolState},
};
use crate::{limits, value::Value};

struct Draft<J> {
    /// The protocol's name for the message, which may be undefined.
    key: J,
    row: J,
    text: J,
    reasoning: Option<J>,
    incomplete: bool,
    /// A delta changes only the fields above. The row is rebuilt once a publication.
    stale: bool,
}

impl<J: Value> Draft<J> {
    fn refresh(&mut self, rows: &mut Rows<J>, streaming: bool) {
        let row = build(&Item::Assistant {
            id: &self.row.get("id"),
            text: &self.text,
            reasoning: self.reasoning.as_ref(),
            streaming,
            incomplete: self.incomplete.then_some(true),
            raw: None,
        });
        rows.replace(&mut self.row, row);
        self.stale = false;
    }
}

/// A row, under the id that later events name it by.
struct Open<J> {
    key: J,
    row: J,
}

fn find<J: Value>(open: &[Open<J>], key: &J) -> Option<usize> {
    open.iter().rposition(|entry| entry.key.same(key))
}

fn keep<J>(open: &mut Vec<Open<J>>, entry: Open<J>) {
    if open.len() > limits::OPEN_ITEMS {
        open.remove(0);
    }
    open.push(entry);
}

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

pub struct Transcript<J> {
    pub rows: Rows<J>,
    drafts: Vec<Draft<J>>,
    calls: Vec<Open<J>>,
    /// This client's messages that the server has not echoed.
    local: Vec<Open<J>>,
    /// Numbers the rows that the protocol gives no id.
    pub serial: u32,
}

impl<J: Value> Transcript<J> {
    /// Continues the rows of an earlier connection, if there are any.
    pub fn new(earlier: &J, serial: u32, limit: u32) -> Self {
        let list = if earlier.is_list() { earlier.copy() } else { J::list() };
        let mut calls = Vec::new();
        for row in list.members() {
            if row.get("state").is("running") || row.get("state").is("awaiting-approval") {
                keep(&mut calls, Open { key: row.get("toolCallId"), row });
            }
        }
        Self { rows: Rows::new(list, limit), drafts: Vec::new(), calls, local: Vec::new(), serial }
    }

    /// Makes room for a replay of everything.
    pub fn restart(&mut self) {
        self.rows.clear_placed();
        self.calls.clear();
        self.serial = 0;
    }

    /// Adds the messages of an earlier transcript that the server's replay did not bring.
    pub fn keep_undelivered(&mut self, earlier: &J) {
        let replayed = self.rows.publish();
        for row in earlier.members() {
            let (delivery, text) = (row.get("delivery"), row.get("text"));
            let copies = |rows: &J| {
                let is_copy =
                    |row: &J| row.get("delivery").is("delivered") && row.get("text").same(&text);
                rows.members().filter(is_copy).count()
            };
            if delivery.is("failed")
                || (delivery.is("unconfirmed") && copies(&replayed) <= copies(earlier))
            {
                self.rows.place(&row, 0);
            }
        }
    }

    pub fn next_id(&mut self) -> J {
        self.serial += 1;
        J::string("item-").concat(&J::number(self.serial.into()))
    }

    pub fn add(&mut self, item: &Item<J>) -> J {
        let row = build(item);
        self.rows.place(&row, 0);
        row
    }

    pub fn publish(&mut self) -> J {
        for draft in self.drafts.iter_mut().filter(|draft| draft.stale) {
            draft.refresh(&mut self.rows, true);
        }
        self.rows.publish()
    }

    pub fn add_local(&mut self, id: &J, content: &J) {
        let row = user_row(id, content, Delivery::Queued, None);
        self.rows.float(&row);
        keep(&mut self.local, Open { key: id.clone(), row });
    }

    /// A message floats at the end until its fate is known, and then stays where it is.
    pub fn mark(&mut self, id: &J, delivery: Delivery) {
        let Some(Open { row, .. }) = self.local.iter_mut().rfind(|open| open.key.same(id)) else {
            return;
        };
        let new = user_row(id, &row.get("content"), delivery, None);
        if !matches!(delivery, Delivery::Queued | Delivery::Sending) && self.rows.is_floating(row) {
            self.rows.remove(row);
            self.rows.place(&new, 0);
            *row = new;
        } else {
            self.rows.replace(row, new);
        }
    }

    pub fn remove_local(&mut self, id: &J) {
        if let Some(index) = find(&self.local, id) {
            self.rows.remove(&self.local.remove(index).row);
        }
    }

    /// A message that the server has stored. It takes the place of this client's own with that id.
    pub fn add_user(&mut self, id: &J, content: &J, raw: Option<&J>) {
        self.remove_local(id);
        self.rows.place(&user_row(id, content, Delivery::Delivered, raw), 0);
    }

    /// The draft with this key, or the latest one where either has no key.
    pub fn draft(&self, key: &J) -> Option<usize> {
        let drafts = self.drafts.iter();
        drafts
            .clone()
            .rposition(|draft| draft.key.same(key))
            .or_else(|| drafts.clone().rposition(|draft| !key.exists() || !draft.key.exists()))
    }

    pub fn start_draft(&mut self, key: &J, id: &J, before: u32) -> usize {
        if self.drafts.len() >= limits::OPEN_ITEMS {
            self.drafts.remove(0).refresh(&mut self.rows, false);
        }
        let text = J::string("");
        let row = build(&Item::Assistant {
            id,
            text: &text,
            reasoning: None,
            streaming: true,
            incomplete: None,
            raw: None,
        });
        self.rows.place(&row, before);
        let key = key.clone();
        self.drafts.push(Draft {
            key,
            row,
            text,
            reasoning: None,
            incomplete: false,
            stale: false,
        });
        self.drafts.len() - 1
    }

    pub fn append(&mut self, draft: usize, text: &J, is_reasoning: bool) {
        let Some(draft) = self.drafts.get_mut(draft) else { return };
        draft.stale = true;
        match (is_reasoning, &mut draft.reasoning) {
            (false, _) => draft.text = draft.text.concat(text),
            (true, Some(reasoning)) => *reasoning = reasoning.concat(text),
            (true, reasoning) => *reasoning = Some(text.clone()),
        }
    }

    /// Marks the draft with this key, or every draft, as lacking some text.
    pub fn mark_incomplete(&mut self, key: Option<&J>) {
        for draft in &mut self.drafts {
            if key.is_none_or(|key| draft.key.same(key)) {
                (draft.incomplete, draft.stale) = (true, true);
            }
        }
    }

    fn take_draft(&mut self, key: &J) -> Option<Draft<J>> {
        let index = self.draft(key).filter(|index| *index < self.drafts.len())?;
        Some(self.drafts.remove(index))
    }

    pub fn drop_draft(&mut self, key: &J) {
        if let Some(draft) = self.take_draft(key) {
            self.rows.remove(&draft.row);
        }
    }

    /// Gives a draft its final text, in its place. False where there is no such draft.
    pub fn finish_draft(&mut self, key: &J, text: &J) -> bool {
        let Some(mut draft) = self.take_draft(key) else { return false };
        (draft.text, draft.incomplete) = (text.clone(), false);
        draft.refresh(&mut self.rows, false);
        true
    }

    /// Keeps the text of every draft as it stands.
    pub fn close_drafts(&mut self) {
        for mut draft in self.drafts.drain(..) {
            draft.refresh(&mut self.rows, false);
        }
    }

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
            if tool_call_id.is_none_or(|id| key.same(id)) && row.get("state").is(from) {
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
        let state = if row.get("state").is("rejected") { ToolState::Rejected } else { state };
        let new = restate(&row, state, Some(outcome));
        self.rows.replace(&mut row, new);
        true
    }

    /// Expects no more results for the calls that have ended without one.
    pub fn forget_ended_calls(&mut self) {
        self.calls.retain(|Open { row, .. }| {
            !row.get("state").is("done") && !row.get("state").is("rejected")
        });
    }
}

fn user_row<J: Value>(id: &J, content: &J, delivery: Delivery, raw: Option<&J>) -> J {
    build(&Item::User { id, text: &text_of(content), content, delivery, raw })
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
