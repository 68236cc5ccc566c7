import * as library from 'conversation-event-stream';
import WebSocket from 'ws';
import './scenario.js';

const outcome = await globalThis.converse(library, process.argv[2], (url) => new WebSocket(url));
console.log(JSON.stringify(outcome));
