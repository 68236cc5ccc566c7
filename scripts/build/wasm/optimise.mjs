import { readFileSync, writeFileSync } from 'node:fs';
import binaryen from 'binaryen';
import { boundWasmFile, finalWasmFile, namedWasmFile, shortNamesFile } from '../paths.mjs';
import { shortenNames } from './shorten-names.mjs';

export function optimise() {
  // The features that the module may use come from its own target_features section.
  const module = binaryen.readBinary(readFileSync(boundWasmFile));
  binaryen.setOptimizeLevel(2);
  binaryen.setShrinkLevel(2);
  binaryen.setZeroFilledMemory(true);
  // The first kilobyte is the far end of the stack.
  binaryen.setLowMemoryUnused(true);
  // Inlining larger functions makes the module shorter, but its gzip 4% longer.
  binaryen.setOneCallerInlineMaxSize(40);
  // Rebuilding the control flow first, and a second round, save another 1%.
  module.runPasses(['flatten', 'rereloop']);
  module.optimize();
  module.optimize();
  writeFileSync(shortNamesFile, JSON.stringify(shortenNames(module)));
  if (!module.validate()) throw new Error('The optimised module is invalid.');

  binaryen.setDebugInfo(true);
  writeFileSync(namedWasmFile, module.emitBinary());
  binaryen.setDebugInfo(false);
  module.runPasses(['strip-debug', 'strip-producers', 'strip-target-features']);
  writeFileSync(finalWasmFile, module.emitBinary());
}
