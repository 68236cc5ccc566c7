//! Commands whose fate is not known yet, in the order they were given.

use super::{chat::Chat, command::Command, requests::Subject, snapshot::Delivery};
use crate::{
    Millis,
    client::Effect,
    error::{Code, Error},
    limits,
    value::Value,
};

/// A place that no command has. Whatever is done to it does nothing to the outbox.
pub const NO_ENTRY: usize = usize::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Queued,
    Sent(Millis),
    /// A message that the server has, and that still waits for the agent to be started.
    Stored,
}

pub struct Entry<J> {
    pub command: Command<J>,
    pub bytes: u32,
    pub progress: Progress,
    pub tries: u32,
    /// The newest request for input that the application can have meant.
    pub known_through: u32,
    /// An abort has overtaken it, so a message is stored but starts no run.
    pub aborted: bool,
    /// Nothing once the promise has been settled ahead of the command's fate.
    ticket: Option<J>,
}

impl<J: Value> Chat<J> {
    /// `max_message` is the protocol's limit for a message, in bytes.
    pub(super) fn enqueue(&mut self, command: Command<J>, bytes: u32, max_message: u32, ticket: J) {
        self.clear_error();
        if let Err(error) = command.check() {
            return self.refuse(ticket, &error);
        }
        let queued = self.outbox.iter().fold(bytes, |sum, entry| sum.saturating_add(entry.bytes));
        let refusal = if bytes > max_message {
            let message = "The message is over the server's limit. Shorten it or shrink its images";
            Some(Error::new(Code::TooLarge, message))
        } else if self.outbox.len() >= limits::OUTBOX_COMMANDS || queued > limits::OUTBOX_BYTES {
            let message = "The outbox holds 1,000 commands or 64 MiB. Wait for the connection";
            Some(Error::new(Code::QueueFull, message))
        } else {
            None
        };
        // Before the first connection, an answer can only mean what the history will show.
        let known_through = if self.was_ready { self.requests.last_serial } else { u32::MAX };
        if let Some(content) = command.content() {
            self.transcript.add_local(command.id(), content);
        }
        if let Some(request) =
            command.answers().and_then(|subject| self.requests.find(subject, u32::MAX))
        {
            request.answered = true;
        }
        let progress = Progress::Queued;
        self.outbox.push(Entry {
            command,
            bytes,
            progress,
            tries: 0,
            known_through,
            aborted: false,
            ticket: Some(ticket),
        });
        if let Some(error) = refusal {
            self.fail(self.outbox.len() - 1, &error);
        }
    }

    /// An answer from before the history means the call that `earlier` showed under its id, if any.
    pub(super) fn bind_early_answers(&mut self, earlier: &J) {
        for entry in &mut self.outbox {
            let Some(Subject { key, .. }) = entry.command.answers() else { continue };
            let shown = earlier.members().rfind(|row| row.get("toolCallId").same(key));
            let open = self.transcript.open_call(key);
            let is_reused = shown.zip(open).is_some_and(|(a, b)| !a.get("id").same(&b.get("id")));
            let newest = if is_reused { 0 } else { self.requests.last_serial };
            entry.known_through = entry.known_through.min(newest);
        }
    }

    /// Fails a command that never entered the outbox.
    pub fn refuse(&mut self, ticket: J, error: &Error) {
        let error = self.report(error);
        self.effects.push_back(Effect::Settle(ticket, Err(error)));
    }

    pub fn find_entry(&self, test: impl Fn(&Entry<J>) -> bool) -> Option<usize> {
        self.outbox.iter().position(test)
    }

    pub fn index_of(&self, id: &J) -> usize {
        self.find_entry(|entry| entry.command.id().same(id)).unwrap_or(NO_ENTRY)
    }

    pub fn set_progress(&mut self, index: usize, progress: Progress) {
        let Some(entry) = self.outbox.get_mut(index) else { return };
        entry.progress = progress;
        let delivery = match progress {
            Progress::Queued => Delivery::Queued,
            Progress::Sent(_) => {
                entry.tries += 1;
                Delivery::Sending
            }
            Progress::Stored => return,
        };
        self.transcript.mark(entry.command.id(), delivery);
        self.touch();
    }

    fn take(&mut self, index: usize) -> Option<Entry<J>> {
        self.touch();
        (index < self.outbox.len()).then(|| self.outbox.remove(index))
    }

    pub fn succeed(&mut self, index: usize) -> Option<Command<J>> {
        self.resolve(index);
        let Entry { command, .. } = self.take(index)?;
        self.transcript.mark(command.id(), Delivery::Delivered);
        Some(command)
    }

    /// Resolves a command's promise. The command stays, so that a failure still shows.
    pub fn resolve(&mut self, index: usize) {
        if let Some(ticket) = self.outbox.get_mut(index).and_then(|entry| entry.ticket.take()) {
            self.effects.push_back(Effect::Settle(ticket, Ok(J::undefined())));
        }
    }

    /// Marks the message, or shows again the request that the command was to answer.
    pub fn fail(&mut self, index: usize, error: &Error) {
        // Any other code would invite sending it again.
        let is_stored =
            self.outbox.get(index).is_some_and(|entry| entry.progress == Progress::Stored);
        let message = "The server has it, but the agent was not started. Send a further message";
        let error = if is_stored {
            &Error::new(Code::NotStarted, message).about(error.message)
        } else {
            error
        };
        let raised = self.report(error);
        self.fail_with(index, raised, error.code == Code::Unconfirmed);
    }

    fn fail_with(&mut self, index: usize, error: J, may_have_arrived: bool) {
        let Some(Entry { command, ticket, known_through, .. }) = self.take(index) else { return };
        let delivery = if may_have_arrived { Delivery::Unconfirmed } else { Delivery::Failed };
        self.transcript.mark(command.id(), delivery);
        if let Some(request) =
            command.answers().and_then(|subject| self.requests.find(subject, known_through))
        {
            (request.answered, request.approved) = (false, false);
        }
        if let Some(ticket) = ticket {
            self.effects.push_back(Effect::Settle(ticket, Err(error)));
        }
    }

    /// Fails everything, as the client ends with `error`.
    pub(super) fn abandon_outbox(&mut self, error: &J) {
        while let Some(entry) = self.outbox.first() {
            if entry.tries > 0 {
                self.fail(0, &Error::unconfirmed());
            } else {
                self.fail_with(0, error.clone(), false);
            }
        }
    }
}
