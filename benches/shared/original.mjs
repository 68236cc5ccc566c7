// The original's entries also import `node:http`, which esbuild refuses to bundle for a page.
export { ConversationEventStream as OriginalStream } from '../../node_modules/@openhands/typescript-client/dist/client/conversation-event-stream.js';
export { WebSocketCallbackClient as OriginalClient } from '../../node_modules/@openhands/typescript-client/dist/events/websocket-client.js';
