import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { root } from '../../scripts/tools/shell.mjs';
import { assertConverses } from './support/conversation.mjs';
import { installProject } from './support/project.mjs';

test('an install from a git URL builds the last commit, which then converses', async (t) => {
  const project = await installProject('plain', { source: `git+${pathToFileURL(root)}` });
  t.after(project.remove);
  await assertConverses(async (socket) => {
    return JSON.parse((await project.node('import.mjs', socket)).stdout);
  });
});
