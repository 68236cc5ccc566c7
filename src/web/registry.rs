//! The clients that hold wasm memory, and the exports through which events reach them.
//!
//! A public object owns a *slot*, a plain object with its options and whatever outlives a stop.
//! A driver exists only between a start and a stop, and its `id` is in the slot meanwhile. Event
//! handlers carry that id instead of a closure, so a late event finds nothing and does nothing.

use super::{
    driver::Driver,
    js::{Js, bind},
};
use crate::{connection::SocketId, value::Value};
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
}

const SOURCES: [Source; 5] =
    [Source::Message, Source::Open, Source::Error, Source::Close, Source::Page];

thread_local! {
    /// In order of id.
    static DRIVERS: RefCell<Vec<Rc<Driver>>> = const { RefCell::new(Vec::new()) };
    static LAST_ID: Cell<u32> = const { Cell::new(0) };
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

#[wasm_bindgen]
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

/// An export, with its first two arguments bound. A `Closure` would wrap each call in three more.
pub fn bound(export: &'static str, first: &Js, second: &Js) -> Js {
    Js(bind(&Js(wasm_bindgen::exports()).get(export).0, &first.0, &second.0))
}

/// A function that passes its argument to the driver with this id.
pub fn handler(id: u32, source: Source, socket: SocketId) -> Js {
    bound("dispatch", &Js::number(id.into()), &Js::number((socket * 8 + source as u32).into()))
}

#[wasm_bindgen]
pub fn dispatch(id: u32, code: u32, event: JsValue) {
    if let (Some(driver), Some(source)) = (find(id), SOURCES.get(code as usize % 8)) {
        driver.handle_event(*source, code / 8, Js(event));
    }
}

/// A handler for the `close` of a socket that its driver has let go of.
pub fn close_handler(slot: &Js, only_if_stopped: bool) -> Js {
    bound("closed", slot, &Js(only_if_stopped.into()))
}

#[wasm_bindgen]
pub fn closed(slot: JsValue, only_if_stopped: bool, event: JsValue) {
    let slot = Js(slot);
    if !only_if_stopped || of_slot(&slot).is_none_or(|driver| driver.is_stopped()) {
        slot.call_option("onClose", &Js(event));
    }
}

/// Frees a driver that nothing but its slot can wake, once that slot is gone.
pub fn free_with(slot: &Js, id: u32) {
    let finalizer = FINALIZER.with(|finalizer| {
        let make = || {
            let remove = Js(wasm_bindgen::exports()).get("remove");
            let (Ok(made) | Err(made)) = Js::global("FinalizationRegistry").construct(&[&remove]);
            made
        };
        finalizer.get_or_init(make).clone()
    });
    drop(finalizer.invoke("register", &[slot, &Js::number(id.into())]));
}
