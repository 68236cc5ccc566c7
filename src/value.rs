//! The handle through which the core reads and builds data that stays in the JavaScript heap.

use crate::{Millis, error::Error};
use serde::Serialize;

/// A JSON-like value. Clones share the value. No method may run application code.
pub trait Value: Clone + Serialize + 'static {
    fn undefined() -> Self;
    fn string(text: &'static str) -> Self;
    fn number(number: f64) -> Self;
    fn from_data(data: &impl Serialize) -> Self;
    /// The error as applications see it, with `secret` masked.
    fn from_error(error: &Error, secret: &Self) -> Self;
    /// The value that this JSON text holds.
    fn parse(&self) -> Option<Self>;
    fn frozen(self) -> Self;

    /// A field, or undefined where there is none or this is no object.
    fn get(&self, key: &'static str) -> Self;
    fn is(&self, word: &'static str) -> bool;
    /// Strings and numbers compare by value, objects by identity.
    fn same(&self, other: &Self) -> bool;
    /// Neither undefined nor null.
    fn exists(&self) -> bool;
    fn is_string(&self) -> bool;
    fn is_list(&self) -> bool;
    fn as_bool(&self) -> Option<bool>;
    fn as_number(&self) -> Option<f64>;
    fn as_string(&self) -> Option<String>;

    /// The length of a string or list; zero for anything else.
    fn length(&self) -> u32;
    fn contains(&self, part: &'static str) -> bool;
    /// This string followed by a string or number, in constant time.
    fn concat(&self, more: &Self) -> Self;
    /// An Agent Server timestamp on the server's own clock.
    fn as_time(&self) -> Option<Millis>;
    fn from_time(time: Millis) -> Self;

    fn list() -> Self;
    fn at(&self, index: u32) -> Self;
    /// Searches a list from its end.
    fn position(&self, item: &Self) -> Option<u32>;
    fn insert(&self, index: u32, item: &Self);
    fn replace(&self, index: u32, item: &Self);
    fn remove(&self, index: u32, count: u32);
    fn copy(&self) -> Self;

    fn set() -> Self;
    fn has(&self, member: &Self) -> bool;
    fn add(&self, member: &Self);

    fn present(self) -> Option<Self> {
        self.exists().then_some(self)
    }

    // The next four are what a frame costs, so the browser's handle does each in one step.

    /// As `parse`, for a text of at most this length.
    fn parse_within(&self, limit: u32) -> Option<Self> {
        (self.length() <= limit).then(|| self.parse()).flatten()
    }

    fn field_is(&self, key: &'static str, word: &'static str) -> bool {
        self.get(key).is(word)
    }

    /// A field that is a string.
    fn text(&self, key: &'static str) -> Option<Self> {
        Some(self.get(key)).filter(Self::is_string)
    }

    /// A field that is a number, kept within the range where adding one is exact.
    fn integer(&self, key: &'static str) -> Option<i64> {
        to_integer(self.get(key).as_number()?)
    }

    /// A string field copied out for an error message; empty where there is none.
    fn detail(&self, key: &'static str) -> String {
        self.get(key).as_string().unwrap_or_default()
    }

    /// The members of a list; none for anything else.
    fn members(&self) -> impl DoubleEndedIterator<Item = Self> {
        let length = if self.is_list() { self.length() } else { 0 };
        (0..length).map(|index| self.at(index))
    }

    fn push(&self, item: &Self) {
        self.insert(self.length(), item);
    }
}

pub fn to_integer(number: f64) -> Option<i64> {
    (number.abs() < 9e15).then_some(number as i64)
}

/// Decimal digits, without the weight of `core::fmt`.
pub fn digits<J: Value>(number: f64) -> String {
    J::string("").concat(&J::number(number)).as_string().unwrap_or_default()
}
