// The wasm as JavaScript text that gzip shrinks better than it does the binary itself.
// - Opcodes and each kind of operand go to streams of their own, where they repeat far more often.
// - Within a stream a byte has one spelling: one ASCII character for the commonest, two for the
//   rest. Base64 spells it differently at each offset, which hides repeats.
// The decoder is a few lines of wasm, because a JavaScript loop would run before any JIT helps it.
import binaryen from 'binaryen';
import { SECTION, sectionsOf } from './wasm/reader.mjs';

/**
 * @typedef {object} Packed
 * @property {number[]} decoder A module that writes the original at address 0 of its memory.
 * @property {string} text All streams, end to end.
 * @property {number} textAddress Where the decoder expects the text.
 * @property {number} length Of the original.
 */

/** Characters are counted from here, which leaves out the space, `!`, `"`, `#` and `$`. */
const FIRST_CHAR = 37;
/** The first three characters each announce a block of rare bytes. */
const ESCAPES = 3;
const BLOCK_SIZE = 86;

// The roles that a byte can have. Each has a stream, but alignments stay with their opcodes.
const [OPCODE, BRANCH, LOCAL, OFFSET, CONSTANT, NOT_CODE, STREAMS] = [0, 1, 2, 3, 4, 5, 6];
const STREAM_MASK = 7;
const ALIGNMENT = STREAM_MASK + 1 + OPCODE;

/**
 * The role of the next byte is at `role * 256 + byte`. This knows only the common instructions:
 * a wrong guess costs some compression, but the decoder makes the same one.
 */
const nextRole = new Uint8Array((ALIGNMENT + 1) * 256)
  .fill(BRANCH, 0x0c, 0x0e)
  .fill(LOCAL, 0x20, 0x23)
  .fill(ALIGNMENT, 0x28, 0x3f)
  .fill(CONSTANT, 0x41, 0x43)
  .fill(OFFSET, ALIGNMENT * 256);
// An operand goes on for as long as its bytes have the high bit.
for (const role of [BRANCH, LOCAL, OFFSET, CONSTANT]) {
  nextRole.fill(role, role * 256 + 128, role * 256 + 256);
}

/**
 * The commonest byte of every stream gets the same character, and so on, which suits gzip's codes.
 * @param {number[]} bytes
 */
function spell(bytes) {
  const counts = new Uint32Array(256);
  for (const byte of bytes) counts[byte]++;
  const common = [...counts.keys()].sort((a, b) => counts[b] - counts[a]).slice(0, BLOCK_SIZE);

  /** @param {number} digit */
  const char = (digit) => String.fromCharCode(FIRST_CHAR + digit);
  const spellings = [...counts.keys()].map((byte) =>
    common.includes(byte)
      ? char(ESCAPES + common.indexOf(byte))
      : char(Math.floor(byte / BLOCK_SIZE)) + char(ESCAPES + (byte % BLOCK_SIZE)),
  );
  return { common, text: bytes.map((byte) => spellings[byte]).join('') };
}

/** @param {Iterable<number>} bytes */
const watString = (bytes) =>
  `"${Array.from(bytes, (byte) => `\\${byte.toString(16).padStart(2, '0')}`).join('')}"`;

/**
 * @param {{ length: number, codeStart: number, codeEnd: number }} original
 * @param {ReturnType<typeof spell>[]} streams
 */
function assembleDecoder({ length, codeStart, codeEnd }, streams) {
  // The byte that each single character stands for, stream by stream.
  const common = streams.flatMap((stream) => stream.common);
  // The memory holds the output, then these.
  const rolesAt = length;
  const commonAt = rolesAt + nextRole.length;
  const cursorsAt = commonAt + common.length;
  const textAddress = cursorsAt + STREAMS * 4;

  const cursors = Buffer.alloc(STREAMS * 4);
  let end = textAddress;
  streams.forEach((stream, index) => {
    cursors.writeUInt32LE(end, index * 4);
    end += stream.text.length;
  });

  const module = binaryen.parseText(`(module
    (memory (export "memory") ${Math.ceil(end / 65536)})
    (data (i32.const ${rolesAt}) ${watString([...nextRole, ...common, ...cursors])})
    (func (export "decode") (local $out i32) (local $role i32) (local $stream i32) (local $in i32)
                            (local $digit i32) (local $byte i32)
      (loop $next
        (if (i32.ge_u (i32.sub (local.get $out) (i32.const ${codeStart})) (i32.const ${codeEnd - codeStart}))
          (then (local.set $role (i32.const ${NOT_CODE}))))
        (local.set $stream (i32.and (local.get $role) (i32.const ${STREAM_MASK})))
        (local.set $in (i32.load offset=${cursorsAt} (i32.shl (local.get $stream) (i32.const 2))))
        (local.set $digit (i32.sub (i32.load8_u (local.get $in)) (i32.const ${FIRST_CHAR})))
        (if (i32.lt_u (local.get $digit) (i32.const ${ESCAPES}))
          (then
            (local.set $in (i32.add (local.get $in) (i32.const 1)))
            (local.set $byte (i32.add
              (i32.mul (local.get $digit) (i32.const ${BLOCK_SIZE}))
              (i32.sub (i32.load8_u (local.get $in)) (i32.const ${FIRST_CHAR + ESCAPES})))))
          (else (local.set $byte (i32.load8_u offset=${commonAt - ESCAPES}
            (i32.add (i32.mul (local.get $stream) (i32.const ${BLOCK_SIZE})) (local.get $digit))))))
        (i32.store offset=${cursorsAt} (i32.shl (local.get $stream) (i32.const 2)) (i32.add (local.get $in) (i32.const 1)))
        (i32.store8 (local.get $out) (local.get $byte))
        (local.set $role (i32.load8_u offset=${rolesAt}
          (i32.add (i32.shl (local.get $role) (i32.const 8)) (local.get $byte))))
        (local.set $out (i32.add (local.get $out) (i32.const 1)))
        (br_if $next (i32.lt_u (local.get $out) (i32.const ${length}))))))`);
  binaryen.setDebugInfo(false);
  return { decoder: [...module.emitBinary()], textAddress };
}

/**
 * @param {Uint8Array} bytes
 * @param {number} codeStart Where the instructions start.
 * @param {number} codeEnd
 * @returns {Packed}
 */
export function pack(bytes, codeStart, codeEnd) {
  /** @type {number[][]} */
  const sorted = Array.from({ length: STREAMS }, () => []);
  let role = OPCODE;
  bytes.forEach((byte, index) => {
    if (index < codeStart || index >= codeEnd) role = NOT_CODE;
    sorted[role & STREAM_MASK].push(byte);
    role = nextRole[role * 256 + byte];
  });
  const { length } = bytes;
  const streams = sorted.map(spell);
  const decoder = assembleDecoder({ length, codeStart, codeEnd }, streams);
  return { text: streams.map(({ text }) => text).join(''), ...decoder, length };
}

/**
 * The source of the `#wasm-bytes` module.
 * @param {Uint8Array} wasm
 */
export function inlinedModule(wasm) {
  const code = sectionsOf(wasm).section(SECTION.code).bytes;
  const start = code.byteOffset - wasm.byteOffset;
  return `import { unpack } from './runtime/unpack.mjs';
    export const wasmBytes = () => unpack(${JSON.stringify(pack(wasm, start, start + code.length))});`;
}
