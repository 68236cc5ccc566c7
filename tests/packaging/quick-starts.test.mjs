import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { startReferenceServer } from '../../www/server/index.mjs';
import { serveBundle } from '../support/browser.mjs';
import { inChromium } from './support/pages.mjs';
import { installProject, reactPackages } from './support/project.mjs';

for (const major of [18, 19]) {
  describe(`compiled strictly, with React ${major}`, () => {
    let project, server;
    before(async () => {
      server = await startReferenceServer();
      project = await installProject('typescript', { packages: reactPackages(major) });
      await project.run('tsc', []);
    });
    after(() => Promise.all([server.close(), project?.remove()]));

    test('the program without a framework approves a tool and prints the reply', async () => {
      const args = ['--experimental-websocket', 'out/terminal.js', server.url('terminal')];
      const { stdout } = await project.node(...args);
      assert.match(stdout, /approval first\. \[awaiting-input\]\n.*is gone\. \[completed\]\n$/);
    });

    test('the component approves a tool and shows the reply', async (t) => {
      const site = await serveBundle({
        script: `import './out/panel.js'`,
        resolveDir: project.dir,
      });
      t.after(() => site.close());
      const url = `${site.url}?socket=${encodeURIComponent(server.url('panel'))}`;
      await inChromium(url, async (page) => {
        await page.getByText(new RegExp(`React ${major}\\..*, ready`)).waitFor();
        await page.getByRole('button', { name: 'Clean' }).click();
        await page.getByRole('button', { name: 'Allow terminal' }).click();
        await page.getByText('is gone.').waitFor();
        assert.deepEqual(await page.getByRole('listitem').allTextContents(), [
          'Clean the build folder',
          'That cannot be undone, so I need your approval first.',
          'terminal is done',
          'The `build/` folder is gone.',
        ]);
        assert.equal(server.connectionCount(), 1);
      });
    });
  });
}
