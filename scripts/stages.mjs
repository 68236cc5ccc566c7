// What `npm test` runs. Each stage installs the tools it needs first, outside any test's timeout.
import { readdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { targetDir } from './build/paths.mjs';
import * as tools from './tools/index.mjs';
import { WASM_TARGET } from './tools/rust.mjs';
import { root, run, ScriptError } from './tools/shell.mjs';

/**
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
const check = (program, args, env) =>
  run(program, args, { env, stdio: ['ignore', 'inherit', 'inherit'] });

/** @param {string[]} args */
const cargo = (...args) => check('cargo', args, tools.rustEnv());

/**
 * @param {string} name
 * @param {string[]} args
 */
const npmProgram = (name, ...args) => check(join(root, 'node_modules', '.bin', name), args);

/**
 * Runs the test files in a folder of tests/, one at a time, since browsers and servers that
 * compete for the processor miss their deadlines.
 * @param {string} suite
 * @param {(() => string)[]} needs
 */
function nodeTests(suite, ...needs) {
  for (const install of needs) install();
  const folder = join('tests', suite);
  const files = readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.test.mjs'))
    .map((name) => join(folder, name));
  if (files.length === 0) throw new ScriptError(`There are no tests in ${folder}.`);
  check(process.execPath, ['--test', '--test-concurrency=1', '--test-reporter=spec', ...files]);
}

function wasmPackTests() {
  const capabilities = join(targetDir, 'webdriver.json');
  writeFileSync(
    capabilities,
    JSON.stringify({
      'goog:chromeOptions': {
        binary: tools.chromiumPath(),
        args: ['--disable-background-networking', '--disable-component-update', '--disable-sync'],
      },
      'moz:firefoxOptions': { binary: tools.firefoxPath() },
    }),
  );
  const env = tools.rustEnv();
  check(
    tools.wasmPackPath(),
    [
      ...['test', '--headless', '--mode', 'no-install'],
      ...['--chrome', '--chromedriver', tools.chromedriverPath()],
      ...['--firefox', '--geckodriver', tools.geckodriverPath()],
      ...['--test', 'web'],
    ],
    {
      ...env,
      PATH: dirname(tools.wasmBindgenPath()) + delimiter + env.PATH,
      WASM_BINDGEN_TEST_WEBDRIVER_JSON: capabilities,
      WASM_BINDGEN_TEST_TIMEOUT: '120',
      // wasm-pack first builds with the dev profile. An equal test profile reuses that build.
      CARGO_PROFILE_TEST_OPT_LEVEL: '0',
    },
  );
}

/** @type {Record<string, () => void>} */
export const stages = {
  rustfmt: () => cargo('fmt', '--check'),
  clippy() {
    cargo('clippy', '--locked', '--all-targets', '--', '-Dwarnings');
    cargo('clippy', '--locked', '--all-targets', '--target', WASM_TARGET, '--', '-Dwarnings');
  },
  eslint: () => npmProgram('eslint', '--max-warnings=0', '.'),
  prettier: () => npmProgram('prettier', '--check', '.'),
  types: () => npmProgram('tsc'),
  cargo: () => cargo('test', '--locked'),
  'wasm-pack': wasmPackTests,
  size: () => check(process.execPath, ['scripts/size.mjs']),
  node: () => nodeTests('node'),
  browser: () => nodeTests('browser', tools.chromiumPath),
  demo: () => nodeTests('demo', tools.chromiumPath, tools.agentServerPython),
  server: () => nodeTests('server', tools.chromiumPath, tools.nginxPath, tools.agentServerPython),
  packaging: () =>
    nodeTests(
      'packaging',
      tools.chromiumPath,
      tools.firefoxPath,
      tools.geckodriverPath,
      tools.webkitDriverPath,
      tools.xvfbRunPath,
    ),
};

export const everydayStages = Object.keys(stages).filter((name) => name !== 'packaging');
