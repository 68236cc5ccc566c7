// The server's half of consumers/common/scenario.js: connect, stream, cut and resume.
import assert from 'node:assert/strict';
import { startReferenceServer } from '../../../www/server/index.mjs';

/**
 * Serves one conversation to a consumer, and checks what the consumer saw of it.
 * @param {(socketUrl: string) => Promise<unknown>} consume Resolves to the scenario's outcome.
 */
export async function assertConverses(consume) {
  const server = await startReferenceServer({ pace: 1 });
  const watch = setInterval(() => {
    if (!server.commands('talk').some(({ type }) => type === 'abort')) return;
    clearInterval(watch);
    server.cut();
    server.emit('talk', { type: 'status', message: 'Sent while the link was cut' });
  }, 10);

  try {
    assert.deepEqual(await consume(server.url('talk')), {
      streamed: 'Grüße from 🌍, word by word',
      reconnects: 1,
      transcript: [
        'user: echo Grüße from 🌍, word by word',
        'assistant: Grüße from 🌍, word by word',
        'status: Sent while the link was cut',
      ],
    });
  } finally {
    clearInterval(watch);
    await server.close();
  }
}
