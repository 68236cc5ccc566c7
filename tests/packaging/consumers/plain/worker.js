import * as library from './node_modules/conversation-event-stream/pkg/dist/index.js';
import './scenario.js';

self.onmessage = ({ data }) => globalThis.converse(library, data).then(postMessage, reportError);
