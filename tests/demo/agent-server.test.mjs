import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { startAgentServer } from '../../www/openhands/agent-server.mjs';
import { startScriptedModel } from '../../www/openhands/scripted-model.mjs';
import { servePage } from '../../www/serve.mjs';
import { consoleFixture } from './console.mjs';

const openConsole = consoleFixture();
let server, model;
before(async () => {
  model = await startScriptedModel({ wordDelayMs: 1 });
  server = await startAgentServer();
});
after(() => Promise.all([server?.close(), model?.close()]));

async function newConversation() {
  const { id, workspace } = await server.createConversation({ llm: model.llm, approvals: true });
  const { host, sessionApiKey } = server;
  return { address: { host, conversationId: id, sessionApiKey }, workspace };
}

async function assertKeyIsHidden({ page, addresses, button, frames }) {
  await button(/^out$/).click();
  await frames.getByText('"session_api_key":"••••••••"').first().waitFor();
  const traces = {
    addresses: [page.url(), ...addresses],
    markup: await page.content(),
    storage: await page.context().storageState({ indexedDB: true }),
    sessionStorage: await page.evaluate(() => ({ ...sessionStorage })),
  };
  for (const [place, trace] of Object.entries(traces)) {
    assert.ok(!JSON.stringify(trace).includes(server.sessionApiKey), place);
  }
}

test('a typed address and key give a chat whose tool runs only once approved', async (t) => {
  const { address, workspace } = await newConversation();
  const tab = await openConsole(t);
  await tab.connectTo(address);
  await tab.page.getByText('No messages yet').waitFor();
  await tab.linkIs('ready');
  assert.equal(await tab.button('Black hole').count(), 0);

  await tab.say(String.raw`#run touch made; printf '\033[31m%s\033[0m\n' red`);
  await tab.button('Approve').waitFor();
  assert.ok(!existsSync(join(workspace, 'made')));
  await tab.button('Approve').click();
  await tab.agentIs('completed');
  assert.ok(existsSync(join(workspace, 'made')));
  assert.equal((await tab.transcript.locator('.output').textContent()).trim(), 'red');

  await tab.button('Frames').click();
  await assertKeyIsHidden(tab);
});

test('a preset opens its conversation, on the raw stream’s two sockets too', async (t) => {
  const site = await servePage({ preset: (await newConversation()).address });
  t.after(() => site.close());
  const tab = await openConsole(t, { url: site.url });
  await tab.button('Raw stream').click();
  await tab.page.getByText('isConnected true').waitFor();
  await tab.page.getByLabel('Filter frames').fill('"llm_message"');
  await tab.button(/^Send$/).click();
  await tab.frames.getByText('MessageEvent').first().waitFor();
  await tab.button(/^session$/).click();
  await tab.frames.getByText('"type":"durable"').first().waitFor();

  await tab.page.getByLabel('Filter frames').fill('');
  await assertKeyIsHidden(tab);
});

test('a wrong key is named as the cause, in both views', async (t) => {
  const { address } = await newConversation();
  const tab = await openConsole(t);
  await tab.connectTo({ ...address, sessionApiKey: 'a wrong key' });
  await tab.page.getByRole('alert').getByText('auth_failed').waitFor();
  await tab.button('Raw stream').click();
  await tab.page.getByRole('region', { name: 'State' }).getByText('auth_failed').waitFor();
});
