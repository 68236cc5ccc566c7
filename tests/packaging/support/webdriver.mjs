// Firefox and WebKit, as the system packages them. Playwright drives only its own builds of those.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import * as tools from '../../../scripts/tools/index.mjs';
import { until } from '../../support/until.mjs';
import { launch } from './project.mjs';

const BROWSERS = {
  Firefox: (port) => ({
    command: [tools.geckodriverPath(), '--host=127.0.0.1', `--port=${port}`],
    capabilities: { 'moz:firefoxOptions': { binary: tools.firefoxPath(), args: ['-headless'] } },
  }),
  WebKit: (port) => ({
    command: [
      tools.xvfbRunPath(),
      '-a',
      tools.webkitDriverPath(),
      '--host=127.0.0.1',
      `--port=${port}`,
    ],
    capabilities: {},
  }),
};

async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Opens a page, and resolves to the value of a script's `return`. */
export async function evaluateIn(browser, url, script, ...args) {
  const port = await freePort();
  const { command, capabilities } = BROWSERS[browser](port);
  const driver = launch(tmpdir(), command[0], command.slice(1));

  async function call(method, path, body) {
    const headers = { 'content-type': 'application/json' };
    const options = { method, headers, body: body && JSON.stringify(body) };
    const response = await fetch(`http://127.0.0.1:${port}${path}`, options);
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${browser}: ${value.error}: ${value.message}`);
    return value;
  }

  try {
    await until(() => call('GET', '/status').catch(() => false), { what: `${browser}'s driver` });
    const { sessionId } = await call('POST', '/session', {
      capabilities: { alwaysMatch: { ...capabilities, timeouts: { script: 90_000 } } },
    });
    try {
      await call('POST', `/session/${sessionId}/url`, { url });
      return await call('POST', `/session/${sessionId}/execute/sync`, { script, args });
    } finally {
      await call('DELETE', `/session/${sessionId}`);
    }
  } finally {
    await driver.stop();
  }
}
