import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { after, before, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { servePage } from '../../www/serve.mjs';
import { dial } from './wire.mjs';

const preset = { host: 'http://127.0.0.1:1', conversationId: 'c', sessionApiKey: 'preset-secret' };
let site;
before(async () => (site = await servePage({ preset })));
after(() => site.close());

async function call(method, path, headers = {}) {
  const sent = request({ host: '127.0.0.1', port: site.port, method, path, headers }).end();
  const [response] = await once(sent, 'response');
  return { status: response.statusCode, body: await text(response) };
}

function runServe(t, port) {
  const script = fileURLToPath(new URL('../../www/serve.mjs', import.meta.url));
  const child = spawn(process.execPath, [script], { env: { ...process.env, PORT: String(port) } });
  t.after(() => child.kill());
  return child;
}

test('the preset goes only to who has the printed address, and is in no file', async () => {
  const { origin, hash } = new URL(site.url);
  const ask = async (query) =>
    JSON.parse((await call('POST', `/demo/preset${query}`, { origin })).body);
  assert.deepEqual(await ask(`?ticket=${hash.slice(1)}`), { preset });
  for (const query of ['', '?ticket=', '?ticket=guess']) assert.deepEqual(await ask(query), {});
  for (const path of ['/', '/main.js', '/main.css']) {
    const { status, body } = await call('GET', path);
    assert.equal(status, 200);
    assert.ok(!body.includes(preset.sessionApiKey));
  }
});

test('other origins can neither read the preset or the log, nor cause a fault', async () => {
  const rebound = `site.example:${site.port}`;
  for (const path of ['/demo/preset', '/demo/log', '/demo/restart']) {
    assert.deepEqual(await call('GET', path), { status: 404, body: '' });
    for (const headers of [
      {},
      { origin: 'https://site.example' },
      { origin: 'http://127.0.0.1:1' },
      { origin: `http://${rebound}`, host: rebound },
    ]) {
      assert.deepEqual(await call('POST', path, headers), { status: 403, body: '' });
    }
  }
  const socketUrl = `ws://127.0.0.1:${site.port}/api/sessions/s/socket`;
  await assert.rejects(dial(socketUrl, { origin: 'https://site.example' }), /403/);
});

test('odd paths are refused, and the server goes on', async () => {
  for (const path of ['//', '/../package.json', '/%', '/serve.mjs']) {
    assert.ok((await call('GET', path)).status >= 400, path);
  }
  assert.equal((await call('GET', '/')).status, 200);
});

test('run as a program, it prints an address that serves the page', async (t) => {
  const [output] = await once(runServe(t, 0).stdout, 'data');
  const response = await fetch(/http:\S+/.exec(output)[0]);
  assert.match(await response.text(), /<title>Console/);
});

test('run on a port that is taken, it says what to do and exits', async (t) => {
  const child = runServe(t, site.port);
  const [message, [code]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  assert.match(message, /in use.*PORT=/);
  assert.equal(code, 1);
});
