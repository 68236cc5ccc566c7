import assert from 'node:assert/strict';
import { after, before } from 'node:test';
import { servePage } from '../../www/serve.mjs';
import { launchChromium } from '../support/browser.mjs';
import { until } from '../support/until.mjs';

// Lists render only the rows in view, whose height depends on the system's fonts.
const TALL = { width: 1280, height: 2000 };

/** One browser and one page server for a test file. Returns the function that opens a tab. */
export function consoleFixture({ pace = 2 } = {}) {
  let browser, site;
  before(async () => {
    site = await servePage({ pace });
    browser = await launchChromium();
  });
  after(async () => {
    await browser?.close();
    await site?.close();
  });

  return async function openConsole(t, { url = site.url, ...pageOptions } = {}) {
    const page = await browser.newPage({ viewport: TALL, ...pageOptions });
    // Only there to end a hang, so far above any honest wait on a busy machine.
    page.setDefaultTimeout(120_000);
    const errors = [];
    const addresses = [];
    page.on('pageerror', (error) => errors.push(error));
    page.on('request', (request) => addresses.push(request.url()));
    page.on('websocket', (socket) => addresses.push(socket.url()));
    t.after(async () => {
      await page.close();
      assert.deepEqual(errors, []);
    });
    await page.goto(url);
    const tab = drive(page, site.reference, addresses);
    await tab.linkIs('ready');
    return tab;
  };
}

function drive(page, server, addresses) {
  const button = (name) => page.getByRole('button', { name });
  const statusIs = (name, value) =>
    page.getByRole('status', { name }).getByText(value, { exact: true }).waitFor();
  const sessionId = () => /sessions\/([^/]+)/.exec(addresses.findLast((a) => /^ws/.test(a)))[1];

  return {
    page,
    server,
    /** Every URL that the page has asked for. */
    addresses,
    button,
    transcript: page.getByRole('region', { name: 'Transcript' }),
    timeline: page.getByRole('region', { name: 'Timeline' }),
    frames: page.getByRole('region', { name: 'Frames' }),
    linkIs: (value) => statusIs('Link', value),
    agentIs: (value) => statusIs('Agent', value),
    events: () => server.log(sessionId()).map(({ event }) => event),
    commands: () => server.commands(sessionId()),
    emit: (event) => server.emit(sessionId(), event),

    async say(text) {
      await page.getByLabel('Message').fill(text);
      await page.getByLabel('Message').press('Enter');
    },

    async connectTo({ host, conversationId, sessionApiKey }) {
      await button(/^Server/).click();
      await page.getByLabel('Address').fill(host);
      await page.getByLabel('Conversation id').fill(conversationId);
      await page.getByLabel('Session API key').fill(sessionApiKey);
      await page.getByLabel('Session API key').press('Enter');
    },

    /** Waits until a row of the scoreboard passes `check`, and returns its counts. */
    score: (name, check) =>
      until(async () => {
        const cells = await page.getByRole('row', { name }).getByRole('cell').allInnerTexts();
        const [received, behind, lost, doubled] = cells.map((cell) => +cell.replaceAll(',', ''));
        const counts = { received, behind, lost, doubled };
        return check(counts) && counts;
      }),
  };
}
