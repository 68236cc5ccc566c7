// What `npm run demo:openhands` starts, used as a visitor would use it.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { root } from '../../scripts/tools/shell.mjs';
import { startScriptedModel } from '../../www/openhands/scripted-model.mjs';
import { launchChromium, openPage } from '../support/browser.mjs';
import { until } from '../support/until.mjs';

/** Starts the demo, opens its page and sends `message`. */
async function visitDemo(t, env, message) {
  const demo = spawn(process.execPath, ['www/openhands/demo.mjs'], {
    cwd: root,
    env: { ...process.env, PORT: '', LLM_MODEL: '', ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const stop = async () => demo.kill('SIGINT') && once(demo, 'exit');
  t.after(stop);
  let output = '';
  demo.stdout.on('data', (text) => (output += text));
  const [, url, workspace] = await until(
    () => {
      assert.equal(demo.exitCode, null);
      return /is at (\S+).*Workspace: +([^\n]+)\n/s.exec(output);
    },
    { timeoutMs: 300_000 },
  );

  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await openPage(browser, url);
  await page.getByRole('textbox', { name: 'Message' }).fill(message);
  await page.getByRole('button', { name: 'Send' }).click();
  return { page, workspace, stop };
}

describe('the demo on the real server', { concurrency: 2 }, () => {
  test('asks before it runs a command, and cleans up at Ctrl-C', async (t) => {
    const { page, workspace, stop } = await visitDemo(t, {}, '#run touch made');
    const approve = page.getByRole('button', { name: 'Approve' });
    await approve.waitFor();
    assert.ok(!existsSync(join(workspace, 'made')));
    await approve.click();
    await page.getByText('Done.', { exact: true }).first().waitFor();
    assert.ok(existsSync(join(workspace, 'made')));
    assert.deepEqual(page.errors, []);

    await stop();
    assert.ok(!existsSync(workspace));
  });

  test('uses the model that the environment names', async (t) => {
    const model = await startScriptedModel();
    t.after(() => model.close());
    model.release('only-this-model');
    const env = { LLM_MODEL: 'openai/mine', LLM_API_KEY: 'key', LLM_BASE_URL: model.llm.base_url };
    const { page } = await visitDemo(t, env, '#wait only-this-model #say Mine.');
    await page.getByText('Mine.', { exact: true }).first().waitFor();
  });
});
