//! Sends commands to an envelope server and finds out their fate, with or without `ack`.

use super::{Envelope, events};
use crate::{
    Millis,
    agent::{
        chat::Chat,
        command::Command,
        outbox::Progress,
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
        while let Some(entry) = chat.outbox.first()
            && let Progress::Sent(at) = entry.progress
        {
            let answers = match &entry.command {
                Command::Abort { .. } => event.field_is("type", "run-finished"),
                command => command.answers().is_some_and(|Subject { key, .. }| {
                    event.field_is("type", "tool-result") && event.get("toolCallId").same(key)
                }),
            };
            let was_quiet = chat.run_status != RunStatus::Running;
            if !(answers || was_quiet || chat.now() - at >= OUTLIVED) {
                return;
            }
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
