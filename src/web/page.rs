//! The page's lifecycle and network events. Workers have some of them, and Node has none.

use super::js::Js;
use crate::{connection::Signal, value::Value};

/// Listens for as long as it exists.
pub struct PageListener(Js);

impl PageListener {
    pub fn new(listener: Js) -> Self {
        let listening = Self(listener);
        listening.register("addEventListener");
        listening
    }

    fn register(&self, method: &'static str) {
        for (target, name) in [
            ("globalThis", "online"),
            ("globalThis", "pageshow"),
            ("globalThis", "pagehide"),
            ("document", "visibilitychange"),
        ] {
            let target = Js::global(target);
            if target.get(method).exists() {
                drop(target.invoke(method, &[&Js::string(name), &self.0]));
            }
        }
    }
}

impl Drop for PageListener {
    fn drop(&mut self) {
        self.register("removeEventListener");
    }
}

pub fn signal(event: &Js) -> Option<Signal> {
    let name = event.get("type");
    if name.is("online") {
        Some(Signal::Moved)
    } else if name.is("pagehide") {
        // A page that is not cached keeps its socket for its own last sends.
        (event.get("persisted").as_bool() != Some(false)).then_some(Signal::Leaving)
    } else {
        let hidden = Js::global("document").field_is("visibilityState", "hidden");
        (name.is("pageshow") || !hidden).then_some(Signal::Shown)
    }
}

pub fn is_online() -> bool {
    Js::global("navigator").get("onLine").as_bool() != Some(false)
}
