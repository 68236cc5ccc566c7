//! The core's value handle, over the JavaScript heap.

use super::words::with_word;
use crate::{
    Millis,
    error::Error,
    value::{Value, to_integer},
};
use js_sys::{Array, Function, Object, Reflect, Set};
use serde::Serialize;
use std::cell::OnceCell;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(module = "/src/web/host.js")]
extern "C" {
    fn field(value: &JsValue, key: &JsValue) -> JsValue;
    #[wasm_bindgen(js_name = fieldIs)]
    fn field_is(value: &JsValue, key: &JsValue, word: &JsValue) -> bool;
    #[wasm_bindgen(js_name = textField)]
    fn text_field(value: &JsValue, key: &JsValue) -> JsValue;
    #[wasm_bindgen(js_name = numberField)]
    fn number_field(value: &JsValue, key: &JsValue) -> f64;
    #[wasm_bindgen(js_name = toNumber)]
    fn to_number(value: &JsValue) -> f64;
    fn parse(text: &JsValue, limit: u32) -> JsValue;
    fn length(value: &JsValue) -> u32;
    #[wasm_bindgen(js_name = byteSize)]
    fn byte_size(text: &JsValue) -> u32;
    fn contains(text: &JsValue, part: &JsValue) -> bool;
    fn splice(list: &JsValue, index: u32, count: u32);
    #[wasm_bindgen(js_name = toTime)]
    fn to_time(text: &JsValue) -> f64;
    #[wasm_bindgen(js_name = fromTime)]
    fn from_time(time: f64) -> JsValue;
    fn mask(text: &str, secret: &JsValue) -> JsValue;
    pub fn bind(target: &JsValue, first: &JsValue, second: &JsValue) -> JsValue;
    #[wasm_bindgen(js_name = reportUncaught)]
    pub fn report_uncaught(error: &JsValue);
    #[wasm_bindgen(js_name = hasOption)]
    fn has_option(slot: &JsValue, name: &JsValue) -> bool;
    #[wasm_bindgen(js_name = callOption)]
    fn call_option(slot: &JsValue, name: &JsValue, value: &JsValue);
    #[wasm_bindgen(js_name = untilAborted)]
    pub fn until_aborted(promise: &JsValue, signal: &JsValue) -> JsValue;
    fn global() -> JsValue;
    pub(super) fn intern(word: &str) -> JsValue;
}

thread_local! {
    static ERROR_CLASS: OnceCell<JsValue> = const { OnceCell::new() };
}

/// Supplies `StreamError`. Until then, errors are plain `Error`s with the same fields.
#[wasm_bindgen]
pub fn set_error_class(class: JsValue) {
    ERROR_CLASS.with(|cell| drop(cell.set(class)));
}

