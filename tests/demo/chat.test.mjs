import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from '../support/until.mjs';
import { consoleFixture } from './console.mjs';

const openConsole = consoleFixture();
const PHONE = { viewport: { width: 320, height: 700 } };
const lastCommand = (tab, type) => until(() => tab.commands().findLast((c) => c.type === type));
const colourOf = (locator) => locator.evaluate((node) => getComputedStyle(node).color);

test('a suggested prompt is delivered, and answered with reasoning and Markdown', async (t) => {
  const tab = await openConsole(t);
  await tab.page.getByText('The built-in agent is scripted').waitFor();
  await tab.button('Explain how resuming works').click();
  await tab.agentIs('completed');
  await tab.transcript.getByRole('cell', { name: 'Black hole' }).waitFor();
  assert.match(await tab.transcript.locator('details').innerText(), /leave time for breaking/);
  await tab.transcript.getByText('delivered', { exact: true }).waitFor();
});

test('a tool card shows its output in colour, and no escape code', async (t) => {
  const tab = await openConsole(t);
  await tab.button('Run the tests').click();
  await tab.agentIs('completed');
  await tab.transcript.getByText('Starting the sandbox').waitFor();
  const [passed, failed] = ['2 passed', '1 failed'].map((text) => tab.transcript.getByText(text));
  assert.notEqual(await colourOf(passed), await colourOf(failed));

  const text =
    '\x1b[?2004l\x1b]0;title\x07\x1b(B10%\r\x1b[1m100%\x1b[0m\x1b[K\r\ndone\x07\x1b[?2004h';
  const result = { content: [{ type: 'text', text }], exit_code: 2 };
  tab.emit({ type: 'tool-call', toolCallId: 't', toolName: 'shell', args: {} });
  tab.emit({ type: 'tool-result', toolCallId: 't', ok: true, result });
  await tab.transcript.getByText('exit code 2').waitFor();
  assert.equal(await tab.transcript.locator('.output').last().textContent(), '100%\ndone');
});

test('a call can be rejected with a reason, and the next one approved', async (t) => {
  const tab = await openConsole(t);
  await tab.button('Delete the build folder').click();
  await tab.page.getByRole('form', { name: 'Approval' }).getByText('rm -rv build/').waitFor();
  await tab.page.getByLabel('Reason').fill('I still need it');
  await tab.page.getByLabel('Reason').press('Enter');
  await tab.transcript.getByText('rejected', { exact: true }).waitFor();
  assert.equal((await lastCommand(tab, 'reject-tool')).reason, 'I still need it');
  await tab.agentIs('completed');

  await tab.button('Delete the build folder').click();
  await tab.button('Approve').click();
  await tab.transcript.getByText('build/app.css').waitFor();
});

test('an elicitation’s schema becomes a form that checks and types its answer', async (t) => {
  const tab = await openConsole(t);
  await tab.button('Plan a release').click();
  // The channel is required and still empty, so this one must send nothing.
  await tab.button('Submit').click();
  await tab.page.getByLabel('Channel').selectOption('beta');
  await tab.page.getByLabel('Rollout').fill('40');
  await tab.page.getByLabel('Announce it').uncheck();
  await tab.button('Submit').click();
  await tab.agentIs('completed');
  assert.deepEqual(
    tab.commands().flatMap(({ value }) => value ?? []),
    [{ version: '1.4.0', channel: 'beta', rollout: 40, announce: false }],
  );
});

test('a schema with no control of its own is answered in JSON', async (t) => {
  const tab = await openConsole(t);
  tab.emit({ type: 'elicitation-required', elicitationId: 'e', schema: { type: 'array' } });
  await tab.page.getByLabel('Answer').fill('[1,');
  await tab.button('Submit').click();
  await tab.page.getByText('Answer must be JSON').waitFor();
  await tab.page.getByLabel('Answer').fill('[1, 2]');
  await tab.button('Submit').click();
  assert.deepEqual((await lastCommand(tab, 'submit-elicitation')).value, [1, 2]);
});

test('the keyboard alone writes, stops a run, and shows a failed one', async (t) => {
  const tab = await openConsole(t);
  const { keyboard } = tab.page;
  const tabTo = (locator) =>
    until(async () => {
      await keyboard.press('Tab');
      return locator.evaluate((node) => node === document.activeElement);
    });

  await tabTo(tab.page.getByLabel('Message'));
  await keyboard.type('delete it\n');
  await tab.agentIs('awaiting-input');
  await tabTo(tab.button('Stop'));
  await keyboard.press('Enter');
  await tab.agentIs('aborted');
  await tabTo(tab.page.getByLabel('Message'));
  await keyboard.type('fail\n');
  await tab.transcript.getByText('The scripted agent failed').waitFor();
});

test('10,000 items keep few rows in the page, which follows the end until one leaves', async (t) => {
  const tab = await openConsole(t, { viewport: { width: 1280, height: 720 } });
  const inView = (text) =>
    until(async () => {
      const row = tab.transcript.getByText(text);
      const [box, list] = [await row.boundingBox(), await tab.transcript.boundingBox()];
      return box && box.y >= list.y && box.y < list.y + list.height;
    });
  await tab.button('Load a long history').click();
  await tab.page.getByText('10,001 items').waitFor();
  await inView('Item 10000 of');
  assert.ok((await tab.transcript.getByRole('article').count()) < 100);

  await tab.transcript.press('Home');
  await inView('Load a long history');
  tab.emit({ type: 'status', message: 'One more' });
  await tab.page.getByText('10,002 items').waitFor();
  await inView('Load a long history');
  await tab.button('Jump to latest').click();
  await inView('One more');
});

test('at phone width nothing spills sideways, and an approval is in reach', async (t) => {
  const tab = await openConsole(t, PHONE);
  await tab.say(`echo ${'long'.repeat(100)}`);
  await tab.say('delete');
  const approve = await tab.button('Approve').boundingBox();
  assert.ok(approve.y + approve.height < PHONE.viewport.height);
  for (const box of [tab.page.locator('html'), tab.transcript, tab.page.locator('.status-bar')]) {
    assert.equal(await box.evaluate((node) => node.scrollWidth - node.clientWidth), 0);
  }
});

test('the colours follow the system’s scheme', async (t) => {
  const { page } = await openConsole(t, { colorScheme: 'light' });
  const redOfText = async () => Number(/\d+/.exec(await colourOf(page.locator('body'))));
  assert.ok((await redOfText()) < 64);
  await page.emulateMedia({ colorScheme: 'dark' });
  assert.ok((await redOfText()) > 192);
});
