// The wasm as JavaScript text. Base64 spreads each byte over two characters, differently at each
// offset, which hides repeats from gzip. Here a byte always has the same spelling: one ASCII
// character for the commonest, two for the rest.
import { BLOCK_SIZE, ESCAPES, FIRST_CHAR } from './runtime/decode-bytes.mjs';

/** @param {Uint8Array} bytes */
export function encodeBytes(bytes) {
  const counts = new Uint32Array(256);
  for (const byte of bytes) counts[byte]++;
  const common = [...counts.keys()]
    .sort((a, b) => counts[b] - counts[a])
    .slice(0, BLOCK_SIZE)
    .sort((a, b) => a - b);

  /** @param {number} digit */
  const char = (digit) => String.fromCharCode(FIRST_CHAR + digit);
  const spellings = [...counts.keys()].map((byte) =>
    common.includes(byte)
      ? char(ESCAPES + common.indexOf(byte))
      : char(Math.floor(byte / BLOCK_SIZE)) + char(ESCAPES + (byte % BLOCK_SIZE)),
  );
  return { text: Array.from(bytes, (byte) => spellings[byte]).join(''), common };
}

/**
 * The source of the `#wasm-bytes` module.
 * @param {Uint8Array} bytes
 */
export function inlinedModule(bytes) {
  const { text, common } = encodeBytes(bytes);
  const args = [text, common, bytes.length].map((value) => JSON.stringify(value));
  return `import { decodeBytes } from './runtime/decode-bytes.mjs';
    export const wasmBytes = () => decodeBytes(${args.join(', ')});`;
}
