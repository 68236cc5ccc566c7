// One page gives one sample, since only the first client of a process compiles the wasm.
import { AgentClient, ConversationEventStream } from 'conversation-event-stream';
import { OriginalStream } from '../../shared/original.mjs';
import { host, socketUrl } from '../page/host.mjs';

/** @type {Record<string, (options: { url: string }) => unknown>} */
const STARTERS = {
  original: (options) => new OriginalStream(options).start(),
  stream: (options) => new ConversationEventStream(options).start(),
  agent: (options) => new AgentClient(options).connect(),
};

/**
 * Milliseconds from `new` until the browser's socket has been created.
 * @param {string} contestant
 * @param {string} profileTitle
 * @returns {Promise<number>}
 */
export async function sampleOnce(contestant, profileTitle) {
  const url = socketUrl(`/sockets/events/${await host.record({ greeting: [], frames: [] })}`);
  await new Promise((resolve) => setTimeout(resolve, 100)); // The new process is still settling.
  /** @type {Promise<number>} */
  const created = new Promise((resolve) => {
    globalThis.WebSocket = class extends WebSocket {
      /** @param {string | URL} address */
      constructor(address) {
        super(address);
        resolve(performance.now());
      }
    };
  });
  if (profileTitle) console.profile(profileTitle);
  const start = performance.now();
  STARTERS[contestant]({ url });
  const end = await created;
  if (profileTitle) console.profileEnd(profileTitle);
  return end - start;
}
