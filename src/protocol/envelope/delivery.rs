//! Sends commands to an envelope server and finds out their fate, with or without `ack`.

use super::{Envelope, events};
use crate::{
    Millis,
    agent::{
        chat::Chat,
        command::Command,
        outbox::{Entry, Progress},
        requests::Subject,
        snapshot::{Delivery, RunStatus},
    },
    client::Effect,
    connection::SocketId,
    error::{Code, Error},
    limits,
    value::Value,
};

/// Without `ack`, an event this long after a write shows that the link outlived the write.
const OUTLIVED: Millis = 1_000;
/// A command with no sign of arrival for this long is reported as unconfirmed.
const UNCONFIRMED_AFTER: Millis = 5_000;
/// With `ack`, long enough for a dead link to be replaced and the command to be sent again.
const UNACKNOWLEDGED_AFTER: Millis = 30_000;
/// An answer that came too late has no effect, so even its promise cannot wait for ever.
const LONGEST_TOOL: Millis = 900_000;

impl<J: Value> Envelope<J> {
    pub(super) fn send_commands(&mut self, chat: &mut Chat<J>, socket: SocketId) {
        // Commands go out in order, so the last one tells whether any is left.
        if chat.outbox.last().is_some_and(|entry| entry.progress == Progress::Queued) {
            for index in 0..chat.outbox.len() {
                let queued =
                    chat.outbox.get(index).filter(|entry| entry.progress == Progress::Queued);
                let Some(entry) = queued else { continue };
                chat.effects.push_back(Effect::Command(socket, J::from_data(&entry.command)));
                chat.link.expect_reply(entry.bytes);
                chat.set_progress(index, Progress::Sent(chat.now()));
            }
        }
        // The server may be silent until it has every answer, and a loop may await one at a time.
        if !self.features.ack && chat.requests.open.iter().any(|request| !request.answered) {
            for index in 0..chat.outbox.len() {
                if chat.outbox.get(index).is_some_and(|entry| entry.command.answers().is_some()) {
                    chat.resolve(index);
                }
            }
        }
        while let Some((index, _)) = self.overdue_at(chat).filter(|(_, at)| *at <= chat.now()) {
            if !self.features.ack && self.overdue.len() < limits::OUTBOX_COMMANDS {
                self.overdue.extend(chat.outbox.get(index).map(|entry| entry.command.id().clone()));
            }
            chat.fail(index, &Error::unconfirmed());
        }
    }

    /// The socket is gone, with whatever was written to it.
    pub(super) fn recall_commands(&mut self, chat: &mut Chat<J>) {
        self.overdue.clear();
        let is_sent = |progress| matches!(progress, Progress::Sent(_));
        while let Some(index) = chat.find_entry(|entry| is_sent(entry.progress)) {
            if self.features.ack {
                chat.set_progress(index, Progress::Queued);
            } else {
                chat.fail(index, &Error::unconfirmed());
            }
        }
    }

    /// With no `ack`, an event confirms a command unless it may have been on its way already.
    pub(super) fn infer_arrivals(&mut self, chat: &mut Chat<J>, event: &J) {
        for id in self.overdue.drain(..) {
            chat.transcript.mark(&id, Delivery::Delivered);
            chat.clear_error();
        }
        if chat.outbox.is_empty() {
            return;
        }
        let ends_run = event.field_is("type", "run-finished");
        let ends_wait = ends_run && !event.field_is("status", "awaiting-input");
        let result_of =
            event.field_is("type", "tool-result").then(|| events::result_key(chat, event));
        let was_quiet = chat.run_status != RunStatus::Running;
        let has_arrived = |entry: &Entry<J>| {
            let Progress::Sent(at) = entry.progress else { return false };
            let is_answered = match entry.command.answers() {
                Some(Subject { key, .. }) => {
                    ends_wait || result_of.as_ref().is_some_and(|call| call.same(key))
                }
                None => ends_run && entry.command.content().is_none(),
            };
            is_answered || was_quiet || chat.now() - at >= OUTLIVED
        };
        // A socket keeps its order, so the commands before one that has arrived have arrived too.
        for _ in 0..chat.outbox.iter().rposition(has_arrived).map_or(0, |last| last + 1) {
            confirm(chat, 0);
        }
    }

    pub(super) fn handle_error(chat: &mut Chat<J>, frame: &J) {
        let error = Error::new(Code::Refused, "The server reported an error")
            .about(&frame.detail("code"))
            .about(": ")
            .about(&frame.detail("message"));
        let id = frame.get("id");
        chat.fail(chat.index_of(&id), &error);
        // The refusal may come after the message was taken for delivered.
        chat.transcript.mark(&id, Delivery::Failed);
    }

    /// The oldest command that time alone can put in doubt, and when. Without `ack`, silence after
    /// an approval is only a tool at work.
    pub(super) fn overdue_at(&self, chat: &Chat<J>) -> Option<(usize, Millis)> {
        let urgent =
            chat.find_entry(|entry| self.features.ack || entry.command.answers().is_none());
        let index = urgent.unwrap_or(0);
        let entry = chat.outbox.get(index)?;
        let Progress::Sent(at) = entry.progress else { return None };
        let patience = match (self.features.ack, urgent) {
            (true, _) => UNACKNOWLEDGED_AFTER,
            (_, Some(_)) => UNCONFIRMED_AFTER,
            (_, None) => LONGEST_TOOL,
        };
        Some((index, at + patience + crate::upload_time(entry.bytes)))
    }
}

pub(super) fn confirm<J: Value>(chat: &mut Chat<J>, index: usize) {
    let known_through = chat.outbox.get(index).map_or(0, |entry| entry.known_through);
    if let Some(command) = chat.succeed(index)
        && let Some(subject) = command.answers()
        && chat.requests.find(subject, known_through).is_some()
    {
        events::resolve(chat, subject, Some(!matches!(command, Command::RejectTool { .. })));
    }
}
