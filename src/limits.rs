//! The limits that `docs/guarantees.md` states.

const MIB: u32 = 1024 * 1024;

/// Characters in an incoming frame that is parsed.
pub const INCOMING_FRAME: u32 = 64 * MIB;
/// Bytes in an outgoing frame; the Agent Server closes the socket above this.
pub const OUTGOING_FRAME: u32 = 16 * MIB;
/// Bytes in a message to the Agent Server, whose events must fit in 4 MiB with their metadata.
pub const AGENT_SERVER_MESSAGE: u32 = 4 * MIB - 64 * 1024;

pub const OUTBOX_COMMANDS: usize = 1_000;
pub const OUTBOX_BYTES: u32 = 64 * MIB;

/// Events kept for an `events()` loop that has not started.
pub const IDLE_BACKLOG: usize = 10_000;
/// Events kept for a loop that has fallen behind.
pub const READER_BACKLOG: usize = 100_000;

/// Sends of a raw stream that are kept to be matched with their echoes.
pub const TRACKED_SENDS: usize = 64;
/// Event ids that are remembered at least; twice as many at most.
pub const REMEMBERED_IDS: u32 = 50_000;
/// Frames held while an earlier one is missing.
pub const EARLY_FRAMES: usize = 10_000;
/// Drafts, tool calls and requests for input that can be open at once, of each.
pub const OPEN_ITEMS: usize = 1_000;
