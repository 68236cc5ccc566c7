import { copyFileSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { bundle } from './bundle.mjs';
import { writeDeclarations } from './declarations.mjs';
import { distDir, finalWasmFile, targetDir } from './paths.mjs';

/** Builds aside and swaps at the end, so that a running test or demo never sees half a package. */
export async function writePackage() {
  const scratch = mkdtempSync(join(targetDir, 'package-'));
  const next = join(scratch, 'next');
  try {
    mkdirSync(next);
    copyFileSync(finalWasmFile, join(next, 'core.wasm'));
    await bundle(next);
    await writeDeclarations(next);
    if (existsSync(distDir)) renameSync(distDir, join(scratch, 'previous'));
    renameSync(next, distDir);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
