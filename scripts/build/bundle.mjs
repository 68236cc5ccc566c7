// The package's JavaScript: ES modules, CommonJS and a classic script.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { root } from '../tools/shell.mjs';
import { compiledGlue } from './glue.mjs';
import { inlinedModule } from './inline.mjs';
import { entryFiles, finalWasmFile, glueFile } from './paths.mjs';

const here = fileURLToPath(new URL('.', import.meta.url));

/** @type {import('esbuild').Plugin} */
const wasmPlugin = {
  name: 'wasm',
  setup(plugin) {
    plugin.onResolve({ filter: /^#glue$/ }, () => ({ path: glueFile, pluginData: 'glue' }));
    plugin.onLoad({ filter: /\.js$/ }, async ({ pluginData }) =>
      pluginData === 'glue' ? { contents: await compiledGlue() } : undefined,
    );
    plugin.onResolve({ filter: /^#wasm-bytes$/ }, ({ path }) => ({ path, namespace: 'inline' }));
    plugin.onLoad({ filter: /./, namespace: 'inline' }, () => ({
      contents: inlinedModule(readFileSync(finalWasmFile)),
      resolveDir: here,
    }));
  },
};

/** @satisfies {import('esbuild').BuildOptions} */
const common = { absWorkingDir: root, bundle: true, target: 'es2022', logLevel: 'warning' };

/** @param {string} outdir */
export async function bundle(outdir) {
  // Splitting puts the glue in one chunk, so all entries share one wasm instance.
  const { metafile } = await build({
    ...common,
    entryPoints: entryFiles,
    format: 'esm',
    splitting: true,
    external: ['react'],
    plugins: [wasmPlugin],
    metafile: true,
    outdir,
  });

  // esbuild cannot split CommonJS, so the chunks are converted one by one and keep their names.
  await build({
    ...common,
    entryPoints: Object.keys(metafile.outputs).map((file) => join(root, file)),
    format: 'cjs',
    inject: [join(here, 'runtime', 'text-codecs.mjs')],
    plugins: [
      {
        name: 'keep-imports',
        setup: (plugin) =>
          plugin.onResolve({ filter: /^(react|\.\/chunk-.*)$/ }, () => ({ external: true })),
      },
    ],
    // Comments would otherwise name the temporary folder that the chunks are read from.
    absWorkingDir: outdir,
    outdir: join(outdir, 'cjs'),
  });
  writeFileSync(join(outdir, 'cjs', 'package.json'), '{ "type": "commonjs" }\n');

  await build({
    ...common,
    entryPoints: [join(outdir, 'index.js')],
    format: 'iife',
    globalName: 'conversationEventStream',
    minify: true,
    outfile: join(outdir, 'global.js'),
  });
}
