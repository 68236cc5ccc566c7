//! The user's messages, from the moment they are typed.

use super::{Open, Transcript, find, keep, rows::build};
use crate::{
    agent::{
        command::text_of,
        snapshot::{Delivery, Item},
    },
    value::Value,
};

impl<J: Value> Transcript<J> {
    pub fn add_local(&mut self, id: &J, content: &J) {
        let row = user_row(id, content, Delivery::Queued, None);
        self.rows.float(&row);
        keep(&mut self.local, Open { key: id.clone(), row });
    }

    /// A message floats at the end until its fate is known, and then stays where it is.
    pub fn mark(&mut self, id: &J, delivery: Delivery) {
        let Some(Open { row, .. }) = self.local.iter_mut().rfind(|open| open.key.same(id)) else {
            return;
        };
        let new = user_row(id, &row.get("content"), delivery, None);
        if !matches!(delivery, Delivery::Queued | Delivery::Sending) && self.rows.is_floating(row) {
            self.rows.remove(row);
            self.rows.place(&new, 0);
            *row = new;
        } else {
            self.rows.replace(row, new);
        }
    }

    pub fn is_local(&self, id: &J) -> bool {
        find(&self.local, id).is_some()
    }

    pub fn remove_local(&mut self, id: &J) {
        if let Some(index) = find(&self.local, id) {
            self.rows.remove(&self.local.remove(index).row);
        }
    }

    /// A message that the server has stored. It takes the place of this client's own with that id.
    pub fn add_user(&mut self, id: &J, content: &J, raw: Option<&J>) {
        self.remove_local(id);
        self.rows.place(&user_row(id, content, Delivery::Delivered, raw), 0);
    }

    /// Adds the messages of an earlier transcript that the server's replay did not bring.
    pub fn keep_undelivered(&mut self, earlier: &J) {
        let replayed = self.rows.publish();
        for row in earlier.members() {
            let (delivery, text) = (row.get("delivery"), row.get("text"));
            let copies = |rows: &J| {
                let is_copy =
                    |row: &J| row.field_is("delivery", "delivered") && row.get("text").same(&text);
                rows.members().filter(is_copy).count()
            };
            if delivery.is("failed")
                || (delivery.is("unconfirmed") && copies(&replayed) <= copies(earlier))
            {
                self.rows.place(&row, 0);
            }
        }
    }
}

fn user_row<J: Value>(id: &J, content: &J, delivery: Delivery, raw: Option<&J>) -> J {
    build(&Item::User { id, text: &text_of(content), content, delivery, raw })
}
