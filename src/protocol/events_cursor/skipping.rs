//! Passes over what precedes the cursor in a replay of the whole log, but not over live events.

use super::EventsCursor;
use crate::{Millis, protocol::Novelty, value::Value};

impl<J: Value> EventsCursor<J> {
    pub(super) fn skip(&mut self, event: &J, id: &J, now: Millis) -> Novelty {
        let pass = &mut self.pass;
        let time = event.get("timestamp").as_time();
        // After `/navigate` the leaf may lie before the cursor, and have old children.
        let is_past_leaf = pass.snapshot_time.is_some() && pass.leaf.is_none();
        let may_be_live = !is_past_leaf || time >= pass.snapshot_time;
        // A live event descends from the leaf. The replay's last page may be older than it.
        if let Some(tip) =
            pass.tip.as_mut().filter(|tip| may_be_live && event.get("parent_id").same(tip))
        {
            if !event.get("key").exists() {
                *tip = id.clone();
            }
            return self.remember(id);
        }
        pass.replayed_at = now;
        let is_leaf = pass.leaf.take_if(|leaf| id.same(leaf)).is_some();
        // Any settled event will do, since the server may be unable to read the first.
        let is_settled = pass.skip_through.as_ref().is_some_and(|anchor| id.same(anchor))
            || self.settled.iter().any(|settled| settled.id.same(id));
        // So will a later one that follows the leaf, or is replayed as the child of a settled one.
        let parent = event.text("parent_id").filter(|_| time < pass.snapshot_time);
        let is_beyond = self.settled.iter().any(|settled| {
            let is_child = parent.as_ref().is_some_and(|parent| parent.same(&settled.id));
            (is_leaf || is_past_leaf || is_child) && time >= settled.timestamp.as_time()
        });
        if is_settled || is_beyond {
            (pass.skip_through, pass.after_leaf) = (None, is_leaf.then_some(0));
            self.origin = id.clone();
        }
        if is_beyond && !is_settled { self.remember(id) } else { Novelty::Old }
    }
}
