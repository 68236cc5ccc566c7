// Stable Rust always links the code and text that describe a panic, which nothing prints on wasm.
// This turns panics into bare traps, then repeats the linker's garbage collection without them.
import { Reader } from './reader.mjs';
import { readPieces } from './symbols.mjs';

/** @typedef {import('./symbols.mjs').Piece} Piece */

/** Functions of the standard library that never return, by mangled name. A miss only costs size. */
const PANICS = [
  /^_R\w+?_4core9panicking/,
  /^_R\w+?_4core\w+(_fail|_failed|panic_already_\w+|panic_poisoned)$/,
  /^_R\w+?_3std6thread5local18panic_access_error$/,
  /^_R\w+?_5alloc(5alloc18handle_alloc_error|7raw_vec(12handle_error|17capacity_overflow))$/,
];

/** How serde describes a value of the wrong type. The core writes messages of its own instead. */
const UNREAD_MESSAGES = [
  /serde_core\.\.de\.\.(Unexpected|Expected)\$u20\$as\$u20\$core\.\.fmt\.\.Display/,
];

const OP = { unreachable: 0x00, nop: 0x01, end: 0x0b, call: 0x10, i32Const: 0x41 };
const TRAP = [OP.unreachable];
const RETURN_OK = [OP.i32Const, 0];

/**
 * How many numbers follow an opcode that only moves or computes integers, else undefined.
 * @param {number} opcode
 */
function operandsOfPlain(opcode) {
  if (opcode >= 0x20 && opcode <= 0x24) return 1; // locals and globals
  if (opcode >= 0x28 && opcode <= 0x3e) return 2; // loads and stores
  if (opcode === 0x41 || opcode === 0x42) return 1; // constants
  if (opcode >= 0x45 && opcode <= 0xc4) return 0; // arithmetic
  return undefined;
}

/**
 * Whether the address at this offset of a function is followed by a panic with no branch or other
 * call between, so that nothing but the panic can use it.
 * @param {Piece} piece
 * @param {number} offset
 * @param {Set<Piece>} panics
 */
function feedsPanic({ bytes, references }, offset, panics) {
  const code = new Reader(bytes);
  code.offset = offset;
  for (let operands = /** @type {number | undefined} */ (1); operands !== undefined;) {
    while (operands--) code.number();
    operands = operandsOfPlain(bytes[code.offset++]);
  }
  return (
    bytes[code.offset - 1] === OP.call &&
    references.some((call) => call.offset === code.offset && panics.has(call.to))
  );
}

/**
 * The file name in a panic's location. Some are passed down through calls before the panic.
 * @param {Piece} piece
 */
const isSourcePath = ({ isFunction, bytes }) =>
  !isFunction && Buffer.from(bytes).toString().endsWith('.rs\0');

/** @param {Piece} piece */
const isLocation = ({ isFunction, bytes, references }) =>
  !isFunction && bytes.length === 16 && references.some(({ to }) => isSourcePath(to));

/**
 * Keeps the body's length, so that no offset moves. The optimiser drops the padding.
 * @param {Piece} piece
 * @param {number[]} instructions
 */
function replaceBody(piece, instructions) {
  const noLocals = 0;
  piece.bytes.fill(OP.nop).set([noLocals, ...instructions]);
  piece.bytes[piece.bytes.length - 1] = OP.end;
  piece.references = [];
}

/**
 * Changes the module in place.
 * @param {Uint8Array<ArrayBuffer>} wasm Linked with `--emit-relocs`.
 */
export function prune(wasm) {
  const pieces = readPieces(wasm);
  /** @param {RegExp[]} patterns */
  const functionsNamed = (patterns) =>
    pieces.filter(({ isFunction, name }) => isFunction && patterns.some((p) => p.test(name)));

  const panics = new Set(functionsNamed(PANICS));
  for (const piece of panics) replaceBody(piece, TRAP);
  for (const piece of functionsNamed(UNREAD_MESSAGES)) replaceBody(piece, RETURN_OK);

  // Iterating a set visits what is added on the way.
  const live = new Set(pieces.filter(({ exported }) => exported));
  for (const piece of live) {
    for (const { offset, to } of piece.references) {
      const isAddress = piece.isFunction && piece.bytes[offset - 1] === OP.i32Const;
      if (!isLocation(to) && !(isAddress && feedsPanic(piece, offset, panics))) live.add(to);
    }
  }

  // The linker lets strings share their tails, so a dead constant may overlap a live one.
  const kept = [...live].map(({ bytes }) => ({ bytes, copy: Uint8Array.from(bytes) }));
  for (const piece of pieces.filter((piece) => !live.has(piece))) {
    if (piece.isFunction) replaceBody(piece, TRAP);
    else piece.bytes.fill(0);
  }
  for (const { bytes, copy } of kept) bytes.set(copy);
}
