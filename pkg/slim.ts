export * from './api.js';
export { type WasmSource, init } from './wasm.js';
