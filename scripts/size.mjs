// Prints what the package costs to download, and fails above a ceiling.
// With --functions it also lists the largest functions in the wasm.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { distDir, namedWasmFile } from './build/paths.mjs';
import { readFunctions } from './build/wasm/reader.mjs';
import { root } from './tools/shell.mjs';

/**
 * What a bundler ships to an application that imports this, apart from React.
 * @param {string} source
 */
async function minified(source) {
  const { outputFiles } = await build({
    stdin: { contents: source, resolveDir: root },
    bundle: true,
    minify: true,
    format: 'esm',
    external: ['react'],
    write: false,
  });
  return outputFiles[0].contents;
}

const wasm = readFileSync(join(distDir, 'core.wasm'));
const downloads = [
  {
    name: 'useAgentChat, all in',
    files: [await minified(`export { useAgentChat } from 'conversation-event-stream/react'`)],
    ceiling: 58_000,
  },
  {
    name: '/slim with core.wasm',
    files: [await minified(`export * from 'conversation-event-stream/slim'`), wasm],
    ceiling: 45_000,
  },
  { name: 'global.js', files: [readFileSync(join(distDir, 'global.js'))] },
  { name: 'core.wasm alone', files: [wasm] },
];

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
for (const { name, files, ceiling } of downloads) {
  /** @param {(file: Uint8Array) => Uint8Array} compress */
  const total = (compress) => files.reduce((sum, file) => sum + compress(file).length, 0);
  const gzip = total((file) => gzipSync(file, { level: 9 }));
  const brotli = total((file) => brotliCompressSync(file));
  table[name] = { bytes: total((file) => file), brotli, gzip, ...(ceiling && { ceiling }) };
  if (ceiling && gzip > ceiling) {
    console.error(`${name}: ${gzip} bytes gzipped is above the ceiling of ${ceiling}.`);
    process.exitCode = 1;
  }
}
console.table(table);
