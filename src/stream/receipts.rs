//! The sends on a socket that the Agent Server has neither echoed nor refused.

use crate::{
    agent::command::{as_blocks, is_same_content},
    limits, shift,
    value::Value,
};

pub struct Receipts<J> {
    /// The latest, oldest first. They are parsed only once an echo comes.
    sent: Vec<J>,
    /// Older ones, which are only counted.
    earlier: u32,
}

impl<J> Default for Receipts<J> {
    fn default() -> Self {
        Self { sent: Vec::new(), earlier: 0 }
    }
}

impl<J: Value> Receipts<J> {
    pub fn missing(&self) -> u32 {
        self.earlier + self.sent.len() as u32
    }

    pub fn expect(&mut self, data: &J) {
        if self.sent.len() == limits::TRACKED_SENDS {
            shift(&mut self.sent);
            self.earlier += 1;
        }
        self.sent.push(data.clone());
    }

    /// Most frames are ruled out by their text, in which a string's own quotes are escaped.
    pub fn read(&mut self, text: &J) {
        if self.sent.is_empty() {
            return;
        }
        let mut answered = 0;
        if text.contains(r#""llm_message""#) {
            let frame = text.parse().unwrap_or_else(J::undefined);
            let event = frame.get("event").present().unwrap_or(frame);
            let stored = event.get("llm_message").get("content");
            let is_echoed = |sent: &J| {
                let content = sent.parse().map_or_else(J::undefined, |sent| sent.get("content"));
                is_same_content(&as_blocks(content), &stored)
            };
            if event.field_is("source", "user") && stored.is_list() {
                answered = self.sent.iter().position(is_echoed).map_or(0, |index| index + 1);
            }
        } else if text.contains(r#""ServerErrorEvent""#) || text.contains(r#"{"type":"error""#) {
            answered = usize::from(self.earlier == 0);
            self.earlier = self.earlier.saturating_sub(1);
        }
        // The server takes a socket's frames in order, so an echo also answers for earlier sends.
        for _ in 0..answered {
            shift(&mut self.sent);
            self.earlier = 0;
        }
    }
}
