import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { assertPageConverses, serveFolder } from './support/pages.mjs';
import { installProject } from './support/project.mjs';

let project;
before(async () => (project = await installProject('bundlers')));
after(() => project?.remove());

test('vite dev', async (t) => {
  const vite = project.launch('vite', ['--host', '127.0.0.1', '--port', '0']);
  t.after(vite.stop);
  const [url] = await vite.printed(/http:\/\/127\.0\.0\.1:\d+\//);
  await assertPageConverses(url);
});

test('vite build', async (t) => {
  await project.run('vite', ['build']);
  await assertPageConverses(`${await serveFolder(t, join(project.dir, 'dist'))}/index.html`);
});

test('vite build of /slim has the wasm as a file, and not in the script too', async (t) => {
  await project.run('vite', ['build', 'slim']);
  const dist = join(project.dir, 'slim', 'dist');
  await assertPageConverses(`${await serveFolder(t, dist)}/index.html`);

  const sizeOf = (extension) => {
    const name = readdirSync(join(dist, 'assets')).find((name) => name.endsWith(extension));
    return statSync(join(dist, 'assets', name)).size;
  };
  assert.ok(sizeOf('.js') < sizeOf('.wasm') / 2);
});

test('webpack', async (t) => {
  const { stdout } = await project.run('webpack', ['--mode', 'production']);
  assert.match(stdout, /compiled successfully/);
  await assertPageConverses(`${await serveFolder(t, project.dir)}/bundled.html`);
});

test('esbuild', async (t) => {
  const args = ['src/index.js', '--bundle', '--minify', '--log-level=warning'];
  const { stderr } = await project.run('esbuild', [...args, '--outfile=dist/main.js']);
  assert.equal(stderr, '');
  await assertPageConverses(`${await serveFolder(t, project.dir)}/bundled.html`);
});
