//! Reads and writes `Json` through serde_json.

use super::json::Json;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use std::{cell::RefCell, fmt};

thread_local! {
    /// While `build` runs, handles pass through serde as their place in here, to keep identity.
    static HANDLES: RefCell<Option<Vec<Json>>> = const { RefCell::new(None) };
}

pub fn build(data: &impl Serialize) -> Json {
    HANDLES.set(Some(Vec::new()));
    let built = Json::deserialize(serde_json::to_value(data).unwrap()).unwrap();
    HANDLES.set(None);
    built
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let place = HANDLES.with_borrow_mut(|handles| {
            let handles = handles.as_mut()?;
            handles.push(self.clone());
            Some(handles.len() as i64)
        });
        // The core serializes no negative integer of its own.
        if let Some(place) = place {
            return out.serialize_i64(-place);
        }
        match self {
            Self::Undefined | Self::Null | Self::Set(_) => out.serialize_none(),
            Self::Bool(flag) => out.serialize_bool(*flag),
            Self::Number(number) if number.fract() == 0.0 => out.serialize_i64(*number as i64),
            Self::Number(number) => out.serialize_f64(*number),
            Self::Text(text) => out.serialize_str(text),
            Self::List(list) => out.collect_seq(list.members.borrow().iter()),
            Self::Object(fields) => out.collect_map(fields.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Reader)
    }
}

struct Reader;

impl<'de> Visitor<'de> for Reader {
    type Value = Json;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json, E> {
        Ok(Json::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json, E> {
        Ok(HANDLES.with_borrow(|handles| match handles {
            Some(handles) => handles[(-number - 1) as usize].clone(),
            None => Json::Number(number as f64),
        }))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json, E> {
        Ok(Json::Number(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json, E> {
        Ok(Json::Number(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        Ok(Json::quote(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Json, A::Error> {
        let members = std::iter::from_fn(|| input.next_element().transpose());
        members.collect::<Result<_, _>>().map(Json::list_of)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Json, A::Error> {
        let fields = std::iter::from_fn(|| input.next_entry().transpose());
        fields.collect::<Result<_, _>>().map(Json::Object)
    }
}
