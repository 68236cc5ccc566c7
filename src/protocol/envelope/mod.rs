//! The envelope protocol: the handshake, and the order of events.

mod delivery;
mod events;

use super::sequence::{Offer, Sequence};
use crate::{
    Millis,
    agent::{Protocol, chat::Chat, event::GapReason, snapshot::RunStatus},
    client::Replay,
    connection::Checks,
    earliest,
    error::{Code, Error},
    limits,
    value::Value,
};
use serde::Serialize;

/// A history whose last event has not come by then is shown as it is.
const HISTORY_STALLED: Millis = 3_000;
/// Without `resume`, a run that is silent this long after a reconnect may have ended unheard.
const RUN_UNHEARD: Millis = 5_000;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
enum Control<'a, J> {
    Open {
        protocol_version: &'static str,
        config: &'a J,
        #[serde(skip_serializing_if = "Option::is_none")]
        session_api_key: Option<&'a J>,
        #[serde(skip_serializing_if = "Option::is_none")]
        after_seq: Option<f64>,
    },
    Ping,
}

#[derive(Clone, Copy, Default)]
struct Features {
    resume: bool,
    ack: bool,
    ping: bool,
}

pub struct Envelope<J> {
    config: J,
    /// Those of the latest `ready`.
    features: Features,
    ready: bool,
    sequence: Sequence<J>,
    asked_after: Option<i64>,
    replayed_through: Option<i64>,
    /// The last event from before `connect()`, until it has come.
    history_through: Option<i64>,
    history_stalls_at: Option<Millis>,
    /// Without `resume`: the last `seq`, and whether the socket has changed since.
    last_seq: Option<i64>,
    reconnected: bool,
    gap_at: Option<Millis>,
    /// Without `ack`: messages reported as unconfirmed, which a slow server may yet act on.
    overdue: Vec<J>,
}

impl<J: Value> Envelope<J> {
    pub fn new(config: J) -> Self {
        Self {
            config,
            features: Features::default(),
            ready: false,
            sequence: Sequence::default(),
            asked_after: None,
            replayed_through: None,
            history_through: None,
            history_stalls_at: None,
            last_seq: None,
            reconnected: false,
            gap_at: None,
            overdue: Vec::new(),
        }
    }

    fn handle_ready(&mut self, chat: &mut Chat<J>, frame: &J) {
        if !is_version_one(&frame.get("protocolVersion")) {
            let message = "The server speaks another protocolVersion than 1. Update one of them";
            return chat.link.fail(Error::new(Code::ProtocolMismatch, message));
        }
        let listed = frame.get("features");
        let has = |name| listed.members().any(|feature| feature.is(name));
        self.features = Features { resume: has("resume"), ack: has("ack"), ping: has("ping") };
        self.ready = true;
        chat.link.awaits_ready = false;
        chat.tools = Some(frame.get("tools")).filter(J::is_list).unwrap_or_else(J::list);
        chat.touch();

        // Only a server that acts on an id once may be sent a command again.
        while let Some(index) = chat.find_entry(|entry| entry.tries > 0)
            && !self.features.ack
        {
            chat.fail(index, &Error::unconfirmed());
        }

        let (first, through) = (!chat.was_ready, frame.integer("throughSeq"));
        (self.reconnected, self.replayed_through) = (!first, through);
        let was_cut_short =
            !first && !self.features.resume && chat.run_status == RunStatus::Running;
        self.gap_at = was_cut_short.then(|| chat.now() + RUN_UNHEARD);
        // A log that is shorter than what was read of it is another log.
        let shrank = self.features.resume && through.is_some() && through < self.asked_after;
        if (self.features.resume && first) || shrank {
            chat.begin_history();
            self.history_through = through;
        }
        chat.ready(frame.text("sessionId"));
        if shrank {
            chat.gap(GapReason::NotReplayed);
            self.sequence.rewind();
            chat.link.replace();
        }
        if self.history_through.is_none_or(|through| through < 1) {
            chat.end_history();
        }
        self.history_stalls_at = chat.in_history.then(|| chat.now() + HISTORY_STALLED);
    }

    fn handle_event(&mut self, chat: &mut Chat<J>, seq: Option<i64>, event: J) {
        let Some(seq) = seq.filter(|_| self.features.resume) else {
            self.follow(chat, seq);
            return self.apply(chat, None, event);
        };
        match self.sequence.offer(seq, event) {
            Offer::Next(event) => self.apply(chat, Some(seq), event),
            Offer::AfterGap(event) => {
                lose_events(chat);
                self.apply(chat, Some(seq), event);
            }
            Offer::Early | Offer::EarlyAgain => return chat.link.replace(),
            Offer::Known => return,
        }
        chat.link.progress();
        while let Some((seq, event)) = self.sequence.pop() {
            self.apply(chat, Some(seq), event);
        }
    }

