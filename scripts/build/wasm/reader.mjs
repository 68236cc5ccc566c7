// Just enough of the wasm binary format to find sections, function bodies and names.

export const SECTION = { custom: 0, code: 10 };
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

  /** The sections, or subsections, from here to the end. */
  sections() {
    const sections = [];
    while (this.offset < this.bytes.length) {
      sections.push({ id: this.number(), content: new Reader(this.chunk()) });
    }
    return sections;
  }
}

/**
 * The functions that a module defines. Each body is a view of the module's own bytes.
 * @param {Uint8Array<ArrayBuffer>} wasm A module with a name section.
 */
export function readFunctions(wasm) {
  const sections = new Reader(wasm.subarray(8)).sections();
  const code = sections.find(({ id }) => id === SECTION.code)?.content;
  const names = sections
    .find(({ id, content }) => id === SECTION.custom && content.text() === 'name')
    ?.content.sections()
    .find(({ id }) => id === FUNCTION_NAMES)?.content;
  if (!code || !names) throw new Error('The module has no function names. Was it stripped?');

  const nameByIndex = new Map(names.list(() => [names.number(), names.text()]));
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(wasm));
  const first = imports.filter(({ kind }) => kind === 'function').length;
  return code
    .list(() => code.chunk())
    .map((body, index) => ({ name: nameByIndex.get(first + index) ?? '', body }));
}
