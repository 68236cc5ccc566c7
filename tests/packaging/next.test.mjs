import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startReferenceServer } from '../../www/server/index.mjs';
import { assertPageChats } from './support/pages.mjs';
import { installProject } from './support/project.mjs';

test('a Next.js App Router build renders on the server and connects in the browser', async (t) => {
  const project = await installProject('next');
  let next;
  t.after(async () => {
    await next?.stop();
    await project.remove();
  });
  await project.run('next', ['build']);
  next = project.launch('next', ['start', '--hostname', '127.0.0.1', '--port', '0']);
  const [origin] = await next.printed(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);

  const server = await startReferenceServer();
  t.after(() => server.close());
  const response = await fetch(`${origin}/?socket=${encodeURIComponent(server.url('unused'))}`);
  const html = await response.text();
  assert.match(html, /<code>ws:\/\/localhost:8000\/sockets\/events\/first<\/code>/);
  assert.match(html, /<p>(idle|connecting)<\/p>/);

  await assertPageChats(t, `${origin}/`);
  assert.equal(server.connectionCount(), 0, 'rendering on the server opens no socket');
});
