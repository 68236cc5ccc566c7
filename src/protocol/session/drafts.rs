//! Streamed text on the session socket. It is never replayed, so it can have holes.

use crate::{
    agent::{chat::Chat, event::Event},
    limits,
    value::Value,
};

struct Stream<J> {
    id: J,
    attempt: i64,
    /// The `order` of the next delta; nothing after a hole, since what follows would mislead.
    next: Option<i64>,
}

pub struct Drafts<J> {
    open: Vec<Stream<J>>,
}

impl<J> Default for Drafts<J> {
    fn default() -> Self {
        Self { open: Vec::new() }
    }
}

impl<J: Value> Drafts<J> {
    pub fn find(&self, id: &J) -> Option<usize> {
        self.open.iter().rposition(|stream| stream.id.same(id))
    }

    /// Opens a draft before the last `before` rows, voiding an earlier attempt at it.
    pub fn start(&mut self, chat: &mut Chat<J>, id: &J, attempt: i64, before: u32) {
        if self.open.iter().any(|stream| stream.id.same(id) && stream.attempt >= attempt) {
            return;
        }
        self.void(chat, id);
        if self.open.len() < limits::OPEN_ITEMS {
            self.open.push(Stream { id: id.clone(), attempt, next: Some(0) });
            chat.transcript.start_draft(id, id, before);
            chat.touch();
        }
    }

    /// Applies a delta. False where its draft or its attempt has not been started.
    pub fn append(&mut self, chat: &mut Chat<J>, id: &J, attempt: i64, frame: &J) -> bool {
        // The transcript's drafts are these, in the same order.
        let Some(index) = self.find(id) else { return false };
        let Some(stream) = self.open.get_mut(index) else { return false };
        if attempt != stream.attempt {
            return attempt < stream.attempt;
        }
        let Some(next) = stream.next else { return true };
        match (frame.integer("order"), frame.text("content")) {
            (Some(order), _) if order < next => {}
            (Some(order), Some(text)) if order == next => {
                stream.next = Some(next + 1);
                let is_reasoning = frame.field_is("kind", "reasoning");
                chat.transcript.append(index, &text, is_reasoning);
                let message_id = stream.id.clone();
                chat.emit(if is_reasoning {
                    Event::ReasoningDelta { text, message_id }
                } else {
                    Event::AssistantDelta { text, message_id }
                });
            }
            _ => {
                stream.next = None;
                chat.transcript.mark_incomplete(Some(id));
                chat.touch();
            }
        }
        true
    }

    /// Removes a draft, if there is one, for its stored event to take its place.
    pub fn retire(&mut self, chat: &mut Chat<J>, id: &J) -> bool {
        let found = self.find(id).map(|index| self.open.remove(index)).is_some();
        if found {
            chat.transcript.drop_draft(id);
        }
        found
    }

    /// Removes a draft that will never be stored.
    pub fn void(&mut self, chat: &mut Chat<J>, id: &J) {
        if self.retire(chat, id) {
            chat.emit(Event::AssistantReset { message_id: id.clone() });
        }
    }

    pub fn void_all(&mut self, chat: &mut Chat<J>) {
        while let Some(id) = self.open.first().map(|stream| stream.id.clone()) {
            self.void(chat, &id);
        }
    }
}
