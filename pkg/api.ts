// What the root entry and `/slim` share.
export { AgentClient } from './agent-client.js';
export * from './callback-client.js';
export * from './conversation-client.js';
export * from './error.js';
export * from './stream.js';
export { wasmMemoryBytes } from './wasm.js';
export type * from './generated.js';
export type * from './types.js';
