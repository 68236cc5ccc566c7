// Prebuilt tools from conda-forge, on machines that have micromamba.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram, progress, run, toolsDir } from './shell.mjs';

/** @param {string[]} packages */
const prefixOf = (packages) => join(toolsDir, 'conda', packages.join('_').replaceAll('=', '-'));

/**
 * The bin folder of an environment that an earlier run installed to the end.
 * @param {string[]} packages
 */
export function installedCondaBin(packages) {
  const prefix = prefixOf(packages);
  return existsSync(join(prefix, '.complete')) ? join(prefix, 'bin') : undefined;
}

/**
 * The bin folder of an environment with these packages, or undefined without micromamba.
 * @param {string[]} packages
 */
export function condaBin(packages) {
  const installed = installedCondaBin(packages);
  const micromamba = findProgram('micromamba');
  if (installed || !micromamba) return installed;

  progress(`Installing ${packages.join(', ')} from conda-forge`);
  const prefix = prefixOf(packages);
  rmSync(prefix, { recursive: true, force: true });
  run(micromamba, ['create', '--yes', '--quiet', '-p', prefix, '-c', 'conda-forge', ...packages]);
  writeFileSync(join(prefix, '.complete'), '');
  return join(prefix, 'bin');
}
