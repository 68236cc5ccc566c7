import assert from 'node:assert/strict';
import { test } from 'node:test';
import { consoleFixture } from './console.mjs';

const openConsole = consoleFixture({ pace: 0 });
// The page's policy is a second guard. Without it, these tests see whether the first one holds.
const UNGUARDED = { bypassCSP: true };
const HTML = '<img src="/tracker" onerror="document.title=1"><script>document.title=2</script>';

test('HTML stays text, from the user, the agent, a tool and a form', async (t) => {
  const tab = await openConsole(t, UNGUARDED);
  const call = { toolCallId: 't', toolName: HTML, args: { command: HTML } };
  const schema = { properties: { field: { title: HTML, enum: [HTML] } } };
  await tab.say(`echo ${HTML}`);
  await tab.agentIs('completed');
  tab.emit({ type: 'status', message: HTML });
  tab.emit({ type: 'tool-call', ...call });
  tab.emit({ type: 'tool-result', toolCallId: 't', ok: true, result: HTML });
  tab.emit({ type: 'elicitation-required', elicitationId: 'e', message: HTML, schema });
  await tab.button('Submit').waitFor();
  await tab.button('Frames').click();

  for (const kind of ['user', 'assistant', 'status', 'tool']) {
    await tab.transcript.locator(`.row.${kind}`).filter({ hasText: HTML }).waitFor();
  }
  assert.equal(await tab.page.locator('main img, main script').count(), 0);
});

test('only web and mail links are links, and no image loads by itself', async (t) => {
  const tab = await openConsole(t, UNGUARDED);
  const image = new URL('/tracker.png', tab.page.url()).href;
  const text = [
    '[one](javascript:alert(1)) [two](JaVa&#83;cript:alert(2)) <javascript:alert(3)>',
    '[four](data:text/html,hi) [five](/demo/restart) ![six](javascript:alert(6))',
    `[docs](https://docs.example/) ![chart](${image})`,
  ].join('\n\n');
  tab.emit({ type: 'assistant-message', text });
  await tab.transcript.getByText('one (javascript:alert(1))').waitFor();

  const links = await tab.transcript
    .locator('a')
    .evaluateAll((all) => all.map(({ href, rel }) => `${href} ${rel}`));
  assert.deepEqual(links, ['https://docs.example/ noreferrer', `${image} noreferrer`]);
  assert.equal(await tab.transcript.locator('img').count(), 0);
  assert.ok(!tab.addresses.includes(image));
});

test('events with odd fields leave the page working', async (t) => {
  const tab = await openConsole(t);
  const odd = { not: ['text'] };
  tab.emit({ type: 'status', message: odd });
  tab.emit({ type: 'assistant-message', text: odd });
  tab.emit({ type: 'assistant-message', text: `${'>'.repeat(5000)} deep` });
  tab.emit({ type: 'approval-required', toolCallId: 't', toolName: odd, args: 7 });
  tab.emit({ type: 'tool-result', toolCallId: 't', result: { content: [null, odd] } });
  tab.emit({ type: 'run-finished', status: 'error', error: odd });
  const schema = { required: 7, properties: { a: null, b: { title: odd, enum: [odd] } } };
  tab.emit({ type: 'elicitation-required', elicitationId: 'e', message: 'Odd?', schema });
  await tab.button('Submit').waitFor();
  await tab.say('echo still working');
  await tab.transcript.getByText('still working', { exact: true }).waitFor();
});

test('an address that cannot work is explained in the dialog', async (t) => {
  const tab = await openConsole(t);
  await tab.connectTo({ host: 'ftp://127.0.0.1', conversationId: 'c', sessionApiKey: 'key' });
  await tab.page.getByRole('dialog').getByText('invalid_url').waitFor();
});
