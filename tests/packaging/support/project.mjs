// Consumer projects: a folder of ../consumers, copied outside the checkout, with the package installed.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root } from '../../../scripts/tools/shell.mjs';
import { until } from '../../support/until.mjs';

const consumers = join(root, 'tests', 'packaging', 'consumers');

/** A user's shell: nothing from the npm script or the test runner that started this process. */
const userEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_TEST_CONTEXT)/.test(name)),
  ),
  NEXT_TELEMETRY_DISABLED: '1',
  NO_COLOR: '1',
};

/** Runs a program to its end. A failure's message holds all that it printed. */
export async function exec(cwd, program, args, env) {
  try {
    const options = { cwd, env: { ...userEnv, ...env }, timeout: 20 * 60_000 };
    return await promisify(execFile)(program, args, options);
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

/** Starts a program that keeps running. `stop` also ends the processes that it started. */
export function launch(cwd, program, args) {
  const child = spawn(program, args, { cwd, env: userEnv, detached: true });
  const exited = once(child, 'exit');
  const running = () => child.exitCode === null && child.signalCode === null;
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  return {
    /** Resolves to the match, once the program has printed one. */
    printed: (pattern) =>
      until(
        () => {
          if (!running()) throw new Error(`${program} ended early:\n${output}`);
          return pattern.exec(output);
        },
        { what: `${program} to print ${pattern}` },
      ),
    async stop() {
      if (running()) process.kill(-child.pid);
      await exited;
    },
  };
}

/** Packs the built package into a folder, and returns the tarball's path. */
export async function pack(folder) {
  const args = ['pack', '--ignore-scripts', '--silent', '--pack-destination', folder];
  return join(folder, (await exec(root, 'npm', args)).stdout.trim().split('\n').pop());
}

export const scratchFolder = () => mkdtemp(join(tmpdir(), 'consumer-'));
export const removeFolder = (folder) =>
  rm(folder, { recursive: true, force: true, maxRetries: 10 });

/**
 * @param {string} name A folder of ../consumers.
 * @param {{ source?: string, packages?: string[] }} [options] `source` replaces the tarball.
 */
export async function installProject(name, { source, packages = [] } = {}) {
  const dir = await scratchFolder();
  try {
    for (const folder of ['common', name]) {
      await cp(join(consumers, folder), dir, { recursive: true });
    }
    const flags = ['--no-audit', '--no-fund', '--prefer-offline'];
    await exec(dir, 'npm', ['install', ...flags, source ?? (await pack(dir)), ...packages]);
  } catch (error) {
    await removeFolder(dir);
    throw error;
  }

  const bin = (program) => join(dir, 'node_modules', '.bin', program);
  return {
    dir,
    installed: join(dir, 'node_modules', 'conversation-event-stream'),
    node: (...args) => exec(dir, process.execPath, args),
    run: (program, args, env) => exec(dir, bin(program), args, env),
    launch: (program, args) => launch(dir, bin(program), args),
    remove: () => removeFolder(dir),
  };
}

export const reactPackages = (major) =>
  ['react', 'react-dom', '@types/react', '@types/react-dom'].map((name) => `${name}@${major}`);
