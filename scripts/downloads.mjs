// What an application downloads for each way of using the package.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { distDir } from './build/paths.mjs';
import { root } from './tools/shell.mjs';

/**
 * What a bundler ships to an application that imports this, apart from React.
 * @param {string} source
 */
export async function minified(source) {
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

/** @param {Uint8Array[]} files */
export const gzippedBytes = (files) =>
  files.reduce((sum, file) => sum + gzipSync(file, { level: 9 }).length, 0);

/**
 * A ceiling is in gzipped bytes.
 * @returns {Promise<{ name: string, files: Uint8Array[], ceiling?: number }[]>}
 */
export async function ourDownloads() {
  const wasm = readFileSync(join(distDir, 'core.wasm'));
  return [
    {
      name: 'useAgentChat, all in',
      files: [await minified(`export { useAgentChat } from 'conversation-event-stream/react'`)],
      ceiling: 58_000,
    },
    {
      name: '/slim with core.wasm',
      files: [await minified(`export * from 'conversation-event-stream/slim'`), wasm],
      // The goal is 45,000. This holds the size that has been reached so far.
      ceiling: 61_000,
    },
    { name: 'global.js', files: [readFileSync(join(distDir, 'global.js'))] },
    { name: 'core.wasm alone', files: [wasm] },
  ];
}
