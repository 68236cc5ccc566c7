import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { progress, root, run } from './shell.mjs';

/** @param {...string} path Relative to the checkout. */
function readJson(...path) {
  const file = join(root, ...path);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}

/** Installs the dev-dependencies, unless each is there at its locked version. */
export function installNpmDependencies() {
  const locked = readJson('package-lock.json').packages;
  const upToDate = Object.keys(readJson('package.json').devDependencies).every((name) => {
    const installed = readJson('node_modules', name, 'package.json');
    return installed && installed.version === locked[`node_modules/${name}`]?.version;
  });
  if (upToDate) return;

  progress('Installing npm dependencies');
  // Without --ignore-scripts, `prepare` would start a second build inside this one.
  run('npm', ['install', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
}
