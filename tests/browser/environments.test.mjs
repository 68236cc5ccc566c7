import assert from 'node:assert/strict';
import { once } from 'node:events';
import { after, before, test } from 'node:test';
import { WebSocketServer } from 'ws';
import { startBrowser } from '../support/browser.mjs';

/** Runs in the page and in a worker: sends text and bytes, and reports what came back. */
function echoOnce({ ConversationEventStream }, url) {
  return new Promise((resolve) => {
    const heard = [];
    const stream = new ConversationEventStream({
      url,
      sessionApiKey: 'key',
      onOpen() {
        stream.send('é 🙂');
        stream.send(new Uint8Array([1, 2, 3]));
      },
      onMessage(event) {
        heard.push(event instanceof MessageEvent && (event.data.size ?? event.data));
        if (heard.length === 3) stream.stop();
      },
      onClose: () => resolve({ stateAtStart, heard }),
    });
    stream.start();
    const stateAtStart = stream.readyState;
  });
}

const script = `
  import * as lib from 'conversation-event-stream';
  const run = ${echoOnce};
  Object.assign(globalThis, { lib, echoOnce: (url) => run(lib, url) });
  if (!globalThis.document) onmessage = async ({ data }) => postMessage(await run(lib, data));
`;
const ECHOED = { stateAtStart: 0, heard: ['{"type":"auth","session_api_key":"key"}', 'é 🙂', 3] };

let site, echo, url;

before(async () => {
  echo = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  echo.on('connection', (socket) =>
    socket.on('message', (data, binary) => socket.send(data, { binary })),
  );
  await once(echo, 'listening');
  url = `127.0.0.1:${echo.address().port}/feed`;
  site = await startBrowser({ script });
});

after(async () => {
  await site?.close();
  echo.close();
});

test('import, new and start() work at once on a page', async () => {
  const page = await site.newPage();
  assert.deepEqual(await page.evaluate((to) => globalThis.echoOnce(to), url), ECHOED);
  assert.deepEqual(page.errors, []);
});

test('and in a module worker', async () => {
  const page = await site.newPage();
  const inWorker = (to) =>
    new Promise((resolve, reject) => {
      const worker = new Worker('/bundle.js', { type: 'module' });
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = ({ message }) => reject(new Error(message));
      worker.postMessage(to);
    });
  assert.deepEqual(await page.evaluate(inWorker, url), ECHOED);
});

test('a callback that throws reaches the page as an uncaught error, and the stream goes on', async () => {
  const page = await site.newPage();
  await page.evaluate((to) => {
    const stream = new globalThis.lib.ConversationEventStream({
      url: to,
      onOpen() {
        stream.send('after');
        throw new Error('from onOpen');
      },
      onMessage: ({ data }) => (globalThis.heard = data),
    });
    stream.start();
  }, url);
  await page.waitForFunction(() => globalThis.heard === 'after');
  assert.deepEqual(
    page.errors.map(({ message }) => message),
    ['from onOpen'],
  );
});

test("addresses are read by the browser's own URL parser, relative to the page", async () => {
  const page = await site.newPage(`${site.url}chat/1`);
  const hosts = [
    '/agent/',
    './agent',
    ' HTTPS://Agent.test// ',
    '[::1]:8000',
    'localhost:443',
    'ftp://agent.test',
    'https://agent test',
  ];
  const built = await page.evaluate(
    (typed) =>
      typed.map((host) => {
        try {
          return globalThis.lib
            .buildConversationEventStreamUrl(host, 'id')
            .replace('/sockets/events/id', '');
        } catch (error) {
          return error.code;
        }
      }),
    hosts,
  );
  const origin = site.url.replace('http', 'ws');
  assert.deepEqual(built, [
    `${origin}agent`,
    `${origin}chat/agent`,
    'wss://agent.test',
    'ws://[::1]:8000',
    'ws://localhost:443',
    'invalid_url',
    'invalid_url',
  ]);
});
