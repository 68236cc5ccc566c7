import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { chromium } from 'playwright-core';
import { chromiumPath } from '../../scripts/tools/index.mjs';
import { startReferenceServer } from '../../www/server/index.mjs';
import { openPage, serveBundle } from '../support/browser.mjs';
import { until } from '../support/until.mjs';

// Playwright loses track of a page that comes back from the cache, so the page reports through its
// own session: whatever it has to say, it sends as a message.
const script = `
  import { AgentClient } from 'conversation-event-stream';
  globalThis.connect = async (options) => {
    const client = (globalThis.client = new AgentClient(options));
    await client.connect();
    let restored = false;
    addEventListener('pageshow', (event) => (restored = event.persisted));
    client.subscribe(({ transcript }) => {
      const notes = transcript.filter(({ kind }) => kind === 'status').map(({ text }) => text);
      if (!restored || !notes.includes('away')) return;
      restored = false;
      client.sendUserMessage('echo restored with ' + notes);
    });
  };
`;

let server, site, browser;

before(async () => {
  server = await startReferenceServer({ pace: 0 });
  site = await serveBundle({ script });
  browser = await chromium.launch({
    executablePath: chromiumPath(),
    ignoreDefaultArgs: ['--disable-back-forward-cache'],
  });
});

after(async () => {
  await browser?.close();
  await site.close();
  await server.close();
});

const note = (session, message) => server.emit(session, { type: 'status', message });

test('socket.io 5232: the page enters the back/forward cache, and resumes with nothing lost', async (t) => {
  const page = await openPage(browser, site.url);
  t.after(() => page.close());
  note('cache', 'before');
  await page.evaluate((url) => globalThis.connect({ url }), server.url('cache'));

  await page.goto(`${site.url}elsewhere`);
  await until(() => server.connectionCount() === 0);
  note('cache', 'away');
  await page.evaluate(() => void setTimeout(() => history.back()));

  const report = await until(() => server.commands('cache')[0]);
  assert.equal(report.content[0].text, 'echo restored with before,away');
  assert.equal(server.connectionCount(), 1);
});

test('after a tunnel, online brings the link back with what was said on both sides', async (t) => {
  const page = await openPage(browser, site.url);
  t.after(() => page.close());
  // No retry is due within the test, so only the browser's own signal can bring the link back.
  const reconnect = { maxAttempts: 1, initialDelayMs: 600_000, maxDelayMs: 600_000 };
  await page.evaluate((options) => globalThis.connect(options), {
    url: server.url('tunnel'),
    reconnect,
  });

  await page.context().setOffline(true);
  server.cut('tunnel');
  note('tunnel', 'in the tunnel');
  await page.evaluate(() => void globalThis.client.sendUserMessage('echo typed offline'));
  await page.context().setOffline(false);

  const texts = () =>
    page.evaluate(() => globalThis.client.getSnapshot().transcript.map(({ text }) => text));
  await until(async () => (await texts()).includes('typed offline'));
  assert.deepEqual((await texts()).toSorted(), [
    'echo typed offline',
    'in the tunnel',
    'typed offline',
  ]);
  assert.deepEqual(page.errors, []);
});
