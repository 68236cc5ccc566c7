// Prints what the package costs to download, and fails above a ceiling.
// With --functions it also lists the largest functions in the wasm.
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { brotliCompressSync } from 'node:zlib';
import { namedWasmFile } from './build/paths.mjs';
import { readFunctions } from './build/wasm/reader.mjs';
import { gzippedBytes, ourDownloads } from './downloads.mjs';

const { values } = parseArgs({ options: { functions: { type: 'boolean' } } });
if (values.functions) {
  const functions = readFunctions(readFileSync(namedWasmFile));
  for (const { name, body } of functions
    .sort((a, b) => b.body.length - a.body.length)
    .slice(0, 80)) {
    // Binaryen writes spaces and brackets in a name as hexadecimal escapes.
    const readable = name.replace(/\\(\w\w)/g, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
    console.log(String(body.length).padStart(7), readable.slice(0, 150));
  }
}

/** @type {Record<string, object>} */
const table = {};
for (const { name, files, ceiling } of await ourDownloads()) {
  const gzip = gzippedBytes(files);
  const brotli = Buffer.concat(files.map((file) => brotliCompressSync(file))).length;
  table[name] = { bytes: Buffer.concat(files).length, brotli, gzip, ...(ceiling && { ceiling }) };
  if (ceiling && gzip > ceiling) {
    console.error(`${name}: ${gzip} bytes gzipped is above the ceiling of ${ceiling}.`);
    process.exitCode = 1;
  }
}
console.table(table);
