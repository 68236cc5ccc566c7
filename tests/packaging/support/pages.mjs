// Serving a consumer's pages, and checking them in Chromium.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { startReferenceServer } from '../../../www/server/index.mjs';
import { launchChromium, openPage } from '../../support/browser.mjs';
import { assertConverses } from './conversation.mjs';

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };

/** Serves a folder on loopback until the test ends, and returns its origin. */
export async function serveFolder(t, folder, headers = {}) {
  const server = createServer((request, response) => {
    const file = join(folder, new URL(request.url, 'http://localhost').pathname);
    readFile(file).then(
      (body) => {
        const type = TYPES[extname(file)] ?? 'text/plain';
        response.writeHead(200, { 'content-type': type, ...headers }).end(body);
      },
      () => response.writeHead(404).end(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Opens a page in a Chromium of its own, and fails if the page leaves an error uncaught. */
export async function inChromium(url, visit) {
  const browser = await launchChromium();
  let page;
  try {
    page = await openPage(browser, url);
    return await visit(page);
  } finally {
    await browser.close();
    assert.deepEqual(page?.errors ?? [], []);
  }
}

/** Checks a page whose `run(socketUrl)` plays the scenario. */
export function assertPageConverses(url) {
  return inChromium(url, (page) =>
    assertConverses((socket) => page.evaluate((socket) => globalThis.run(socket), socket)),
  );
}

/** Checks a chat page that takes `?socket=`, and shows its status, a text box and a transcript. */
export async function assertPageChats(t, url) {
  const server = await startReferenceServer();
  t.after(() => server.close());
  await inChromium(`${url}?socket=${encodeURIComponent(server.url('chat'))}`, async (page) => {
    await page.getByText('ready', { exact: true }).waitFor();
    await page.getByRole('textbox').fill('echo Good morning');
    await page.getByRole('textbox').press('Enter');
    await page.getByText('Good morning', { exact: true }).waitFor();
    const lines = await page.getByRole('listitem').allTextContents();
    assert.deepEqual(lines, ['echo Good morning', 'Good morning']);
    assert.equal(server.connectionCount(), 1);
  });
}
