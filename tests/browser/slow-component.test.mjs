import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { startReferenceServer } from '../../www/server/index.mjs';
import { startBrowser } from '../support/browser.mjs';

const script = `
  import { useAgentChat } from 'conversation-event-stream/react';
  import { StrictMode, useEffect, useState } from 'react';
  import { createRoot } from 'react-dom/client';

  globalThis.commits = 0;
  function Chat({ url }) {
    const { transcript } = useAgentChat({ url, config: { sessionId: 'slow' } });
    // State derived in an effect is what turns a render for each frame into an update-depth error.
    const [text, setText] = useState('');
    useEffect(() => {
      globalThis.commits += 1;
      setText(transcript[0]?.text ?? '');
    }, [transcript]);
    for (const end = performance.now() + 10; performance.now() < end; );
    return <p>{text.length}</p>;
  }
  globalThis.mount = (url) =>
    createRoot(document.getElementById('root')).render(<StrictMode><Chat url={url} /></StrictMode>);
`;

test('vercel/ai 6166, cloudflare/agents 1913: a slow component keeps up with few renders', async (t) => {
  const server = await startReferenceServer();
  t.after(() => server.close());
  const site = await startBrowser({ script });
  t.after(() => site.close());
  const page = await site.newPage();
  const complaints = [];
  page.on('console', (line) => line.type() === 'error' && complaints.push(line.text()));
  const write = (count) => {
    for (let n = 0; n < count; n++) server.emit('slow', { type: 'assistant-delta', text: 'x' });
  };

  write(5000);
  await page.evaluate((url) => globalThis.mount(url), server.url('slow'));
  await page.getByText('5000').waitFor();
  for (let burst = 0; burst < 100; burst++) {
    write(10);
    await sleep(10);
  }
  await page.getByText('6000').waitFor();

  const commits = await page.evaluate(() => globalThis.commits);
  assert.ok(commits < 600, `${commits} commits for 6,000 frames`);
  assert.deepEqual([page.errors, complaints, server.connectionCount()], [[], [], 1]);
});
