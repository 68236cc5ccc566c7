//! Puts the stored events in order, whether the socket or REST brings them.

use super::log::Log;
use crate::{
    agent::{chat::Chat, event::GapReason},
    error::Error,
    protocol::{
        recent_ids::RecentIds,
        sequence::{Offer, Sequence},
    },
    value::Value,
};

const RECENT_IDS: u32 = 1_000;

pub struct Reader<J> {
    pub log: Log<J>,
    sequence: Sequence<J>,
    /// The last event that was read: REST pages by id.
    last: Option<(i64, J)>,
    /// REST has no numbers and leaves out what it cannot read, so counting can fall short, and
    /// the socket then brings an event again.
    read: RecentIds<J>,
}

impl<J: Value> Default for Reader<J> {
    fn default() -> Self {
        let mut sequence = Sequence::default();
        sequence.start_after(-1);
        Self { log: Log::default(), sequence, last: None, read: RecentIds::new(RECENT_IDS) }
    }
}

impl<J: Value> Reader<J> {
    pub fn cursor(&self) -> i64 {
        self.sequence.cursor().unwrap_or(-1)
    }

    pub fn has_hole(&self) -> bool {
        self.sequence.has_hole()
    }

    pub fn last_id(&self) -> Option<&J> {
        self.last.as_ref().map(|(_, id)| id)
    }

    /// Whether an event was among the last ones read.
    pub fn has_read(&self, id: &J) -> bool {
        self.read.has(id)
    }

    pub fn begin(&mut self) {
        self.sequence.begin();
    }

    /// The server's log is shorter than what was read of it: it is another log.
    pub fn start_over(&mut self, chat: &mut Chat<J>) {
        self.log.run.drafts.void_all(chat);
        *self = Self::default();
        self.sequence.rewind();
        self.sequence.start_after(-1);
        chat.gap(GapReason::NotReplayed);
        chat.begin_history();
    }

    fn lose_event(&mut self, chat: &mut Chat<J>, reason: GapReason) {
        self.log.run.unsure = true;
        chat.gap(reason);
    }

    /// Gives up the next event, which neither the socket nor REST can bring.
    pub fn step_over(&mut self, chat: &mut Chat<J>) {
        self.sequence.skip();
        self.lose_event(chat, GapReason::TooLarge);
    }

    /// Passes an oversized event that REST has brought already, under too low a number.
    pub fn recount(&mut self) {
        self.sequence.skip();
        self.last.iter_mut().for_each(|(seq, _)| *seq += 1);
    }

    pub fn offer(&mut self, chat: &mut Chat<J>, seq: i64, event: J) {
        match self.sequence.offer(seq, event) {
            Offer::Next(event) => self.apply(chat, seq, event),
            Offer::AfterGap(event) => {
                self.lose_event(chat, GapReason::NotReplayed);
                self.apply(chat, seq, event);
            }
            Offer::Early | Offer::EarlyAgain => return chat.link.replace(),
            Offer::Known => return,
        }
        chat.link.progress();
        self.apply_held(chat);
    }

    pub fn end_replay(&mut self, chat: &mut Chat<J>) {
        while self.sequence.skip_unfilled() {
            self.lose_event(chat, GapReason::NotReplayed);
            self.apply_held(chat);
        }
    }

    fn apply_held(&mut self, chat: &mut Chat<J>) {
        while let Some((seq, event)) = self.sequence.pop() {
            self.apply(chat, seq, event);
        }
    }

    fn apply(&mut self, chat: &mut Chat<J>, seq: i64, event: J) {
        let Some(id) = event.text("id") else {
            self.log.run.unsure = true;
            chat.report(&Error::invalid_frame());
            return;
        };
        self.last = Some((seq, id.clone()));
        if !self.read.add(&id) {
            // It has come under two numbers, so REST has left an event out. If that was a status,
            // a new socket's snapshot will tell.
            if !std::mem::replace(&mut self.log.run.unsure, true) {
                chat.link.replace();
            }
            return;
        }

        self.log.apply(chat, seq, id, event);
    }

    /// Reads a page that was asked for from `from`. Nothing where it is not that page, and
    /// otherwise whether it is the last.
    pub fn read_page(&mut self, chat: &mut Chat<J>, from: Option<J>, page: &J) -> Option<bool> {
        let items = Some(page.get("items")).filter(J::is_list)?;
        // The server starts from the top when it does not know the id.
        if let Some(id) = &from {
            items.members().next().filter(|first| first.get("id").same(id))?;
        }
        // The socket may have come further meanwhile, so counting begins after the last event read.
        let mut seq = self.last.is_none().then_some(0);
        for event in items.members() {
            let (id, before) = (event.get("id"), self.cursor());
            if let Some(seq) = seq {
                self.offer(chat, seq, event);
            }
            seq = match &self.last {
                Some((at, last)) if last.same(&id) => Some(at + 1),
                _ => seq.filter(|_| self.cursor() == before).map(|seq| seq + 1),
            };
        }
        let is_last = !page.get("next_page_id").is_string();
        (is_last || items.length() > 1).then_some(is_last)
    }
}
