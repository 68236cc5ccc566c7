import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { assertConverses } from './support/conversation.mjs';
import { installProject } from './support/project.mjs';

// Newer versions of Node `require` the ES modules. With this flag they act as the older ones do.
const COMMONJS = '--no-experimental-require-module';

let project;
before(async () => (project = await installProject('plain')));
after(() => project?.remove());

const printedBy = async (...args) => JSON.parse((await project.node(...args)).stdout);

for (const args of [['import.mjs'], ['require.cjs'], [COMMONJS, 'require.cjs'], ['slim.mjs']]) {
  test(`node ${args.join(' ')} converses, then exits by itself`, () =>
    assertConverses((socket) => printedBy(...args, socket)));
}

for (const args of [
  ['count-instances.mjs', 'import', 'require'],
  [COMMONJS, 'count-instances.mjs', 'require'],
]) {
  test(`all entries share one instance, made at first use: ${args.join(' ')}`, async () => {
    assert.deepEqual(await printedBy(...args), { atImport: 0, instances: 1, errorClasses: 1 });
  });
}
