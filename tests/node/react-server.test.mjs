// A file of its own, since it needs a process in which the wasm has never been compiled.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createElement } from 'react';
import { renderToString } from 'react-dom/server';

test('importing and server rendering open no socket and compile nothing', async (t) => {
  const spies = ['Module', 'Instance', 'compile', 'instantiate'].map((name) =>
    t.mock.method(WebAssembly, name),
  );
  const compilations = () => spies.reduce((sum, spy) => sum + spy.mock.callCount(), 0);
  const { buildConversationEventStreamUrl } = await import('conversation-event-stream');
  const { useAgentChat } = await import('conversation-event-stream/react');
  const createWebSocket = t.mock.fn();

  function Chat() {
    const chat = useAgentChat({ url: 'wss://editor.test/socket', config: {}, createWebSocket });
    return `${chat.status} ${chat.runStatus} ${chat.transcript.length} ${chat.pendingApproval}`;
  }
  assert.equal(renderToString(createElement(Chat)), 'idle idle 0 null');
  assert.deepEqual([compilations(), createWebSocket.mock.callCount()], [0, 0]);

  buildConversationEventStreamUrl('https://agent.test', 'id');
  assert.ok(compilations() > 0, 'the spies do not see a compilation');
});
