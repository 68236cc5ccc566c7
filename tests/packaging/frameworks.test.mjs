import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { codeBlocks } from './support/code-blocks.mjs';
import { assertPageChats, serveFolder } from './support/pages.mjs';
import { installProject } from './support/project.mjs';

const FRAMEWORKS = ['svelte', 'vue'];

let project;
before(async () => {
  project = await installProject('frameworks');
  for (const framework of FRAMEWORKS) {
    const recipe = codeBlocks('docs/frameworks.md').find(({ language }) => language === framework);
    writeFileSync(join(project.dir, `Chat.${framework}`), recipe.code);
  }
  await project.run('vite', ['build']);
});
after(() => project?.remove());

for (const framework of FRAMEWORKS) {
  test(`the ${framework} recipe in the docs chats`, async (t) => {
    const origin = await serveFolder(t, join(project.dir, 'dist'));
    await assertPageChats(t, `${origin}/${framework}.html`);
  });
}
