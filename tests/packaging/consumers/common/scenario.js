// What every consumer does with the package. With no import or export of its own, this file can be
// imported, required or put in a script tag.

globalThis.converse = async function converse({ AgentClient }, url, createWebSocket) {
  const client = new AgentClient({ url, createWebSocket });
  const outcome = { streamed: '', reconnects: 0 };
  const deadline = setTimeout(() => client.disconnect(), 60_000);
  try {
    await client.connect();
    client.sendUserMessage('echo Grüße from 🌍, word by word');
    for await (const event of client.events()) {
      if (event.type === 'assistant-delta') outcome.streamed += event.text;
      if (event.type === 'reconnecting') outcome.reconnects += 1;
      // With no run left to stop, this only tells the test's server to cut the link now.
      if (event.type === 'run-finished') client.abort();
      if (event.type === 'status') break;
    }
    const transcript = client.getSnapshot().transcript.map(({ kind, text }) => `${kind}: ${text}`);
    return { ...outcome, transcript };
  } finally {
    clearTimeout(deadline);
    client.disconnect();
  }
};
