import wasmUrl from 'conversation-event-stream/core.wasm?url';
import { AgentClient, init } from 'conversation-event-stream/slim';
import '../scenario.js';

globalThis.run = (socket) => init(wasmUrl).then(() => globalThis.converse({ AgentClient }, socket));
