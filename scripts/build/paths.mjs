import { join } from 'node:path';
import { root } from '../tools/shell.mjs';

export const CRATE = 'conversation_event_stream';

export const targetDir = join(root, 'target');
export const distDir = join(root, 'pkg', 'dist');
export const entryFiles = ['index', 'react', 'slim'].map((name) => join(root, 'pkg', `${name}.ts`));

/** wasm-bindgen's output, and what the later steps make of it. */
export const glueDir = join(targetDir, 'glue');
export const glueFile = join(glueDir, `${CRATE}.js`);
export const boundWasmFile = join(glueDir, `${CRATE}_bg.wasm`);
/** Optimised, with the functions' names still in it, for profiling. */
export const namedWasmFile = join(glueDir, 'named.wasm');
export const finalWasmFile = join(glueDir, 'core.wasm');
/** The short name of each import and export of the final module, by its original name. */
export const shortNamesFile = join(glueDir, 'short-names.json');
