import { action, status, userMessage } from './agent-events.mjs';
import { AgentServer } from './agent-server.mjs';
import { Chat } from './chat.mjs';
import { KEY } from './world.mjs';

export const DECISION = /respond_to_confirmation/;
export const ask = (...ids) => [...ids.map(action), status('waiting_for_confirmation')];
export const posts = (server) =>
  server.rest.posts.map(({ route, body }) =>
    DECISION.test(route) ? (body.accept ? 'accept' : 'reject') : route,
  );

export async function asking(world, ids, prepare, sessionApiKey = KEY) {
  const server = new AgentServer(world);
  prepare?.(server);
  const chat = await Chat.ready(world, { sessionApiKey });
  server.store(userMessage('go'), status('running'), ...ask(...ids));
  await world.pass(20);
  return { server, chat, client: chat.client };
}
