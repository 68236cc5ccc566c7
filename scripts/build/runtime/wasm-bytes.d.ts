/** The inlined wasm module. The build generates what is behind `#wasm-bytes`. */
export function wasmBytes(): Uint8Array<ArrayBuffer>;
