//! Assistant messages that are still streaming.

use super::{
    Transcript,
    rows::{Rows, build},
};
use crate::{agent::snapshot::Item, limits, value::Value};

pub struct Draft<J> {
    /// The protocol's name for the message, which may be undefined.
    key: J,
    row: J,
    text: J,
    reasoning: Option<J>,
    incomplete: bool,
    /// A delta changes only the fields above. The row is rebuilt once a publication.
    stale: bool,
    /// It has outlasted a pause of the run, so only its own key continues it.
    paused: bool,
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

impl<J: Value> Transcript<J> {
    /// The draft with this key, or the latest one where either has no key.
    pub fn draft(&self, key: &J) -> Option<usize> {
        let fits = |draft: &Draft<J>| !draft.paused && (!key.exists() || !draft.key.exists());
        let named = self.drafts.iter().rposition(|draft| draft.key.same(key));
        named.or_else(|| self.drafts.iter().rposition(fits))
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
            paused: false,
        });
        self.drafts.len() - 1
    }

    pub fn append(&mut self, draft: usize, text: &J, is_reasoning: bool) {
        let Some(draft) = self.drafts.get_mut(draft) else { return };
        (draft.stale, draft.paused) = (true, false);
        match (is_reasoning, &mut draft.reasoning) {
            (false, _) => draft.text = draft.text.concat(text),
            (true, Some(reasoning)) => *reasoning = reasoning.concat(text),
            (true, reasoning) => *reasoning = Some(text.clone()),
        }
    }

    /// Marks the draft with this key, or every draft, as lacking some text.
    pub fn mark_incomplete(&mut self, key: Option<&J>) {
        for draft in &mut self.drafts {
            if !draft.paused && key.is_none_or(|key| draft.key.same(key)) {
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

    /// As `close_drafts`, but a draft that has a key can be continued or finished later.
    pub fn pause_drafts(&mut self) {
        self.drafts.retain_mut(|draft| {
            draft.refresh(&mut self.rows, false);
            draft.paused = true;
            draft.key.exists()
        });
    }

    pub(super) fn refresh_drafts(&mut self) {
        for draft in self.drafts.iter_mut().filter(|draft| draft.stale) {
            draft.refresh(&mut self.rows, true);
        }
    }
}
