import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { rustEnv, WASM_TARGET, wasmBindgenPath } from '../../tools/rust.mjs';
import { root, run } from '../../tools/shell.mjs';
import { CRATE, glueDir, targetDir } from '../paths.mjs';
import { prune } from './prune.mjs';
import { withoutSymbols } from './symbols.mjs';

/** Rust source to wasm and its JavaScript glue. */
export function compile() {
  const env = rustEnv();
  const wasmBindgen = wasmBindgenPath();
  const rustFlags = [
    // Panic locations would otherwise carry this machine's folders into the package.
    `--remap-path-prefix=${root}=`,
    `--remap-path-prefix=${env.CARGO_HOME ?? join(homedir(), '.cargo')}=`,
    // Pruning needs to know what refers to what.
    '-Clink-arg=--emit-relocs',
    // A little more inlining than opt-level "z" allows lets constants fold, which saves bytes.
    '-Cllvm-args=--inline-threshold=25',
    // Constants lie above the stack, so a smaller one shortens every address in the code.
    '-Clink-arg=-zstack-size=262144',
  ];
  // Cargo skips link-time optimisation when it also builds the rlib, which only tests need.
  const library = ['--lib', '--crate-type=cdylib', '--release', `--target=${WASM_TARGET}`];
  run('cargo', ['rustc', ...library, '--target-dir', targetDir], {
    env: { ...env, CARGO_ENCODED_RUSTFLAGS: rustFlags.join('\x1f') },
  });

  const wasm = readFileSync(join(targetDir, WASM_TARGET, 'release', `${CRATE}.wasm`));
  // Before wasm-bindgen, which then writes no glue for what only panics used.
  prune(wasm);
  const pruned = join(targetDir, `${CRATE}.wasm`);
  writeFileSync(pruned, withoutSymbols(wasm));

  rmSync(glueDir, { recursive: true, force: true });
  run(wasmBindgen, [pruned, '--target=web', '--omit-default-module-path', '--out-dir', glueDir]);
}
