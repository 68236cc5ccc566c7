import assert from 'node:assert/strict';
import { useAgentChat } from 'conversation-event-stream/react';
import { JSDOM } from 'jsdom';
import { Fragment, StrictMode, createElement as h, memo, useEffect } from 'react';
import { describeItem } from './support/chat.mjs';
import {
  ENVELOPE_URL,
  EnvelopeServer,
  approval,
  delta,
  elicitation,
  message,
  note,
} from './support/envelope-server.mjs';
import { assertStreamError } from './support/errors.mjs';
import { range } from './support/random.mjs';
import { scenario } from './support/world.mjs';

// React DOM looks for a window when it is imported.
const { window } = new JSDOM();
Object.assign(globalThis, { window, document: window.document });
globalThis.navigator ??= window.navigator;
const { flushSync } = await import('react-dom');
const { createRoot } = await import('react-dom/client');

const ACTIONS = [
  'connect',
  'disconnect',
  'sendUserMessage',
  'sendUserContent',
  'approveTool',
  'rejectTool',
  'submitElicitation',
  'abort',
];

/** Mounts a chat, and records each result of the hook and each render of a memoized row. */
async function mount(world, first = {}, { wrapper = Fragment, useAlso } = {}) {
  const container = window.document.createElement('div');
  const root = createRoot(container);
  const view = { container, root, renders: [], rowRenders: [] };
  const Row = memo(({ item }) => {
    view.rowRenders.push(item.text);
    return h('p', null, item.text);
  });
  function Chat({ options }) {
    view.chat = useAgentChat({ url: ENVELOPE_URL, config: { sessionId: 's1' }, ...options });
    view.renders.push(view.chat);
    useAlso?.(view.chat);
    return view.chat.transcript.map((item) => h(Row, { key: item.id, item }));
  }
  view.render = async (options) => {
    flushSync(() => root.render(h(wrapper, null, h(Chat, { options }))));
    await world.pass(50);
  };
  world.atEnd(() => root.unmount());
  await view.render(first);
  return view;
}

scenario('it connects on mount, shows every field, and lets go on unmount', async (world) => {
  const server = new EnvelopeServer(world);
  const view = await mount(world);
  assert.deepEqual(world.socket.sentJson[0].config, { sessionId: 's1' });
  server.emit({ type: 'run-started' }, message('Hello'), approval('a'), elicitation('q'));
  await world.pass(50);
  const { status, runStatus, tools, pendingApproval, pendingElicitation, error } = view.chat;
  assert.deepEqual(
    [status, tools, pendingApproval, pendingElicitation, error],
    ['ready', server.tools, approval('a'), elicitation('q'), null],
  );
  assert.match(runStatus, /running|awaiting-input/);
  assert.equal(view.container.textContent, 'Hello');
  view.root.unmount();
  await world.pass();
  world.assertReleased();
});

scenario(
  'each action reaches the server, and keeps its identity through a switch',
  async (world) => {
    const server = new EnvelopeServer(world);
    const view = await mount(world);
    const [actions] = view.renders;
    await view.render({ config: { sessionId: 's2' } });
    for (const name of ACTIONS) assert.equal(view.chat[name], actions[name] ?? name, name);

    server.emit(approval('a'), approval('b'), elicitation('q'));
    await world.pass(50);
    actions.sendUserMessage('one');
    actions.sendUserContent([{ type: 'text', text: 'two' }]);
    actions.approveTool('a');
    actions.rejectTool('b', 'no');
    actions.submitElicitation('q', 1);
    actions.abort();
    await world.pass(50);
    assert.deepEqual(
      server.commands.map(({ type }) => type),
      [
        'user-message',
        'user-message',
        'approve-tool',
        'reject-tool',
        'submit-elicitation',
        'abort',
      ],
    );
  },
);

scenario(
  "with autoConnect: false, connect() and disconnect() are the application's",
  async (world) => {
    new EnvelopeServer(world);
    const view = await mount(world, { autoConnect: false });
    assert.deepEqual([view.chat.status, world.sockets], ['idle', []]);
    for (const [action, status] of [
      ['connect', 'ready'],
      ['disconnect', 'closed'],
      ['connect', 'ready'],
    ]) {
      view.chat[action]();
      await view.render({ autoConnect: false });
      assert.equal(view.chat.status, status);
    }
  },
);

scenario('autoConnect may turn true later', async (world) => {
  new EnvelopeServer(world);
  const view = await mount(world, { autoConnect: false });
  await view.render({ autoConnect: true });
  assert.equal(view.chat.status, 'ready');
});

scenario('fresh objects and functions on each render do not reconnect', async (world) => {
  const server = new EnvelopeServer(world);
  const fresh = (n) => ({
    config: n % 2 ? { a: [1, { b: 2 }], c: 3 } : { c: 3, a: [1, { b: 2 }] },
    reconnect: { maxAttempts: Infinity },
    sessionApiKey: () => `key-${n}`,
    createWebSocket: (url) => world.createSocket(url),
    encodeCommand: (command) => command,
  });
  const view = await mount(world, fresh(0));
  for (const n of [1, 2, 3]) await view.render(fresh(n));
  assert.equal(world.sockets.length, 1);

  server.cut();
  await world.pass(2000);
  assert.equal(world.socket.sentJson[0].sessionApiKey, 'key-3');
});

