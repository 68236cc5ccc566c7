//! The clients that hold wasm memory, and the one function through which events reach them.
//!
//! A public object owns a *slot*, a plain object with its options and whatever outlives a stop.
//! A driver exists only between a start and a stop, and its `id` is in the slot meanwhile. Event
//! handlers carry that id instead of a closure, so a late event finds nothing and does nothing.

use super::{
    driver::Driver,
    js::{Js, bind},
};
use crate::value::Value;
use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
};
use wasm_bindgen::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Message,
    Open,
    Error,
    Close,
    Page,
    /// The slot of a client that had given up was garbage-collected.
    Collected,
    /// The `close` of a socket whose attempt has failed. It goes to the slot.
    LateClose,
    /// The `close` of a socket that `stop()` closed. It goes to the slot.
    StoppedClose,
}

const SOURCES: [Source; 8] = [
    Source::Message,
    Source::Open,
    Source::Error,
    Source::Close,
    Source::Page,
    Source::Collected,
    Source::LateClose,
    Source::StoppedClose,
];

thread_local! {
    /// In order of id.
    static DRIVERS: RefCell<Vec<Rc<Driver>>> = const { RefCell::new(Vec::new()) };
    static LAST_ID: Cell<u32> = const { Cell::new(0) };
    static DISPATCH: OnceCell<JsValue> = const { OnceCell::new() };
    static FINALIZER: OnceCell<Js> = const { OnceCell::new() };
}

pub fn add(slot: &Js, make: impl FnOnce(u32) -> Driver) -> Rc<Driver> {
    let id = LAST_ID.get() + 1;
    LAST_ID.set(id);
    let driver = Rc::new(make(id));
    DRIVERS.with_borrow_mut(|drivers| drivers.push(driver.clone()));
    slot.put("id", &Js::number(id.into()));
    driver
}

pub fn remove(id: u32) {
    let removed = DRIVERS.with_borrow_mut(|drivers| {
        let index = drivers.binary_search_by_key(&id, |driver| driver.id).ok()?;
        Some(drivers.remove(index))
    });
    drop(removed);
}

pub fn find(id: u32) -> Option<Rc<Driver>> {
    DRIVERS.with_borrow(|drivers| {
        drivers.get(drivers.binary_search_by_key(&id, |driver| driver.id).ok()?).cloned()
    })
}

pub fn of_slot(slot: &Js) -> Option<Rc<Driver>> {
    let driver = find(slot.get("id").as_number()? as u32)?;
    driver.hold(slot);
    Some(driver)
}

/// A function that passes its argument to the driver with this id, or to this slot.
pub fn handler(owner: &Js, source: Source, socket: u32) -> Js {
    DISPATCH.with(|function| {
        let function = function.get_or_init(|| {
            Closure::<dyn Fn(JsValue, u32, JsValue)>::new(dispatch).into_js_value()
        });
        Js(bind(function, &owner.0, socket * 8 + source as u32))
    })
}

/// Frees a driver that nothing but its slot can wake, once that slot is gone.
pub fn free_with(slot: &Js, id: u32) {
    let finalizer = FINALIZER.with(|finalizer| {
        let make = || {
            let collected = handler(&Js::undefined(), Source::Collected, 0);
            let (Ok(made) | Err(made)) =
                Js::global("FinalizationRegistry").construct(&[&collected]);
            made
        };
        finalizer.get_or_init(make).clone()
    });
    drop(finalizer.invoke("register", &[slot, &Js::number(id.into())]));
}

fn dispatch(owner: JsValue, code: u32, event: JsValue) {
    let (owner, event) = (Js(owner), Js(event));
    match SOURCES.get(code as usize % 8) {
        Some(Source::Collected) => remove(event.as_number().unwrap_or(0.0) as u32),
        Some(Source::LateClose) => owner.call_option("onClose", &event),
        Some(Source::StoppedClose) => {
            if of_slot(&owner).is_none_or(|driver| driver.is_stopped()) {
                owner.call_option("onClose", &event);
            }
        }
        Some(source) => {
            if let Some(driver) = find(owner.as_number().unwrap_or(0.0) as u32) {
                driver.handle_event(*source, code / 8, event);
            }
        }
        None => {}
    }
}
