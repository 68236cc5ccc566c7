import assert from 'node:assert/strict';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/tools/shell.mjs';
import { codeBlocks } from './support/code-blocks.mjs';
import { installProject, reactPackages } from './support/project.mjs';

const EXTENSIONS = { ts: 'ts', typescript: 'ts', tsx: 'tsx' };

test('every TypeScript example in the manual type-checks against the package', async (t) => {
  const project = await installProject('typescript', { packages: reactPackages(19) });
  t.after(project.remove);

  const pages = readdirSync(join(root, 'docs')).filter((name) => name.endsWith('.md'));
  const examples = ['README.md', ...pages.map((name) => `docs/${name}`)]
    .flatMap((page) => codeBlocks(page).map((block) => ({ page, ...block })))
    .filter(({ language }) => language in EXTENSIONS);
  assert.ok(examples.some(({ page }) => page === 'README.md'));

  for (const { page, language, line, code } of examples) {
    // Padded, so that an error's line number is the page's.
    const name = `${page.replace('/', '-')}-${line}.${EXTENSIONS[language]}`;
    writeFileSync(join(project.dir, name), '\n'.repeat(line - 1) + code);
  }
  await project.run('tsc', ['--noEmit']);
});
