// The wasm as JavaScript text that gzip shrinks better than it does the binary itself.
// - Opcodes and each kind of operand go to streams of their own, where they repeat far more often.
// - A byte always has the same spelling: one ASCII character for the commonest, two for the rest.
//   Base64 spells it differently at each offset, which hides repeats.
import * as format from './runtime/decode-bytes.mjs';
import { SECTION, sectionsOf } from './wasm/reader.mjs';

const { BLOCK_SIZE, ESCAPES, FIRST_CHAR, NOT_CODE, OPCODE, STREAMS } = format;

/** @param {Uint8Array} bytes */
function chooseSpellings(bytes) {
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
  return { common, spellings };
}

/**
 * @param {Uint8Array} bytes
 * @param {number} codeStart Where the instructions start.
 * @param {number} codeEnd
 * @returns {format.Encoded}
 */
export function encodeBytes(bytes, codeStart, codeEnd) {
  const { common, spellings } = chooseSpellings(bytes);
  const nextRole = format.roleTable();
  const streams = Array.from({ length: STREAMS }, () => '');
  let role = OPCODE;
  bytes.forEach((byte, index) => {
    if (index < codeStart || index >= codeEnd) role = NOT_CODE;
    streams[role % STREAMS] += spellings[byte];
    role = nextRole[role * 256 + byte];
  });
  const starts = streams.map((_, index) => streams.slice(0, index).join('').length);
  return { text: streams.join(''), starts, common, length: bytes.length, codeStart, codeEnd };
}

/**
 * The source of the `#wasm-bytes` module.
 * @param {Uint8Array} wasm
 */
export function inlinedModule(wasm) {
  const code = sectionsOf(wasm).section(SECTION.code).bytes;
  const start = code.byteOffset - wasm.byteOffset;
  const encoded = encodeBytes(wasm, start, start + code.length);
  return `import { decodeBytes } from './runtime/decode-bytes.mjs';
    export const wasmBytes = () => decodeBytes(${JSON.stringify(encoded)});`;
}
