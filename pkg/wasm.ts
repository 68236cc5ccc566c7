// Compiles the core on first use, once for all entries.
import { StreamError } from './error.js';
import * as glue from './glue.js';

let bytes: (() => Uint8Array<ArrayBuffer>) | undefined;
let memory: WebAssembly.Memory | undefined;

function blocked(remedy: string, cause?: unknown): StreamError {
  const error = new StreamError(`WebAssembly could not be started. ${remedy}.`, { cause });
  return Object.assign(error, { code: 'wasm_blocked', retryable: false });
}

const CSP_REMEDY = "Allow 'wasm-unsafe-eval' in the script-src of the Content Security Policy";

// Unpacking the inlined bytes takes WebAssembly too, so it belongs inside the `try`.
function start(source: () => WebAssembly.Module | Uint8Array<ArrayBuffer>): void {
  try {
    memory ??= glue.initSync({ module: source() }).memory;
  } catch (cause) {
    throw blocked(`${CSP_REMEDY}, or await init() of the /slim entry`, cause);
  }
  glue.set_error_class(StreamError);
}

export function supplyBytes(source: () => Uint8Array<ArrayBuffer>): void {
  bytes = source;
}

export function core(): typeof glue {
  if (!memory) {
    if (!bytes) throw blocked('With the /slim entry, await init() first');
    start(bytes);
  }
  return glue;
}

/** Where `init` finds the package's `core.wasm`. */
export type WasmSource = string | URL | Response | BufferSource | WebAssembly.Module;

async function compile(source: WasmSource): Promise<WebAssembly.Module> {
  if (source instanceof WebAssembly.Module) return source;
  const given = typeof source === 'string' || source instanceof URL ? await fetch(source) : source;
  return WebAssembly.compile('arrayBuffer' in given ? await given.arrayBuffer() : given);
}

/** Loads the core from a separate file. Await it once, before anything else of `/slim` is used. */
export async function init(source: WasmSource | Promise<WasmSource>): Promise<void> {
  if (memory) return;
  const module = await Promise.resolve(source)
    .then(compile)
    .catch((cause: unknown) => {
      throw blocked(`${CSP_REMEDY}, and check that init() is given core.wasm`, cause);
    });
  start(() => module);
}

/** The size of the wasm memory that all clients share; 0 before the first one is made. */
export function wasmMemoryBytes(): number {
  return memory?.buffer.byteLength ?? 0;
}

/** A promise that the core settles. */
export interface Ticket<T> {
  resolve(value: T): void;
  reject(error: unknown): void;
}

export function promised<T>(request: (ticket: Ticket<T>) => void): Promise<T> {
  return new Promise((resolve, reject) => request({ resolve, reject }));
}
