import { wasmBytes } from '#wasm-bytes';
import { supplyBytes } from './wasm.js';

supplyBytes(wasmBytes);
