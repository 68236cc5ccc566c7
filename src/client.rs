//! The contract between a client's machine and whatever performs its I/O.

use crate::{
    Millis,
    connection::{Connection, Farewell, SocketId},
    endpoint::SocketKind,
    error::Error,
    protocol::rest::Request,
    stream::Callback,
};

/// A message from a socket: the platform's event, and its `data`.
#[derive(Clone)]
pub struct Frame<J> {
    pub event: J,
    pub data: J,
}

/// What the core needs to know of the URL that is about to be dialled.
pub struct Address {
    /// The URL without its query: what a cursor is valid for.
    pub base: String,
    pub kind: Option<SocketKind>,
    /// The replay that the caller's own query asks for.
    pub replay: OwnReplay,
    /// The `resume` option.
    pub resume: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OwnReplay {
    None,
    All,
    Part,
}

/// Replay parameters that take the place of any in the URL.
pub enum Replay<J> {
    All,
    Since(J),
    AfterSeq(i64),
}

pub enum Effect<J> {
    /// Resolve the address and the key, and create the socket.
    Dial(SocketId),
    /// Write a string as it is, and anything else as JSON.
    Send(SocketId, J),
    /// Write a command frame, through the application's `encodeCommand`.
    Command(SocketId, J),
    Release(SocketId, Farewell),
    /// Call the application. Without a value, the platform's event has to be made up.
    Notify(Callback, Option<J>),
    Fetch(u32, Request<J>),
    /// Withdraw a request. A browser sends one again by itself if its connection drops unanswered.
    Cancel(u32),
    /// Settle the promise that a ticket stands for.
    Settle(J, Result<J, J>),
    /// Tell the subscribers of a new snapshot.
    Publish(J),
}

/// Socket events other than frames, the time and page signals go straight to the connection.
pub trait Client<J> {
    fn link(&mut self) -> &mut Connection<J>;
    /// Chooses the replay for a socket that is about to be created.
    fn plan_dial(&mut self, address: Address) -> Result<Option<Replay<J>>, Error>;
    fn handle_frame(&mut self, socket: SocketId, frame: Frame<J>);
    /// After a frame: that there is nothing to poll, and that the deadline is no earlier.
    fn is_settled(&self) -> bool {
        false
    }
    /// To be called once `deadline` has come.
    fn handle_timer(&mut self);
    fn poll(&mut self) -> Option<Effect<J>>;
    /// Valid once `poll` has returned nothing.
    fn deadline(&self) -> Option<Millis>;
}
