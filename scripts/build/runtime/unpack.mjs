// Shipped in the package: turns the inlined text back into the wasm. ../inline.mjs has the format.

/** @param {import('../inline.mjs').Packed} packed */
export function unpack({ decoder, text, textAddress, length }) {
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(decoder)));
  const memory = new Uint8Array(/** @type {WebAssembly.Memory} */ (exports.memory).buffer);
  memory.set(new TextEncoder().encode(text), textAddress);
  /** @type {() => void} */ (exports.decode)();
  return memory.subarray(0, length);
}
