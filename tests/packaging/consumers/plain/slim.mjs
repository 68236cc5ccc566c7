import { readFile } from 'node:fs/promises';
import * as library from 'conversation-event-stream/slim';
import WebSocket from 'ws';
import './scenario.js';

const file = new URL(import.meta.resolve('conversation-event-stream/core.wasm'));
await library.init(await WebAssembly.compile(await readFile(file)));
const outcome = await globalThis.converse(library, process.argv[2], (url) => new WebSocket(url));
console.log(JSON.stringify(outcome));
