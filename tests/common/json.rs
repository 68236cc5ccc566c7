//! A native `Value` that behaves like the JavaScript heap: clones share, objects have identity.

use conversation_event_stream::{Millis, error::Error, value::Value};
use serde::Serialize;
use std::{
    cell::{Cell, RefCell, RefMut},
    collections::HashSet,
    fmt,
    rc::Rc,
};

#[derive(Clone)]
pub enum Json {
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    List(Rc<List>),
    Object(Rc<[(String, Json)]>),
    Set(Rc<RefCell<HashSet<String>>>),
}

pub struct List {
    pub members: RefCell<Vec<Json>>,
    frozen: Cell<bool>,
}

const DAY: Millis = 86_400_000;

impl Json {
    pub fn of(text: &str) -> Self {
        serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {text}"))
    }

    pub fn quote(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn list_of(members: Vec<Json>) -> Self {
        Self::List(Rc::new(List { members: RefCell::new(members), frozen: Cell::new(false) }))
    }

    pub fn object(fields: &[(&str, Json)]) -> Self {
        Self::Object(fields.iter().map(|(key, value)| (key.to_string(), value.clone())).collect())
    }

    /// The text of a string; empty for anything else.
    pub fn str(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    fn as_list(&self) -> &List {
        let Self::List(list) = self else { panic!("{self} is used as a list") };
        list
    }

    fn edit(&self) -> RefMut<'_, Vec<Json>> {
        assert!(!self.as_list().frozen.get(), "a frozen list is changed");
        self.as_list().members.borrow_mut()
    }
}

/// A string as it is, and anything else as JSON.
impl fmt::Display for Json {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => out.write_str(text),
            _ => out.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?),
        }
    }
}

impl Value for Json {
    fn undefined() -> Self {
        Self::Undefined
    }

    fn string(text: &'static str) -> Self {
        Self::quote(text)
    }

    fn number(number: f64) -> Self {
        Self::Number(number)
    }

    fn from_data(data: &impl Serialize) -> Self {
        super::json_serde::build(data)
    }

    fn from_error(error: &Error, secret: &Self) -> Self {
        let detail = match secret.str() {
            "" => error.detail.clone(),
            secret => error.detail.replace(secret, "***"),
        };
        let mut fields = vec![
            ("code", Self::from_data(&error.code)),
            ("message", Self::quote(&format!("{} ({detail})", error.message))),
        ];
        fields.extend(error.figure.map(|(name, figure)| (name, Self::number(figure.into()))));
        Self::object(&fields)
    }

    fn parse(&self) -> Option<Self> {
        serde_json::from_str(self.str()).ok()
    }

    fn frozen(self) -> Self {
        if let Self::List(list) = &self {
            list.frozen.set(true);
        }
        self
    }

    fn get(&self, key: &'static str) -> Self {
        let Self::Object(fields) = self else { return Self::Undefined };
        fields.iter().rfind(|(name, _)| name == key).map_or(Self::Undefined, |(_, v)| v.clone())
    }

    fn is(&self, word: &'static str) -> bool {
        matches!(self, Self::Text(text) if **text == *word)
    }

    fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Undefined, Self::Undefined) | (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::List(a), Self::List(b)) => Rc::ptr_eq(a, b),
            (Self::Object(a), Self::Object(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    fn exists(&self) -> bool {
        !matches!(self, Self::Undefined | Self::Null)
    }

    fn is_string(&self) -> bool {
        matches!(self, Self::Text(_))
    }

    fn is_list(&self) -> bool {
        matches!(self, Self::List(_))
    }

    fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = self { Some(*flag) } else { None }
    }

    fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    fn as_string(&self) -> Option<String> {
        self.is_string().then(|| self.str().into())
    }

    fn length(&self) -> u32 {
        match self {
            Self::List(list) => list.members.borrow().len() as u32,
            _ => self.str().len() as u32,
        }
    }

    fn contains(&self, part: &'static str) -> bool {
        self.str().contains(part)
    }

    fn concat(&self, more: &Self) -> Self {
        assert!(self.is_string() && (more.is_string() || more.as_number().is_some()));
        Self::quote(&format!("{self}{more}"))
    }

    /// Time in these tests counts from the start of 1970, and stays within its January.
    fn as_time(&self) -> Option<Millis> {
        let text = self.str().strip_prefix("1970-01-")?;
        let part = |from, to| text.get(from..to)?.parse::<Millis>().ok();
        let seconds = (part(3, 5)? * 60 + part(6, 8)?) * 60 + part(9, 11)?;
        Some(part(0, 2)?.checked_sub(1)? * DAY + seconds * 1000 + part(12, 15)?)
    }

    fn from_time(time: Millis) -> Self {
        let (day, seconds, millis) = (time / DAY + 1, time % DAY / 1000, time % 1000);
        let (hour, minute, second) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
        Self::quote(&format!("1970-01-{day:02}T{hour:02}:{minute:02}:{second:02}.{millis:03}"))
    }

    fn list() -> Self {
        Self::list_of(Vec::new())
    }

    fn at(&self, index: u32) -> Self {
        self.as_list().members.borrow().get(index as usize).cloned().unwrap_or(Self::Undefined)
    }

    fn position(&self, item: &Self) -> Option<u32> {
        Some(self.as_list().members.borrow().iter().rposition(|member| member.same(item))? as u32)
    }

    fn insert(&self, index: u32, item: &Self) {
        self.edit().insert(index as usize, item.clone());
    }

    fn replace(&self, index: u32, item: &Self) {
        self.edit()[index as usize] = item.clone();
    }

    fn remove(&self, index: u32, count: u32) {
        self.edit().drain(index as usize..(index + count) as usize);
    }

    fn copy(&self) -> Self {
        Self::list_of(self.as_list().members.borrow().clone())
    }

    fn set() -> Self {
        Self::Set(Rc::default())
    }

    fn has(&self, member: &Self) -> bool {
        matches!(self, Self::Set(set) if set.borrow().contains(member.str()))
    }

    fn add(&self, member: &Self) {
        let Self::Set(set) = self else { panic!("{self} is used as a set") };
        set.borrow_mut().insert(member.str().into());
    }
}
