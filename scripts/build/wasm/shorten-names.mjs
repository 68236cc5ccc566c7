import binaryen from 'binaryen';

const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZcdefghijklmnopqrstuvwxyz';

/**
 * Renames the module's imports and exports, whose long hashed names gzip cannot shrink.
 * Only names with an underscore change: the glue's properties are renamed to match, and such a
 * name cannot also be a property of a web API. Binaryen's own pass would rename them all.
 * @param {binaryen.Module} module
 * @returns {Record<string, string>} The short names, by original name.
 */
export function shortenNames(module) {
  /** @type {Record<string, string>} */
  const names = {};
  let count = 0;
  /** @param {string} name */
  function shorten(name) {
    const round = Math.floor(count / LETTERS.length);
    return (names[name] ??= LETTERS[count++ % LETTERS.length] + (round || ''));
  }

  const functions = Array.from({ length: module.getNumFunctions() }, (_, index) =>
    binaryen.getFunctionInfo(module.getFunctionByIndex(index)),
  );
  for (const { name, module: from, base, params, results } of functions) {
    if (!from || !base) continue;
    // A function imported straight from a snippet is an export of that file, and keeps its name.
    const field = base.startsWith('__') ? shorten(base) : base;
    module.removeFunction(name);
    module.addFunctionImport(name, shorten(from), field, params, results);
  }

  const exports = Array.from({ length: module.getNumExports() }, (_, index) =>
    binaryen.getExportInfo(module.getExportByIndex(index)),
  );
  for (const { name, kind, value } of exports) {
    if (kind !== binaryen.ExternalFunction || !name.includes('_')) continue;
    module.removeExport(name);
    module.addFunctionExport(value, shorten(name));
  }
  return names;
}
