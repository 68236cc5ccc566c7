// Shipped in the package: the inverse of `encodeBytes` in ../inline.mjs, which describes the format.

/** Characters are counted from here, which leaves out the space, `!`, `"`, `#` and `$`. */
export const FIRST_CHAR = 37;
/** The first three characters each announce a block of rare bytes. */
export const ESCAPES = 3;
export const BLOCK_SIZE = 86;

/**
 * @param {string} text
 * @param {number[]} common The byte that each single character stands for.
 * @param {number} length
 */
export function decodeBytes(text, common, length) {
  const bytes = new Uint8Array(length);
  for (let read = 0, written = 0; written < length; written++) {
    const digit = text.charCodeAt(read++) - FIRST_CHAR;
    bytes[written] =
      digit < ESCAPES
        ? digit * BLOCK_SIZE + text.charCodeAt(read++) - FIRST_CHAR - ESCAPES
        : common[digit - ESCAPES];
  }
  return bytes;
}
