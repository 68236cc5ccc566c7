import { join } from 'node:path';
import { rollup } from 'rollup';
import { dts } from 'rollup-plugin-dts';
import { root } from '../tools/shell.mjs';
import { entryFiles } from './paths.mjs';

/** Declares `Symbol.dispose` for projects whose own `lib` does not. */
const banner = '/// <reference lib="esnext.disposable" />';

/**
 * Writes the types of what the entries export, and so none of the generated classes.
 * @param {string} outdir
 */
export async function writeDeclarations(outdir) {
  const types = await rollup({
    input: entryFiles,
    external: ['react'],
    plugins: [dts({ tsconfig: join(root, 'tsconfig.json'), compilerOptions: { types: [] } })],
  });
  // The same files describe CommonJS in the folder whose package.json says so.
  for (const dir of [outdir, join(outdir, 'cjs')]) {
    await types.write({
      dir,
      banner,
      chunkFileNames: 'types-[hash].d.ts',
      minifyInternalExports: false,
    });
  }
}
