// Everything the agent says and does. No model is asked and no command is run.
import { randomUUID } from 'node:crypto';

/** @typedef {(turn: import('./turn.mjs').Turn, text: string) => Promise<void>} Script */

export const TOOLS = [{ name: 'terminal', description: 'Pretends to run a shell command.' }];

const HISTORY_ITEMS = 10_000;
const ANSI_CODES = { bold: 1, red: 31, green: 32, yellow: 33, gray: 90 };

/** @type {[RegExp, Script][]} The first pattern that a message matches picks its script. */
const SCRIPTS = [
  [/^echo\s/i, (turn, text) => turn.say(text.slice('echo '.length))],
  [/\bhistory\b/i, fillHistory],
  [/\bexplain\b/i, explainResume],
  [/\btests?\b/i, runTests],
  [/\b(delete|clean)\b/i, deleteWithApproval],
  [/\brelease\b/i, planRelease],
  [/\bfail\b/i, fail],
];

/**
 * @param {string} text
 * @returns {Script}
 */
export function scriptFor(text) {
  return SCRIPTS.find(([pattern]) => pattern.test(text))?.[1] ?? introduce;
}

/** @type {Script} */
async function introduce(turn) {
  await turn.say(`I am a **scripted** agent, so I only know a few words:

- \`explain\` streams a long reply
- \`tests\` calls a tool
- \`delete\` asks for approval
- \`release\` asks you to fill in a form
- \`history\` adds 10,000 items
- \`fail\` ends in an error
- \`echo\` repeats what follows it`);
}

/** @type {Script} */
async function explainResume(turn) {
  await turn.say(
    `### How this reply survives a bad network

Each word that you see is one event, and the server numbers every event in a log. **Break the link while I talk**: I will go on writing to the log whether or not anybody hears me.

The client remembers the last number that it received. When it comes back, its first frame says where it stopped:

\`\`\`json
{ "type": "open", "protocolVersion": "1", "afterSeq": 41 }
\`\`\`

The server replays what came after that number, and nothing before it. So the text catches up with no hole and no word twice.

| Fault | What the browser sees | What the client does |
| --- | --- | --- |
| Cut | The socket closes | Reconnects at once and resumes |
| Black hole | Nothing at all | Notices the silence, and moves to a new socket |
| Restart | Refused connections | Backs off, retries and resumes |

A black hole is the hard one. It is what a change of Wi-Fi or a sleeping laptop leaves behind: the socket still says that it is open, and accepts whatever you send. A plain WebSocket can stay like that for minutes.

Your own messages get the same care:

1. Each has an id, and waits in an outbox until the server acknowledges it.
2. After a reconnect, whatever was not acknowledged is sent again.
3. The server acts on an id once, so a resend never doubles it.

That is the end of the reply. If you broke the link on the way, compare the counts with the server's log.`,
    'The reply should be long enough to leave time for breaking the link in the middle of it.',
  );
}

/** @type {Script} */
async function runTests(turn) {
  await turn.say('I will run the test suite.', 'The quickest way to know is to run them.');
  await turn.status('Starting the sandbox…');
  const pass = paint('green', '✓');
  await turn.callTool({
    toolName: 'terminal',
    args: { command: 'npm test' },
    result: [
      paint('bold', 'cart.test.js'),
      `  ${pass} adds an item ${paint('gray', '(2 ms)')}`,
      `  ${pass} applies a discount ${paint('gray', '(1 ms)')}`,
      `  ${paint('red', '✗ rounds the total')}`,
      `      expected ${paint('green', '19.99')}, got ${paint('red', '19.990000000000002')}`,
      '',
      `${paint('green', '2 passed')}, ${paint('red', '1 failed')}`,
    ].join('\n'),
  });
  await turn.say(`One test fails, because prices are summed as floats. Count in **cents** instead:

\`\`\`js
const total = items.reduce((sum, item) => sum + item.cents, 0) / 100;
\`\`\``);
}

/** @type {Script} */
async function deleteWithApproval(turn) {
  await turn.say('That cannot be undone, so I need your approval first.');
  const { approved } = await turn.callTool(
    {
      toolName: 'terminal',
      args: { command: 'rm -rv build/' },
      result: ['build/app.js', 'build/app.css', 'build/']
        .map((path) => `${paint('yellow', 'removed')} ${path}`)
        .join('\n'),
    },
    { needsApproval: true },
  );
  await turn.say(approved ? 'The `build/` folder is gone.' : 'Understood. I left `build/` alone.');
}

/** @type {Script} */
async function planRelease(turn) {
  await turn.say('I need a few details for that.');
  const answer = await turn.elicit('How should this release go out?', {
    type: 'object',
    required: ['version', 'channel'],
    properties: {
      version: { type: 'string', title: 'Version', default: '1.4.0' },
      channel: { type: 'string', title: 'Channel', enum: ['stable', 'beta', 'nightly'] },
      rollout: { type: 'integer', title: 'Rollout (%)', minimum: 1, maximum: 100, default: 25 },
      announce: { type: 'boolean', title: 'Announce it', default: true },
    },
  });
  await turn.status('Drafting the release…');
  await turn.say(`Here is the plan:\n\n\`\`\`json\n${JSON.stringify(answer, null, 2)}\n\`\`\``);
}

/** @type {Script} */
async function fail(turn) {
  await turn.say('This run is about to fail.');
  throw new Error('The scripted agent failed, as it was asked to.');
}

/** @type {Script} */
async function fillHistory(turn) {
  for (let item = 1; item <= HISTORY_ITEMS; item++) {
    if (item % 4 === 1) {
      const content = [{ type: 'text', text: `Item ${item}: what changed in this module?` }];
      turn.emit({ type: 'user-message', id: randomUUID(), content });
    } else if (item % 4 === 3) {
      const toolCallId = randomUUID();
      const args = { command: `git diff --stat src/module-${item}.js` };
      const result = `src/module-${item}.js | 3 ${paint('green', '++')}${paint('red', '-')}`;
      turn.emit({ type: 'tool-call', toolCallId, toolName: 'terminal', args });
      turn.emit({ type: 'tool-result', toolCallId, ok: true, result });
    } else {
      const text = `Item **${item}** of ${HISTORY_ITEMS}.`;
      turn.emit({ type: 'assistant-message', messageId: randomUUID(), text });
    }
    if (item % 200 === 0) await turn.pause();
  }
}

/**
 * @param {keyof typeof ANSI_CODES} style
 * @param {string} text
 */
function paint(style, text) {
  return `\x1b[${ANSI_CODES[style]}m${text}\x1b[0m`;
}
