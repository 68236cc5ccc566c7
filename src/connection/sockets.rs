//! What the connection makes of its sockets' events.

use super::{Connection, Farewell, LinkEvent, Next, Phase, SocketId, events, watch::Watch};
use crate::{
    Millis,
    client::Frame,
    error::{Code, Error},
    value::Value,
};
use std::mem;

/// The Agent Server waits 10 s for a key, so a socket that lasts this long had a good one.
const KEY_ACCEPTED_AFTER: Millis = 15_000;

impl<J: Value> Connection<J> {
    pub fn handle_open(&mut self, socket: SocketId, event: J, key: J) {
        let now = self.now;
        let ready_by = match self.phase {
            Phase::Dialing { socket: id, since } if id == socket => {
                Some(since + self.settings.handshake_timeout)
            }
            _ => None,
        };
        let standing_by = self.standby() == Some(socket)
            && self.watch().is_some_and(|watch| watch.standby_opened(now));
        if ready_by.is_some() || standing_by {
            self.key = key;
            self.events.push(LinkEvent::Greet(socket));
        }
        if let Some(ready_by) = ready_by {
            self.phase = Phase::Open { socket, since: now, ready_by, watch: Watch::new(now) };
            self.events.push(LinkEvent::Opened(event));
        }
    }

    /// Returns the frame if it comes from the socket in charge.
    pub fn handle_frame(&mut self, socket: SocketId, frame: Frame<J>) -> Option<Frame<J>> {
        let now = self.now;
        if self.socket() == Some(socket) {
            if self.watch().is_some_and(|watch| !watch.replacing) {
                self.end_check();
            }
            return Some(frame);
        }
        if self.standby() == Some(socket) {
            let watch = self.watch()?;
            watch.standby_spoke(frame, now);
            if watch.replacing && watch.has_standby_spoken() {
                self.take_over();
            }
        }
        None
    }

    pub fn handle_error(&mut self, socket: SocketId, event: J) {
        if self.standby() == Some(socket) {
            self.standby_failed();
        } else if self.open_socket() == Some(socket) {
            self.events.push(LinkEvent::Faltered(event));
        } else if self.socket() == Some(socket) {
            // Node's own WebSocket fires no `close` after a refused handshake.
            let message = "WebSocket connection failed. Check the address, id and server";
            let error = Error::new(Code::ConnectionLost, message);
            self.lose(Some(error), Some(event), Farewell::Failed, Next::BackOff);
        }
    }

    /// `has_new_key`: the application has given another key than this socket's.
    pub fn handle_close(
        &mut self,
        socket: SocketId,
        event: J,
        code: u16,
        reason: &str,
        has_new_key: bool,
    ) {
        if self.standby() == Some(socket) {
            self.standby_failed();
        } else if self.socket() == Some(socket) {
            let (error, is_final) = events::close_error::<J>(code, reason);
            self.key_retried &= !matches!(self.phase, Phase::Open { since, .. } if self.now - since > KEY_ACCEPTED_AFTER);
            let fresh_key = code == events::AUTH_FAILED
                && (self.settings.fresh_keys || has_new_key)
                && !mem::replace(&mut self.key_retried, true);
            let next = match (fresh_key, is_final) {
                (true, _) => Next::Retry(0),
                (_, true) => Next::GiveUp,
                _ => Next::BackOff,
            };
            // A close counts as one of an open socket, even where no `open` came first.
            self.lose(error, Some(event), Farewell::Gone, next);
            if let Some(LinkEvent::Lost(loss)) = self.events.last_mut() {
                loss.was_open = true;
            }
        }
    }

    /// The socket could not be created or written to.
    pub fn handle_failure(&mut self, socket: SocketId, error: Error) {
        if self.standby() == Some(socket) {
            self.standby_failed();
        } else if self.socket() == Some(socket) {
            // A WebSocket constructor may yet be installed.
            let may_pass = error.code.retryable() || error.code == Code::NoWebsocket;
            let next = if may_pass { Next::BackOff } else { Next::GiveUp };
            self.lose(Some(error), None, Farewell::Silent, next);
        }
    }
}