    /// Without `resume`, `seq` can only reveal a gap.
    fn follow(&mut self, chat: &mut Chat<J>, seq: Option<i64>) {
        let last = std::mem::replace(&mut self.last_seq, seq);
        self.gap_at = None;
        let continues = seq.is_some() && seq == last.map(|last| last + 1);
        if continues {
            chat.link.progress();
        }
        let skips = last.is_some() && seq > last && !continues;
        if (std::mem::take(&mut self.reconnected) && !continues) || skips {
            lose_events(chat);
        }
    }

    fn apply(&mut self, chat: &mut Chat<J>, seq: Option<i64>, event: J) {
        let history = self.history_through.zip(seq);
        chat.in_history = history.is_some_and(|(through, seq)| seq <= through);
        // A replayed event is older than any command on this socket.
        let is_replayed = seq.is_some() && seq <= self.replayed_through;
        if !self.features.ack && !is_replayed {
            self.infer_arrivals(chat, &event);
        }
        if events::apply(chat, event).is_none() {
            chat.report(&Error::invalid_frame());
        }
        if history.is_some_and(|(through, seq)| seq >= through) {
            self.history_through = None;
            chat.end_history();
        }
        self.history_stalls_at = chat.in_history.then(|| chat.now() + HISTORY_STALLED);
    }
}

fn is_version_one<J: Value>(version: &J) -> bool {
    let text = version.as_string().unwrap_or_default();
    let is_number = version.as_number().is_some_and(|number| (1.0..2.0).contains(&number));
    is_number || matches!(text.as_bytes(), [b'1'] | [b'1', b'.', ..]) || !version.exists()
}

fn lose_events<J: Value>(chat: &mut Chat<J>) {
    chat.gap(GapReason::NotReplayed);
    chat.transcript.mark_incomplete(None);
}

impl<J: Value> Protocol<J> for Envelope<J> {
    fn max_message(&self) -> u32 {
        limits::OUTGOING_FRAME
    }

    fn replay(&self) -> Option<Replay<J>> {
        None
    }

    fn first_frame(&mut self, key: &J) -> Option<J> {
        self.asked_after = self.sequence.cursor();
        Some(J::from_data(&Control::Open {
            protocol_version: "1",
            config: &self.config,
            session_api_key: key.exists().then_some(key),
            after_seq: self.asked_after.map(|seq| seq as f64),
        }))
    }

    fn probe(&self) -> J {
        J::from_data(&Control::<J>::Ping)
    }

    fn begin(&mut self, chat: &mut Chat<J>) {
        self.sequence.begin();
        chat.link.awaits_ready = true;
    }

    fn handle_frame(&mut self, chat: &mut Chat<J>, frame: J) -> bool {
        if frame.field_is("type", "event") {
            let (run_status, was_history) = (chat.run_status, chat.in_history);
            self.handle_event(chat, frame.integer("seq"), frame.get("event"));
            return chat.run_status == run_status && chat.in_history == was_history;
        }
        let kind = frame.get("type");
        if kind.is("ready") {
            if !self.ready {
                self.handle_ready(chat, &frame);
            }
        } else if kind.is("ack") {
            delivery::confirm(chat, chat.index_of(&frame.get("id")));
        } else if kind.is("error") {
            Self::handle_error(chat, &frame);
        } else if !kind.is_string() {
            chat.report(&Error::invalid_frame());
        }
        false
    }

    fn handle_loss(&mut self, chat: &mut Chat<J>, _: &J) {
        self.ready = false;
        self.recall_commands(chat);
    }

    fn advance(&mut self, chat: &mut Chat<J>) {
        let Some(socket) = chat.link.open_socket().filter(|_| self.ready) else { return };
        let Features { resume, ack, ping } = self.features;
        chat.link.checks = Checks {
            after_send: ack || ping,
            unprompted: resume || ping,
            probe: ping,
            idle: chat.run_status != RunStatus::Running,
        };
        self.send_commands(chat, socket);
        if self.history_stalls_at.take_if(|at| *at <= chat.now()).is_some() {
            chat.end_history();
        }
        if self.gap_at.take_if(|at| *at <= chat.now()).is_some() {
            self.reconnected = false;
            lose_events(chat);
            chat.touch();
        }
    }

    fn deadline(&self, chat: &Chat<J>) -> Option<Millis> {
        earliest(
            self.overdue_at(chat).map(|(_, at)| at),
            earliest(self.history_stalls_at, self.gap_at).filter(|_| self.ready),
        )
    }
}