scenario('a new key keeps the transcript and what is queued', async (world) => {
  const server = new EnvelopeServer(world);
  const view = await mount(world, { sessionApiKey: 'old' });
  server.cut();
  view.chat.sendUserMessage('queued');
  await view.render({ sessionApiKey: 'new' });
  await world.pass(2000);
  assert.deepEqual([world.socket.sentJson[0].sessionApiKey, server.messages], ['new', ['queued']]);
});

scenario('a corrected key connects after auth_failed', async (world) => {
  new EnvelopeServer(world);
  const view = await mount(world, { sessionApiKey: 'wrong' });
  world.socket.end(4001);
  await world.pass(50);
  view.chat.sendUserMessage('meanwhile');
  await world.pass(50);
  assertStreamError(view.chat.error, 'auth_failed');
  await view.render({ sessionApiKey: 'right' });
  assert.deepEqual([view.chat.status, view.chat.error], ['ready', null]);
  assert.deepEqual(view.chat.transcript.map(describeItem), ['user[delivered] meanwhile']);
});

for (const isRefusedFirst of [false, true]) {
  const when = isRefusedFirst ? 'as the first socket is refused' : 'at once';
  scenario(`a key that comes after the socket has opened is tried ${when}`, async (world) => {
    const view = await mount(world);
    const keyless = world.socket;
    keyless.accept();
    await view.render({ sessionApiKey: 'late' });
    world.socket.accept();
    if (isRefusedFirst) {
      keyless.end(4001);
      await world.pass();
      world.socket.accept();
    }
    world.socket.deliver('{"type":"ready"}');
    await world.pass(50);
    assert.deepEqual([view.chat.status, world.socket.sentJson[0].sessionApiKey], ['ready', 'late']);
    assert.equal(world.liveSockets.length, 1);
  });
}

const SWITCHES = {
  url: { url: ENVELOPE_URL.replace('s1', 's2') },
  config: { config: { sessionId: 's2' } },
};
for (const [changed, options] of Object.entries(SWITCHES)) {
  scenario(
    `assistant-ui 5948: a new ${changed} in mid-stream under StrictMode shows nothing old`,
    async (world) => {
      const old = new EnvelopeServer(world);
      const view = await mount(world, {}, { wrapper: StrictMode });
      assert.equal(world.liveSockets.length, 1);
      old.emit(delta('old'), approval('a'));
      await world.pass(50);
      old.blackHole();
      view.chat.sendUserMessage('for the old session');

      const next = new EnvelopeServer(world);
      next.emit(message('new'));
      view.renders.length = 0;
      await view.render(options);
      const shown = view.renders.flatMap((chat) => [
        ...chat.transcript.map(describeItem),
        chat.pendingApproval,
      ]);
      assert.deepEqual([...new Set(shown)], [null, 'assistant new']);
      assert.deepEqual([world.liveSockets.length, next.commands], [1, []]);
    },
  );
}

scenario('a message from a mount effect is delivered', async (world) => {
  const server = new EnvelopeServer(world);
  const useGreeting = ({ sendUserMessage }) =>
    useEffect(() => void sendUserMessage('hi'), [sendUserMessage]);
  const view = await mount(world, {}, { useAlso: useGreeting });
  assert.deepEqual(
    [server.messages, view.chat.transcript.map(describeItem)],
    [['hi'], ['user[delivered] hi']],
  );
});

scenario('a bad url shows as an error, and does not break the tree', async (world) => {
  const view = await mount(world, { url: 'ftp://editor.test' });
  assertStreamError(view.chat.error, 'invalid_url');
  assert.equal(view.chat.status, 'error');
});

scenario(
  'vercel/ai 6166: 1,000 deltas a second render once a frame, and only their row',
  async (world) => {
    const server = new EnvelopeServer(world);
    server.emit(...range(50).map((n) => note(`n${n}`)));
    const view = await mount(world);
    view.renders.length = view.rowRenders.length = 0;
    for (const n of range(1000)) {
      server.emit(delta(`${n % 10}`));
      await world.pass(1);
    }
    await world.pass(50);
    assert.ok(
      view.renders.length >= 40 && view.renders.length <= 65,
      `${view.renders.length} renders`,
    );
    assert.deepEqual(
      view.rowRenders.filter((text) => text.startsWith('n')),
      [],
    );
    assert.equal(view.container.lastChild.textContent, '0123456789'.repeat(100));
  },
);

scenario('cloudflare/agents 1913: a replay of 5,000 frames takes few renders', async (world) => {
  new EnvelopeServer(world).emit(...range(5000).map(() => delta('x')));
  const view = await mount(world);
  assert.ok(view.renders.length <= 5, `${view.renders.length} renders`);
  assert.equal(view.container.textContent.length, 5000);
});
