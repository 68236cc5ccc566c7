// Builds pkg/dist. Each step is skipped while its inputs are unchanged.
import { installNpmDependencies } from '../tools/npm.mjs';
import { main, progress } from '../tools/shell.mjs';
import { distDir, finalWasmFile, glueDir } from './paths.mjs';
import { whenChanged } from './when-changed.mjs';

await main(async () => {
  installNpmDependencies();

  // The steps are imported late: their dependencies may only just have been installed.
  const rustInputs = ['Cargo.toml', 'Cargo.lock', 'src', 'scripts/build/wasm'];
  await whenChanged('wasm', rustInputs, finalWasmFile, async () => {
    progress('Compiling the Rust core');
    (await import('./wasm/compile.mjs')).compile();
    progress('Optimising the wasm');
    (await import('./wasm/optimise.mjs')).optimise();
  });

  const bundleInputs = [glueDir, 'pkg', 'scripts/build', 'package-lock.json', 'tsconfig.json'];
  await whenChanged('bundle', bundleInputs, distDir, async () => {
    progress('Bundling the package');
    await (await import('./package.mjs')).writePackage();
  });
});
