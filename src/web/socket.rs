//! Creates, writes to and parts with sockets, through their `on*` properties so that fakes work.

use super::{
    address::Url,
    driver::Driver,
    js::Js,
    options::{self, Kind},
    registry::{self, Source},
};
use crate::{
    connection::{Farewell, SocketId},
    endpoint::invalid_url,
    error::{Code, Error},
    value::Value,
};
use std::rc::Rc;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::WebSocket;

pub struct Socket {
    id: SocketId,
    socket: Js,
    /// The `url` option as it was on dialling, and the key that goes with it.
    url: Js,
    key: Js,
}

fn create(options: &Js, url: &Js) -> Result<Js, Error> {
    let factory = options::read(options, "createWebSocket", Kind::Function)?;
    if factory.exists() {
        return match factory.call(options, url) {
            Ok(socket) if socket.get("close").exists() => Ok(socket),
            Ok(_) => Err(options::invalid("createWebSocket", "A function must return a WebSocket")),
            Err(thrown) => Err(options::threw(Code::ConnectionLost, "createWebSocket", &thrown)),
        };
    }
    if !Js::global("WebSocket").exists() {
        let message = "There is no global WebSocket. Pass createWebSocket, or use Node 22 or later";
        return Err(Error::new(Code::NoWebsocket, message));
    }
    WebSocket::new(&url.as_string().unwrap_or_default()).map(|socket| Js(socket.into())).map_err(
        |thrown| {
            let thrown = Js(thrown);
            let name = thrown.get("name");
            let error = if name.is("SecurityError") || name.is("SyntaxError") {
                invalid_url("The browser refused the address. A page on https needs wss")
            } else {
                Error::new(Code::ConnectionLost, "The WebSocket could not be created")
            };
            error.about(&thrown.thrown_text())
        },
    )
}

fn close(socket: &Js) {
    // Node's `ws` throws the `error` of a handshake cut short where nobody listens, so `onerror` stays.
    drop(socket.0.unchecked_ref::<WebSocket>().close());
}

impl Driver {
    pub fn socket(&self, id: SocketId) -> Option<Js> {
        Some(self.sockets.borrow().iter().find(|socket| socket.id == id)?.socket.clone())
    }

    pub fn dial(self: &Rc<Self>, id: SocketId) {
        let options = self.options();
        let given_url = options.get("url");
        let planned = Url::for_attempt(&options, self.on_session).and_then(|(url, address)| {
            if self.link().wants(id) {
                let replay = self.client().plan_dial(address)?;
                replay.inspect(|replay| url.set_replay(replay));
            }
            Ok(url.href())
        });
        let url = match planned {
            Ok(url) => url,
            Err(error) => return self.link().handle_failure(id, error),
        };
        let (driver, same_options) = (self.id, options.clone());
        let connect = move |key: Result<Js, Error>| {
            let Some(driver) = registry::find(driver).filter(|driver| driver.link().wants(id))
            else {
                return;
            };
            // A `reconnect()` from inside `createWebSocket` must wait until this socket can be closed.
            driver.creating.set(true);
            let created = key.and_then(|key| Ok((create(&same_options, &url)?, key)));
            driver.creating.set(false);
            driver.sync();
            match created {
                Ok((socket, key)) => driver.adopt(Socket { id, socket, url: given_url, key }),
                Err(error) => driver.link().handle_failure(id, error),
            }
            if !driver.is_nested() {
                driver.drain();
            }
        };
        options::with_key(&options, "sessionApiKey", &Js::undefined(), Box::new(connect));
    }

    fn adopt(&self, record: Socket) {
        let (id, socket) = (record.id, record.socket.clone());
        self.sockets.borrow_mut().push(record);
        for (name, source) in [
            ("onopen", Source::Open),
            ("onmessage", Source::Message),
            ("onerror", Source::Error),
            ("onclose", Source::Close),
        ] {
            socket.put(name, &registry::handler(self.id, source, id));
        }
        // `createWebSocket` may have called `stop()` or `reconnect()`.
        if !self.link().wants(id) {
            self.release(id, Farewell::Silent);
        }
    }

    /// A key given since the socket took its own. One that came with another URL is not for it.
    pub fn new_key(&self, id: SocketId) -> Option<Js> {
        let options = self.options();
        let (url, key) = (options.get("url"), options.get("sessionApiKey"));
        let key = (!key.0.is_function()).then(|| options::clean_key(&key))?;
        let sockets = self.sockets.borrow();
        let socket = sockets.iter().find(|socket| socket.id == id)?;
        (socket.url.same(&url) && !socket.key.same(&key)).then_some(key)
    }

    /// A string key is read again, so `updateOptions` counts until the socket opens.
    pub fn key_on_open(&self, id: SocketId) -> Js {
        let new_key = self.new_key(id);
        let mut sockets = self.sockets.borrow_mut();
        let Some(socket) = sockets.iter_mut().find(|socket| socket.id == id) else {
            return Js::undefined();
        };
        if let Some(key) = new_key {
            socket.key = key;
        }
        socket.key.clone()
    }

    pub fn write(&self, id: SocketId, frame: &Js) {
        let Some(socket) = self.socket(id) else { return };
        let text = if frame.is_string() { Ok(frame.clone()) } else { frame.stringify() };
        if let Err(thrown) = text.and_then(|text| socket.invoke("send", &[&text])) {
            let error = Error::new(Code::ConnectionLost, "The socket refused a frame");
            let error = error.about(&thrown.thrown_text());
            self.link().handle_failure(id, error);
        }
    }

    pub fn release(&self, id: SocketId, farewell: Farewell) {
        let index = self.sockets.borrow().iter().position(|socket| socket.id == id);
        let Some(index) = index else { return };
        let Socket { socket, .. } = self.sockets.borrow_mut().remove(index);
        let is_reported =
            self.on_session.is_none() && !matches!(farewell, Farewell::Gone | Farewell::Silent);
        let stopped = matches!(farewell, Farewell::Stopped);
        let handler = is_reported.then(|| registry::close_handler(&self.slot(), stopped));
        socket.put("onclose", &handler.unwrap_or(Js(JsValue::NULL)));
        if !matches!(farewell, Farewell::Gone | Farewell::Failed) {
            close(&socket);
        }
    }
}