#[derive(Clone, Serialize)]
#[serde(transparent)]
pub struct Js(#[serde(with = "serde_wasm_bindgen::preserve")] pub JsValue);

/// What application code returned or threw.
pub type Outcome = Result<Js, Js>;

fn outcome(result: Result<JsValue, JsValue>) -> Outcome {
    result.map(Js).map_err(Js)
}

/// Unlike those of `Value`, these methods may run application code: never call one in a borrow.
impl Js {
    pub fn global(name: &'static str) -> Self {
        Self(global()).get(name)
    }

    pub fn object() -> Self {
        Self(Object::new().into())
    }

    pub fn from_text(text: &str) -> Self {
        Self(JsValue::from_str(text))
    }

    /// A field whose getter may throw.
    pub fn read(&self, key: &'static str) -> Outcome {
        outcome(with_word(key, |key| Reflect::get(&self.0, key)))
    }

    /// A setter that throws is ignored: the socket it belongs to then times out.
    pub fn put(&self, key: &'static str, value: &Self) {
        drop(with_word(key, |key| Reflect::set(&self.0, key, &value.0)));
    }

    pub fn call(&self, this: &Self, argument: &Self) -> Outcome {
        outcome(self.0.unchecked_ref::<Function>().call1(&this.0, &argument.0))
    }

    pub fn invoke(&self, method: &'static str, arguments: &[&Self]) -> Outcome {
        let method = self.get(method);
        outcome(Reflect::apply(method.0.unchecked_ref::<Function>(), &self.0, &array(arguments)))
    }

    pub fn construct(&self, arguments: &[&Self]) -> Outcome {
        outcome(Reflect::construct(self.0.unchecked_ref::<Function>(), &array(arguments)))
    }

    /// Calls a function of the global object, or of one of its namespaces such as `JSON`.
    pub fn invoke_global(space: &'static str, name: &'static str, arguments: &[&Self]) -> Outcome {
        Self::global(space).invoke(name, arguments)
    }

    pub fn stringify(&self) -> Outcome {
        Self::invoke_global("JSON", "stringify", &[self])
    }

    /// The size of a string in UTF-8.
    pub fn byte_size(&self) -> u32 {
        byte_size(&self.0)
    }

    /// Whether this slot's options have such a callback.
    pub fn has_option(&self, name: &'static str) -> bool {
        with_word(name, |name| has_option(&self.0, name))
    }

    /// Calls it if they do. What it throws is reported as an uncaught error.
    pub fn call_option(&self, name: &'static str, value: &Self) {
        with_word(name, |name| call_option(&self.0, name, &value.0));
    }

    /// The message of something thrown.
    pub fn thrown_text(&self) -> String {
        self.as_string().unwrap_or_else(|| self.detail("message"))
    }
}

/// Cheaper than importing an `Option`, which JavaScript would have to put in the table.
fn defined(value: JsValue) -> Option<Js> {
    (!value.is_undefined()).then_some(Js(value))
}

fn array(members: &[&Js]) -> Array {
    let array = Array::new();
    for member in members {
        array.push(&member.0);
    }
    array
}

impl Value for Js {
    fn undefined() -> Self {
        Self(JsValue::UNDEFINED)
    }

    fn string(text: &'static str) -> Self {
        Self(with_word(text, JsValue::clone))
    }

    fn number(number: f64) -> Self {
        Self(JsValue::from_f64(number))
    }

    fn from_data(data: &impl Serialize) -> Self {
        const SERIALIZER: serde_wasm_bindgen::Serializer =
            serde_wasm_bindgen::Serializer::new().serialize_missing_as_null(true);
        Self(data.serialize(&SERIALIZER).unwrap_or(JsValue::UNDEFINED))
    }

    fn from_error(error: &Error, secret: &Self) -> Self {
        let mut message = Self::from_text(error.message);
        if !error.detail.is_empty() {
            let detail = Self(mask(&error.detail, &secret.0));
            message =
                message.concat(&Self::string(" (")).concat(&detail).concat(&Self::string(")"));
        }
        let class = ERROR_CLASS.with(|class| class.get().cloned()).map(Self);
        let class = class.unwrap_or_else(|| Self::global("Error"));
        let (Ok(made) | Err(made)) = class.construct(&[&message.concat(&Self::string("."))]);
        made.put("code", &Self::from_data(&error.code));
        made.put("retryable", &Self(error.code.retryable().into()));
        if let Some((name, figure)) = error.figure {
            made.put(name, &Self::number(figure.into()));
        }
        made
    }

    fn parse(&self) -> Option<Self> {
        self.parse_within(i32::MAX as u32)
    }

    fn parse_within(&self, limit: u32) -> Option<Self> {
        defined(parse(&self.0, limit))
    }

    #[inline(never)]
    fn field_is(&self, key: &'static str, word: &'static str) -> bool {
        with_word(key, |key| with_word(word, |word| field_is(&self.0, key, word)))
    }

    #[inline(never)]
    fn text(&self, key: &'static str) -> Option<Self> {
        defined(with_word(key, |key| text_field(&self.0, key)))
    }

    #[inline(never)]
    fn integer(&self, key: &'static str) -> Option<i64> {
        to_integer(with_word(key, |key| number_field(&self.0, key)))
    }

    fn frozen(self) -> Self {
        Object::freeze(self.0.unchecked_ref::<Object>());
        self
    }

    #[inline(never)]
    fn get(&self, key: &'static str) -> Self {
        Self(with_word(key, |key| field(&self.0, key)))
    }

    #[inline(never)]
    fn is(&self, word: &'static str) -> bool {
        with_word(word, |word| self.0 == *word)
    }

    fn same(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    fn exists(&self) -> bool {
        !self.0.is_null_or_undefined()
    }

    fn is_string(&self) -> bool {
        self.0.is_string()
    }

    fn is_list(&self) -> bool {
        Array::is_array(&self.0)
    }

    fn as_bool(&self) -> Option<bool> {
        self.0.as_bool()
    }

    fn as_number(&self) -> Option<f64> {
        Some(to_number(&self.0)).filter(|number| !number.is_nan())
    }

    fn as_string(&self) -> Option<String> {
        self.0.as_string()
    }

    fn length(&self) -> u32 {
        length(&self.0)
    }

    fn contains(&self, part: &'static str) -> bool {
        with_word(part, |part| contains(&self.0, part))
    }

    fn concat(&self, more: &Self) -> Self {
        Self(&self.0 + &more.0)
    }

    fn as_time(&self) -> Option<Millis> {
        Some(to_time(&self.0)).filter(|time| *time >= 0.0).map(|time| time as Millis)
    }

    fn from_time(time: Millis) -> Self {
        Self(from_time(time as f64))
    }

    fn list() -> Self {
        Self(Array::new().into())
    }

    fn at(&self, index: u32) -> Self {
        Self(self.0.unchecked_ref::<Array>().get(index))
    }

    fn position(&self, item: &Self) -> Option<u32> {
        self.0.unchecked_ref::<Array>().last_index_of(&item.0, -1).try_into().ok()
    }

    fn insert(&self, index: u32, item: &Self) {
        let array = self.0.unchecked_ref::<Array>();
        if index == self.length() {
            array.push(&item.0);
        } else {
            array.splice(index, 0, &item.0);
        }
    }

    fn replace(&self, index: u32, item: &Self) {
        self.0.unchecked_ref::<Array>().set(index, item.0.clone());
    }

    fn remove(&self, index: u32, count: u32) {
        splice(&self.0, index, count);
    }

    fn copy(&self) -> Self {
        Self(Array::from(&self.0).into())
    }

    fn set() -> Self {
        Self(Set::new(&JsValue::UNDEFINED).into())
    }

    fn has(&self, member: &Self) -> bool {
        self.0.unchecked_ref::<Set>().has(&member.0)
    }

    fn add(&self, member: &Self) {
        self.0.unchecked_ref::<Set>().add(&member.0);
    }
}
