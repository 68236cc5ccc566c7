import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { root } from '../tools/shell.mjs';
import { distDir, targetDir } from './paths.mjs';

/**
 * @param {string} path
 * @returns {string[]}
 */
function filesIn(path) {
  if (path === distDir) return [];
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path).flatMap((name) => filesIn(join(path, name)));
}

/**
 * Runs a step, unless its output is there and was made from the same inputs.
 * @param {string} name
 * @param {string[]} inputs Files and folders.
 * @param {string} output
 * @param {() => Promise<void>} step
 */
export async function whenChanged(name, inputs, output, step) {
  const hash = createHash('sha256');
  for (const file of inputs.flatMap((input) => filesIn(resolve(root, input))).sort()) {
    hash.update(file).update(readFileSync(file));
  }
  const digest = hash.digest('hex');
  const stamp = join(targetDir, `${name}.stamp`);
  if (existsSync(output) && existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;

  rmSync(stamp, { force: true });
  await step();
  writeFileSync(stamp, digest);
}
