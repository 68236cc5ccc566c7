// Serves the benchmark pages to one browser, and exchanges calls with them over a control socket.
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { createBirpc } from 'birpc';
import { build } from 'esbuild';
import { WebSocketServer } from 'ws';
import { Tapes } from './tapes.mjs';

/**
 * @typedef {import('../shared/browsers.mjs').DevTools} DevTools
 * @typedef {ReturnType<typeof hostFunctions>} HostFunctions
 * @typedef {import('birpc').BirpcReturn<import('./page/host.mjs').PageFunctions>} Page
 * @typedef {Awaited<ReturnType<typeof startHost>>} Host
 */

const ROW_TIMEOUT_MS = 300_000;
const HTML = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<body><script type="module" src="bundle.js"></script>`;
/** Cross-origin isolation gives `performance.now()` its finest resolution. */
const ISOLATION = {
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-embedder-policy': 'require-corp',
};

/** @param {(url: string) => Promise<import('../shared/browsers.mjs').Browser>} launch */
export async function startHost(launch) {
  const tapes = new Tapes();
  const pages = new EventEmitter();
  let script = await bundle('');
  let visits = 0;

  const server = createServer((request, response) => {
    const { url = '' } = request;
    if (url.startsWith('/chat/')) return tapes.serveEventStream(request, response);
    // AgentClient also asks REST for history. Left unanswered, it takes all from the socket.
    if (url.startsWith('/api/')) return;
    const [type, body] = url === '/bundle.js' ? ['javascript', script] : ['html', HTML];
    response.writeHead(200, { 'content-type': `text/${type}`, ...ISOLATION }).end(body);
  });
  new WebSocketServer({ server }).on('connection', (socket, request) => {
    socket.on('error', () => {}); // A page that is left resets its sockets.
    if (request.url === '/control') pages.emit('page', socket);
    else tapes.serveSocket(socket, request);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());

  const nextPage = () => once(pages, 'page', { signal: AbortSignal.timeout(120_000) });
  const [[firstSocket], browser] = await Promise.all([
    nextPage(),
    launch(`http://127.0.0.1:${port}/`),
  ]);
  const functions = hostFunctions(tapes, browser.devTools);
  let page = connect(firstSocket, functions);
  await browser.devTools?.Performance.enable({ timeDomain: 'threadTicks' });

  return {
    browser,
    script: () => script,
    /**
     * Loads a module of `rows/`. Each visit is to a new site, so the browser gives it a new
     * process: no compiled code and no garbage is left from the last one.
     * @param {string} row
     */
    async open(row) {
      tapes.clear();
      script = await bundle(row);
      const arrival = nextPage();
      await page.leaveFor(`http://visit-${++visits}.localhost:${port}/`);
      page = connect((await arrival)[0], functions);
      return page;
    },
    async close() {
      await browser.close();
      server.closeAllConnections();
      server.close();
    },
  };
}

/**
 * What a page may ask of Node.
 * @param {Tapes} tapes
 * @param {DevTools | undefined} devTools
 */
function hostFunctions(tapes, devTools) {
  return {
    record: tapes.record.bind(tapes),
    listening: tapes.listening.bind(tapes),
    play: tapes.play.bind(tapes),
    takeReceived: tapes.takeReceived.bind(tapes),
    /** Milliseconds that the page's main thread has spent on a CPU. Chromium only. */
    async threadTime() {
      const { metrics = [] } = (await devTools?.Performance.getMetrics()) ?? {};
      return (metrics.find(({ name }) => name === 'ThreadTime')?.value ?? 0) * 1000;
    },
    /** Bytes of JavaScript objects, strings and buffers that are still in use. Chromium only. */
    async heapBytes() {
      await devTools?.HeapProfiler.collectGarbage();
      const usage = await devTools?.Runtime.getHeapUsage();
      const { usedSize = 0, backingStorageSize = 0 } = /** @type {Record<string, number>} */ ({
        ...usage,
      });
      return usedSize + backingStorageSize;
    },
  };
}

/**
 * @param {import('ws').WebSocket} socket
 * @param {HostFunctions} functions
 * @returns {Page}
 */
function connect(socket, functions) {
  return createBirpc(functions, {
    post: (message) => socket.send(JSON.stringify(message)),
    on: (receive) => void socket.on('message', (data) => receive(JSON.parse(String(data)))),
    timeout: ROW_TIMEOUT_MS,
  });
}

/** @type {Map<string, string>} */
const bundles = new Map();

/** @param {string} row Empty for a page that only waits. */
async function bundle(row) {
  const cached = bundles.get(row);
  if (cached) return cached;
  const { outputFiles } = await build({
    stdin: {
      contents: `import { offer } from './page/host.mjs';
        ${row && `import * as row from './rows/${row}.mjs'; offer(row);`}`,
      resolveDir: fileURLToPath(new URL('.', import.meta.url)),
    },
    bundle: true,
    format: 'esm',
    define: { 'process.env.NODE_ENV': '"production"' },
    write: false,
  });
  bundles.set(row, outputFiles[0].text);
  return outputFiles[0].text;
}
