// The tests of an application, the same under both runners.
require('./scenario.js');
const { writeFileSync } = require('node:fs');

module.exports = function defineTests({ test, expect, timers, library }) {
  const url = process.env.SOCKET_URL;

  test('a retry waits for the fake clock', async () => {
    timers.useFakeTimers();
    const sockets = [];
    const listeners = {};
    const next = (name) => new Promise((resolve) => (listeners[name] = resolve));
    const stream = new library.ConversationEventStream({
      url,
      reconnect: { enabled: true },
      createWebSocket: (url) => sockets[sockets.push(new WebSocket(url)) - 1],
      onOpen: () => listeners.open(),
      onClose: () => listeners.close?.(),
    });

    stream.start();
    await next('open');
    stream.send('The server closes a socket that starts like this.');
    await next('close');
    timers.advanceTimersByTime(999);
    expect(sockets).toHaveLength(1);
    timers.advanceTimersByTime(301);
    expect(sockets).toHaveLength(2);
    await next('open');

    stream.stop();
    timers.useRealTimers();
  }, 60_000);

  test('a conversation runs in jsdom', async () => {
    expect(navigator.userAgent).toContain('jsdom');
    writeFileSync('outcome.json', JSON.stringify(await globalThis.converse(library, url)));
  }, 90_000);
};
