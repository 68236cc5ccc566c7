// Shipped in the package: the inverse of `encodeBytes` in ../inline.mjs, which describes the format.

/** Characters are counted from here, which leaves out the space, `!`, `"`, `#` and `$`. */
export const FIRST_CHAR = 37;
/** The first three characters each announce a block of rare bytes. */
export const ESCAPES = 3;
export const BLOCK_SIZE = 86;

// The roles that a byte can have. Each has a stream, but alignments stay with their opcodes.
export const OPCODE = 0;
const BRANCH = 1;
const LOCAL = 2;
const OFFSET = 3;
const CONSTANT = 4;
export const NOT_CODE = 5;
export const STREAMS = 6;
const ALIGNMENT = STREAMS + OPCODE;

/**
 * The role of the next byte is at `role * 256 + byte`. This knows only the common instructions:
 * a wrong guess costs some compression, but the decoder makes the same one.
 */
export function roleTable() {
  const table = new Uint8Array((ALIGNMENT + 1) * 256)
    .fill(BRANCH, 0x0c, 0x0e)
    .fill(LOCAL, 0x20, 0x23)
    .fill(ALIGNMENT, 0x28, 0x3f)
    .fill(CONSTANT, 0x41, 0x43)
    .fill(OFFSET, ALIGNMENT * 256);
  // An operand goes on for as long as its bytes have the high bit.
  for (let role = BRANCH; role <= CONSTANT; role++) {
    table.fill(role, role * 256 + 128, role * 256 + 256);
  }
  return table;
}

/**
 * @typedef {object} Encoded
 * @property {string} text All streams, end to end.
 * @property {number[]} starts Where each stream starts in the text.
 * @property {number[]} common The byte that each single character stands for.
 * @property {number} length Of the module.
 * @property {number} codeStart
 * @property {number} codeEnd
 */

/** @param {Encoded} encoded */
export function decodeBytes({ text, starts, common, length, codeStart, codeEnd }) {
  const bytes = new Uint8Array(length);
  const cursors = [...starts];
  const nextRole = roleTable();
  for (let role = OPCODE, index = 0; index < length; index++) {
    if (index < codeStart || index >= codeEnd) role = NOT_CODE;
    const stream = role % STREAMS;
    const digit = text.charCodeAt(cursors[stream]++) - FIRST_CHAR;
    const byte =
      digit < ESCAPES
        ? digit * BLOCK_SIZE + text.charCodeAt(cursors[stream]++) - FIRST_CHAR - ESCAPES
        : common[digit - ESCAPES];
    bytes[index] = byte;
    role = nextRole[role * 256 + byte];
  }
  return bytes;
}
