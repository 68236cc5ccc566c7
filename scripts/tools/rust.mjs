// A Rust toolchain that can build for wasm, and the tools that come from crates.io.
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { condaBin, installedCondaBin } from './conda.mjs';
import { findProgram, outputOf, progress, root, run, ScriptError, toolsDir } from './shell.mjs';

export const WASM_TARGET = 'wasm32-unknown-unknown';

// A standard library fits only the compiler that built it, so the two come together.
const CONDA_RUST = ['rust=1.96', `rust-std-${WASM_TARGET}=1.96`];

function hasWasmTarget() {
  const folder = outputOf('rustc', ['--print', 'target-libdir', '--target', WASM_TARGET]);
  return folder !== undefined && existsSync(folder);
}

function addTargetWithRustup() {
  progress(`Adding Rust's ${WASM_TARGET} target with rustup`);
  return outputOf('rustup', ['target', 'add', WASM_TARGET]) !== undefined && hasWasmTarget();
}

/**
 * An environment in which `cargo` can build for wasm.
 * @returns {NodeJS.ProcessEnv}
 */
export function rustEnv() {
  if (hasWasmTarget()) return process.env;
  if (!installedCondaBin(CONDA_RUST) && addTargetWithRustup()) return process.env;

  const bin = condaBin(CONDA_RUST);
  if (!bin) {
    throw new ScriptError(
      `Rust's ${WASM_TARGET} target is missing. Install Rust with rustup and run ` +
        `"rustup target add ${WASM_TARGET}", or install micromamba and try again.`,
    );
  }
  return { ...process.env, PATH: bin + delimiter + process.env.PATH };
}

/**
 * Compiles a crate's programs once, and returns their folder.
 * @param {string} crate
 * @param {string} version
 * @param {string} program One of its programs.
 */
function cargoInstall(crate, version, program) {
  const prefix = join(toolsDir, `${crate}-${version}`);
  if (!existsSync(join(prefix, 'bin', program))) {
    const env = { ...rustEnv(), CARGO_PROFILE_DEV_DEBUG: 'false' };
    progress(`Compiling ${crate} ${version} (once; a few minutes)`);
    // Unoptimised, these tools compile in less than half the time and still run in seconds.
    run('cargo', ['install', `${crate}@${version}`, '--locked', '--debug', '--root', prefix], {
      env,
    });
  }
  return join(prefix, 'bin', program);
}

/** The wasm-bindgen program, whose version must be exactly the crate's. */
export function wasmBindgenPath() {
  const lock = readFileSync(join(root, 'Cargo.lock'), 'utf8');
  const version = /name = "wasm-bindgen"\s+version = "(.+)"/.exec(lock)?.[1];
  if (!version) throw new ScriptError('Cargo.lock does not list wasm-bindgen.');

  const installed = findProgram('wasm-bindgen');
  if (installed && outputOf(installed, ['--version'])?.split(' ')[1] === version) return installed;
  return cargoInstall('wasm-bindgen-cli', version, 'wasm-bindgen');
}

/**
 * A program written in Rust: the installed one, else a prebuilt one, else compiled here.
 * @param {string} name
 * @param {string} version
 */
function rustProgram(name, version) {
  const installed = findProgram(name);
  if (installed) return installed;
  const bin = condaBin([`${name}=${version}`]);
  return bin ? join(bin, name) : cargoInstall(name, version, name);
}

export const wasmPackPath = () => rustProgram('wasm-pack', '0.14.0');
export const geckodriverPath = () => rustProgram('geckodriver', '0.37.1');
