// Serves the demo console on 127.0.0.1, with the reference server behind it.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { bundlePage } from './bundle.mjs';
import { answerApi } from './page-api.mjs';
import { startReferenceServer } from './server/index.mjs';
import { isLoopbackOrigin } from './server/loopback.mjs';

const DEFAULT_PORT = 4280;

const SECURITY_HEADERS = {
  // Visitors may name any Agent Server, so connections are free. Nothing else leaves the page.
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self' 'wasm-unsafe-eval'",
    "style-src 'self'",
    "img-src 'self'",
    'connect-src http: https: ws: wss:',
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; '),
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

/**
 * @param {object} [options]
 * @param {number} [options.port] 0 picks a free one.
 * @param {import('./page-api.mjs').Preset} [options.preset] An Agent Server conversation to open.
 * @param {number} [options.pace] Milliseconds between two words of the built-in agent.
 */
export async function servePage({ port = 0, preset, pace = 45 } = {}) {
  const files = await bundlePage();
  const reference = await startReferenceServer({ pace, numberEvents: true });
  // The preset's key runs commands, and any program on this machine can claim to be the page.
  const ticket = randomUUID();

  const server = createServer((request, response) => {
    for (const [name, value] of Object.entries(SECURITY_HEADERS)) response.setHeader(name, value);
    // A site that points its own name at 127.0.0.1 would otherwise count as the same origin.
    const origin = `http://${request.headers.host}`;
    const target = request.url ?? '/';
    if (!isLoopbackOrigin(origin) || !URL.canParse(target, origin)) {
      return void response.writeHead(403).end();
    }
    const url = new URL(target, origin);
    const file = files.get(url.pathname);
    if (file) return void response.writeHead(200, { 'content-type': file.type }).end(file.body);
    if (request.method !== 'POST') return void response.writeHead(404).end();
    // Browsers name the calling page on every POST.
    if (request.headers.origin !== origin) return void response.writeHead(403).end();

    const answer = answerApi(url, { reference, preset, ticket });
    response.writeHead(answer ? 200 : 404, { 'content-type': 'application/json' });
    response.end(JSON.stringify(answer));
  });
  server.on('upgrade', (request, wire, head) => relay(request, wire, head, reference.port));

  await once(server.listen(port, '127.0.0.1'), 'listening').catch(async (error) => {
    await reference.close();
    throw error;
  });
  const address = /** @type {import('node:net').AddressInfo} */ (server.address());

  return {
    port: address.port,
    url: `http://127.0.0.1:${address.port}/${preset ? `#${ticket}` : ''}`,
    reference,
    async close() {
      await reference.close();
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}

/**
 * Hands a socket on to the reference server, so that one forwarded port is enough for the demo.
 * @param {import('node:http').IncomingMessage} request
 * @param {import('node:stream').Duplex} wire
 * @param {Buffer} head
 * @param {number} port
 */
function relay(request, wire, head, port) {
  const upstream = connect({ port, host: '127.0.0.1', noDelay: true });
  const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
  upstream.write(`GET ${request.url} HTTP/1.1\r\n${headers.join('')}\r\n`);
  upstream.write(head);
  pipeline(wire, upstream, wire, () => wire.destroy());
}

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  const port = Number(process.env.PORT || DEFAULT_PORT);
  try {
    const { url } = await servePage({ port });
    console.log(`The demo console is at ${url}`);
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EADDRINUSE') throw error;
    console.error(`Port ${port} is in use. Name another one: PORT=${port + 1} npm start`);
    process.exitCode = 1;
  }
}
