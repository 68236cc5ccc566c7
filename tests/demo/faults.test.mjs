import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from '../support/until.mjs';
import { consoleFixture } from './console.mjs';

const openConsole = consoleFixture({ pace: 15 });

for (const [fault, plainSocketSuffers] of [
  ['Cut', ({ doubled }) => doubled > 0],
  ['Black hole', ({ behind }) => behind > 0],
  ['Restart', ({ doubled }) => doubled > 0],
]) {
  test(`${fault} in mid-reply loses and doubles nothing, unlike on a plain socket`, async (t) => {
    const tab = await openConsole(t);
    await tab.button('Explain how resuming works').click();
    await tab.score('Plain socket', ({ received }) => received > 0);
    const caused = tab.page.waitForResponse(/demo\/(cut|black-hole|restart)/);
    await tab.button(fault).click();
    await caused;
    // Sent into the fault, so that events follow it however far the reply had come.
    await tab.say('echo afterwards');
    await tab.timeline.getByText(/Socket ([2-9]|\d\d) open/).waitFor();
    await until(() => tab.events().filter(({ status }) => status === 'completed').length === 2);

    const received = tab.events().length;
    const counts = await tab.score('This library', (now) => now.received >= received);
    assert.deepEqual(counts, { received, behind: 0, lost: 0, doubled: 0 });
    await tab.score('Plain socket', plainSocketSuffers);
  });
}

test('the counts do show an event that is lost, and one that is doubled', async (t) => {
  const tab = await openConsole(t);
  // The second event in the log passes for the first.
  for (const serial of [1, 1, 3]) tab.emit({ type: 'status', message: 'counted', serial });
  const counts = await tab.score('This library', ({ received }) => received === 2);
  assert.deepEqual(counts, { received: 2, behind: 0, lost: 1, doubled: 1 });
});

test('a message written while the server is down waits, and the timeline shows why', async (t) => {
  const tab = await openConsole(t);
  const restarted = tab.server.restart({ downMs: 4000 });
  await tab.linkIs('reconnecting');
  await tab.say('echo after the restart');
  await tab.transcript.getByText('queued').waitFor();
  await tab.timeline.getByText(/attempt 1 in \d+ ms/).waitFor();
  await restarted;
  await tab.transcript.getByText('delivered').waitFor();
});

test('after Disconnect and Connect, the transcript is back and the count starts anew', async (t) => {
  const tab = await openConsole(t);
  await tab.say('echo first');
  await tab.agentIs('completed');
  await tab.button('Disconnect').click();
  await tab.linkIs('closed');
  await tab.button(/^Connect$/).click();
  await tab.linkIs('ready');
  await tab.transcript.getByText('first', { exact: true }).waitFor();
  tab.emit({ type: 'status', message: 'new', serial: tab.events().length + 1 });
  const counts = await tab.score('This library', ({ received }) => received === 1);
  assert.deepEqual(counts, { received: 1, behind: 0, lost: 0, doubled: 0 });
});

test('the raw stream shows its state and frames, sends, reconnects and stops', async (t) => {
  const tab = await openConsole(t);
  const stateHas = (text) => tab.page.getByRole('region', { name: 'State' }).getByText(text);
  await tab.button('Raw stream').click();
  await stateHas('isConnected true').waitFor();
  await tab.button(/^Send$/).click();
  await tab.page.getByLabel('Filter frames').fill('TOOL-RESULT');
  await tab.frames.getByRole('button', { name: 'tool-result' }).click();
  assert.equal(await tab.frames.getByRole('button').count(), 1);
  await tab.page.getByRole('region', { name: 'Opened frame' }).getByText('"ok": true').waitFor();

  await tab.button('Cut').click();
  await tab.timeline.getByText('Retry 1').first().waitFor();
  await tab.page.getByLabel('Filter frames').fill('');
  await tab.button(/^out$/).click();
  await until(async () => (await tab.frames.getByText('"type":"open"').count()) === 2);
  assert.equal(await tab.frames.getByRole('button').count(), 3);

  await tab.button('stop()').click();
  await stateHas('isConnected false').waitFor();
  await tab.button(/^Send$/).click();
  await tab.page.getByRole('alert').getByText('not_open').waitFor();
});
