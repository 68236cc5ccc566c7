import { basename, extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const CONTENT_TYPES = new Map([
  ['.html', 'text/html; charset=utf-8'],
  ['.js', 'text/javascript; charset=utf-8'],
  ['.css', 'text/css; charset=utf-8'],
  ['.svg', 'image/svg+xml'],
]);

/** Bundles www/page in memory, and returns its files by URL path. */
export async function bundlePage() {
  const { outputFiles } = await build({
    absWorkingDir: fileURLToPath(new URL('page', import.meta.url)),
    entryPoints: ['index.html', 'icon.svg', 'main.tsx', 'main.css'],
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: 'out',
    bundle: true,
    minify: true,
    format: 'esm',
    jsx: 'automatic',
    write: false,
  });
  return new Map(
    outputFiles.map(({ path, contents }) => [
      `/${basename(path)}`.replace('index.html', ''),
      { type: CONTENT_TYPES.get(extname(path)), body: contents },
    ]),
  );
}
