import * as library from './node_modules/conversation-event-stream/pkg/dist/slim.js';
import './scenario.js';

globalThis.run = async (socket) => {
  await library.init('./node_modules/conversation-event-stream/pkg/dist/core.wasm');
  return globalThis.converse(library, socket);
};
