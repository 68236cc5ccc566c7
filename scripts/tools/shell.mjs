// Running programs and reporting progress. Everything here works before `npm install`.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** @typedef {import('node:child_process').SpawnSyncOptions} RunOptions */

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** Outside the checkout, so that every clone and every install from git shares the downloads. */
export const toolsDir = join(
  process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'),
  'conversation-event-stream',
);

/** A failure whose message says all that the reader needs, so no stack is printed for it. */
export class ScriptError extends Error {}

/**
 * Progress goes to stderr, because `npm pack --json` owns stdout while it builds.
 * @param {string} message
 */
export function progress(message) {
  console.error(`==> ${message}`);
}

/**
 * Runs a program in the checkout, showing its output, and throws if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {RunOptions} [options]
 */
export function run(program, args, options) {
  const { status, error } = spawnSync(program, args, {
    cwd: root,
    stdio: ['ignore', process.stderr, process.stderr],
    ...options,
  });
  if (status !== 0) {
    throw new ScriptError(`Failed: ${program} ${args.join(' ')}\n${error?.message ?? ''}`.trim());
  }
}

/**
 * What a program prints, or undefined if it is missing or fails.
 * @param {string} program
 * @param {string[]} args
 * @param {RunOptions} [options]
 */
export function outputOf(program, args, options) {
  const { status, stdout } = spawnSync(program, args, { cwd: root, ...options, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}

/**
 * The path of the first of these programs that is installed.
 * @param {...string} names A program's name, or its full path.
 */
export function findProgram(...names) {
  // Debian keeps nginx in /usr/sbin, which is not on an ordinary user's PATH.
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];
  return names
    .flatMap((name) => (name.includes('/') ? name : folders.map((folder) => join(folder, name))))
    .find((path) => existsSync(path));
}

/**
 * Runs a script's body, and turns a ScriptError into a message and an exit code.
 * @param {() => void | Promise<void>} body
 */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    console.error(`\n${error.message}`);
    process.exitCode = 1;
  }
}
