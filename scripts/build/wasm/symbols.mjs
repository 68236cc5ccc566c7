// The linker's view of a module, which `--emit-relocs` leaves in it: every function and constant,
// and each place where one refers to another. The format is WebAssembly's "Linking.md" convention.
import { HEADER_LENGTH, Reader, readFunctions, SECTION, sectionsOf } from './reader.mjs';

/**
 * @typedef {object} Piece A function or a constant.
 * @property {boolean} isFunction
 * @property {string} name Mangled.
 * @property {boolean} exported
 * @property {Uint8Array} bytes A view of the module's own bytes.
 * @property {{ offset: number, to: Piece }[]} references Offsets count from the start of `bytes`.
 */

const SYMBOL_TABLE = 8;
const KIND = { function: 0, data: 1, section: 3 };
const FLAG = { undefined: 0x10, exported: 0x20, explicitName: 0x40, absolute: 0x200 };
/** The one kind of relocation whose index is a type's, not a symbol's. */
const TYPE_INDEX = 6;
const WITH_ADDEND = new Set([3, 4, 5, 8, 9, 11, 14, 15, 16, 17, 21, 22, 23, 25]);

/** @param {Uint8Array} wasm */
function readSegments(wasm) {
  const data = sectionsOf(wasm).section(SECTION.data);
  return data.list(() => {
    // The mode, then the address as `i32.const N end`.
    for (let field = 0; field < 4; field++) data.number();
    return data.chunk();
  });
}

/**
 * By symbol index. Imports, globals, tables and zero-filled memory have no piece.
 * @param {Uint8Array<ArrayBuffer>} wasm
 */
function readSymbolTable(wasm) {
  const segments = readSegments(wasm);
  const exports = sectionsOf(wasm).section(SECTION.export);
  const exportedFunctions = exports
    .list(() => ({ name: exports.text(), kind: exports.number(), index: exports.number() }))
    .filter(({ kind }) => kind === KIND.function)
    .map(({ index }) => index);
  /** @type {Map<number, Piece>} */
  const functions = new Map(
    readFunctions(wasm).map(({ index, name, body }) => [
      index,
      {
        isFunction: true,
        name,
        exported: exportedFunctions.includes(index),
        bytes: body,
        references: [],
      },
    ]),
  );
  const linking = sectionsOf(wasm).section(SECTION.custom, 'linking');
  linking.number(); // The version.
  const table = linking.section(SYMBOL_TABLE);

  return table.list(() => {
    const [kind, flags] = [table.number(), table.number()];
    const defined = !(flags & FLAG.undefined);
    if (kind === KIND.data) {
      const name = table.text();
      if (!defined) return undefined;
      const [segment, offset, size] = [table.number(), table.number(), table.number()];
      const bytes = segments[segment]?.subarray(offset, offset + size);
      if (!bytes || flags & FLAG.absolute) return undefined;
      const exported = Boolean(flags & FLAG.exported);
      return { isFunction: false, name, exported, bytes, references: [] };
    }
    const index = table.number();
    if (kind !== KIND.section && (defined || flags & FLAG.explicitName)) table.text();
    return kind === KIND.function ? functions.get(index) : undefined;
  });
}

/**
 * @param {Uint8Array<ArrayBuffer>} wasm
 * @returns {Piece[]}
 */
export function readPieces(wasm) {
  /** @type {(Piece | undefined)[]} */
  const symbols = readSymbolTable(wasm);
  const pieces = [...new Set(symbols)].filter((piece) => piece !== undefined);

  for (const [name, id] of Object.entries({ CODE: SECTION.code, DATA: SECTION.data })) {
    const start = sectionsOf(wasm).section(id).bytes.byteOffset;
    const relocations = sectionsOf(wasm).section(SECTION.custom, `reloc.${name}`);
    relocations.number(); // The section's index.
    relocations.list(() => {
      const type = relocations.number();
      const position = start + relocations.number();
      const to = symbols[relocations.number()];
      if (WITH_ADDEND.has(type)) relocations.number();
      if (type === TYPE_INDEX || !to) return;
      for (const { bytes, references } of pieces) {
        const offset = position - bytes.byteOffset;
        if (offset >= 0 && offset < bytes.length) references.push({ offset, to });
      }
    });
  }
  return pieces;
}

/**
 * The module without the linker's view, which later tools would carry along.
 * @param {Uint8Array} wasm
 */
export function withoutSymbols(wasm) {
  const sections = new Reader(wasm);
  const kept = [wasm.subarray(0, (sections.offset = HEADER_LENGTH))];
  while (sections.offset < wasm.length) {
    const start = sections.offset;
    const id = sections.number();
    const content = new Reader(sections.chunk());
    if (id === SECTION.custom && /^(linking$|reloc\.)/.test(content.text())) continue;
    kept.push(wasm.subarray(start, sections.offset));
  }
  return Buffer.concat(kept);
}
