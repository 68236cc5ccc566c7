// Just enough of the wasm binary format to find sections, function bodies and names.

export const HEADER_LENGTH = 8;
export const SECTION = { custom: 0, export: 7, code: 10, data: 11 };
const FUNCTION_NAMES = 1;

export class Reader {
  offset = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  /** An unsigned LEB128 number. */
  number() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.offset++];
      value += (byte % 128) * scale;
      if (byte < 128) return value;
    }
  }

  /** Bytes that are preceded by their length, as a view of the original. */
  chunk() {
    const length = this.number();
    return this.bytes.subarray(this.offset, (this.offset += length));
  }

  text() {
    return Buffer.from(this.chunk()).toString();
  }

  /**
   * Items that are preceded by their count.
   * @template T
   * @param {() => T} item
   */
  list(item) {
    return Array.from({ length: this.number() }, item);
  }

  /**
   * The first section, or subsection, with this id from here on.
   * @param {number} id
   * @param {string} [name] Of a custom section.
   */
  section(id, name) {
    const rest = new Reader(this.bytes.subarray(this.offset));
    while (rest.offset < rest.bytes.length) {
      const found = rest.number();
      const content = new Reader(rest.chunk());
      if (found === id && (name === undefined || content.text() === name)) return content;
    }
    throw new Error(`The module has no section "${name ?? id}". Was it stripped?`);
  }
}

/** @param {Uint8Array} wasm */
export const sectionsOf = (wasm) => new Reader(wasm.subarray(HEADER_LENGTH));

/**
 * The functions that a module defines. Each body is a view of the module's own bytes.
 * @param {Uint8Array<ArrayBuffer>} wasm A module with a name section.
 */
export function readFunctions(wasm) {
  const code = sectionsOf(wasm).section(SECTION.code);
  const names = sectionsOf(wasm).section(SECTION.custom, 'name').section(FUNCTION_NAMES);
  const nameByIndex = new Map(names.list(() => [names.number(), names.text()]));
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(wasm));
  const first = imports.filter(({ kind }) => kind === 'function').length;
  return code
    .list(() => code.chunk())
    .map((body, nth) => ({ index: first + nth, name: nameByIndex.get(first + nth) ?? '', body }));
}
