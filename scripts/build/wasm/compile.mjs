import { rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { rustEnv, WASM_TARGET, wasmBindgenPath } from '../../tools/rust.mjs';
import { root, run } from '../../tools/shell.mjs';
import { CRATE, glueDir, targetDir } from '../paths.mjs';

/** Rust source to wasm and its JavaScript glue. */
export function compile() {
  const env = rustEnv();
  const wasmBindgen = wasmBindgenPath();
  const rustFlags = [
    // Panic locations would otherwise carry this machine's folders into the package.
    `--remap-path-prefix=${root}=`,
    `--remap-path-prefix=${env.CARGO_HOME ?? join(homedir(), '.cargo')}=`,
    // One data segment for each constant, so that the unused ones can be told apart later.
    '-Clink-arg=--no-merge-data-segments',
  ];
  run(
    'cargo',
    ['build', '--lib', '--release', '--target', WASM_TARGET, '--target-dir', targetDir],
    {
      env: { ...env, CARGO_ENCODED_RUSTFLAGS: rustFlags.join('\x1f') },
    },
  );

  rmSync(glueDir, { recursive: true, force: true });
  const compiled = join(targetDir, WASM_TARGET, 'release', `${CRATE}.wasm`);
  run(wasmBindgen, [compiled, '--target=web', '--omit-default-module-path', '--out-dir', glueDir]);
}
