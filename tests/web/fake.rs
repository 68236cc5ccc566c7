//! An application's options with fake sockets, and a record of what happens to both.

use conversation_event_stream::{value::Value, web::js::Js};
use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

pub const KEY: &str = "key-that-must-not-leak";

/// The value of a JavaScript expression.
pub fn js(expression: &str) -> Js {
    with(&Js::undefined(), expression)
}

/// The value of an expression in which `it` stands for a value.
pub fn with(it: &Js, expression: &str) -> Js {
    let function = Function::new_with_args("it", &format!("return ({expression})"));
    Js(function.call1(&JsValue::UNDEFINED, &it.0).unwrap())
}

pub fn code(error: impl Into<JsValue>) -> String {
    Js(error.into()).detail("code")
}

/// `it.slot` is what the exports take, `it.sockets` are the fakes, and `it.log` the callbacks.
#[derive(Clone)]
pub struct Page(pub Js);

impl Page {
    /// `options` are more fields for the options' literal.
    pub fn new(options: &str) -> Self {
        let page = js("{ sockets: [], log: [], messages: [] }");
        let slot = format!(
            "it.slot = {{ listeners: new Set(), options: {{
                url: 'ws://127.0.0.1:9/agent',
                sessionApiKey: '{KEY}',
                createWebSocket(url) {{
                    const socket = {{
                        url, readyState: 0, sent: [],
                        send(data) {{ this.sent.push(data) }},
                        close() {{ this.readyState = 3 }},
                        open() {{ this.readyState = 1; this.onopen(new Event('open')) }},
                        say(data) {{ this.onmessage({{ data }}) }},
                        drop(code, reason) {{ this.close(); this.onclose?.({{ code, reason }}) }},
                    }};
                    it.sockets.push(socket);
                    return socket;
                }},
                onStateChange(state) {{ it.state = state; it.hook?.('state') }},
                onOpen() {{ it.log.push('open'); it.hook?.('open') }},
                onClose() {{ it.log.push('close'); it.hook?.('close') }},
                onError() {{ it.log.push('error'); it.hook?.('error') }},
                onMessage(event) {{ it.messages.push(event); it.hook?.('message') }},
                {options}
            }} }}"
        );
        with(&page, &slot);
        Self(page)
    }

    pub fn slot(&self) -> JsValue {
        self.0.get("slot").0
    }

    pub fn run(&self, expression: &str) -> Js {
        with(&self.0, expression)
    }

    /// An expression's value as a string.
    pub fn show(&self, expression: &str) -> String {
        self.run(&format!("String({expression})")).as_string().unwrap()
    }

    pub fn live_sockets(&self) -> u32 {
        self.run("it.sockets.filter((socket) => socket.readyState < 2)").length()
    }

    /// A stand-in for a promise, whose outcome goes to the log.
    pub fn ticket(&self, name: &str) -> JsValue {
        let resolve = format!("(value) => it.log.push(`{name}:${{value?.type ?? 'ok'}}`)");
        let reject = format!("(error) => it.log.push(`{name}:${{error.code}}`)");
        self.run(&format!("{{ resolve: {resolve}, reject: {reject} }}")).0
    }

    pub async fn until(&self, condition: &str) {
        for _ in 0..2_000 {
            if self.run(condition).0.is_truthy() {
                return;
            }
            let pause = js("new Promise((resolve) => setTimeout(resolve, 5))");
            JsFuture::from(Promise::from(pause.0)).await.unwrap();
        }
        panic!("it never came true that {condition}");
    }
}
