// The REST routes of the mock Agent Server. Its agent never asks for approval.
import { json } from 'node:stream/consumers';

/** @typedef {import('./conversation.mjs').Conversation} Conversation */

const PAGE_SIZE = 100;
const SUCCESS = { status: 200, body: { success: true } };
const CORS = {
  'access-control-allow-origin': '*',
  'access-control-allow-headers': 'content-type, x-session-api-key',
  'access-control-max-age': '600',
};

/**
 * @param {import('node:http').IncomingMessage} request
 * @param {import('node:http').ServerResponse} response
 * @param {{ path: string, conversation?: Conversation, query: URLSearchParams, key: string }} route
 */
export async function serveRest(request, response, route) {
  const { status, body } = await answer(request, route);
  response.writeHead(status, { 'content-type': 'application/json', ...CORS });
  response.end(JSON.stringify(body));
}

/**
 * @param {import('node:http').IncomingMessage} request
 * @param {Parameters<typeof serveRest>[2]} route
 */
async function answer(request, { path, conversation, query, key }) {
  if (request.method === 'OPTIONS') return SUCCESS;
  if (request.headers['x-session-api-key'] !== key) return failure(401, 'Unauthorized');
  if (!conversation) return failure(404, 'No such conversation');

  switch (`${request.method} ${path}`) {
    case 'GET /events/search':
      return { status: 200, body: search(conversation.log.events, query) };
    case 'GET /events/count':
      return { status: 200, body: conversation.log.events.length };
    case 'POST /events': {
      const { content, run } = /** @type {{ content: [], run?: boolean }} */ (await json(request));
      await conversation.sendMessage({ content }, run === true); // REST drops a message's `name`.
      return SUCCESS;
    }
    case 'POST /run':
      await conversation.unlocked;
      return conversation.run() ? SUCCESS : failure(409, 'A run is under way');
    default:
      throw new Error(`The mock Agent Server has no route for ${request.method} ${path}`);
  }
}

/**
 * A page starts at the event that `page_id` names.
 * @param {import('../../shared/event-log.mjs').ServerEvent[]} events
 * @param {URLSearchParams} query
 */
function search(events, query) {
  const ordered = query.get('sort_order') === 'TIMESTAMP_DESC' ? events.toReversed() : events;
  const start = ordered.findIndex(({ id }) => id === query.get('page_id'));
  const since = query.get('timestamp__gte') ?? '';
  const source = query.get('source');
  const rest = ordered
    .slice(Math.max(start, 0))
    .filter((event) => event.timestamp >= since && (!source || event.source === source));
  const limit = Number(query.get('limit') ?? PAGE_SIZE);
  return { items: rest.slice(0, limit), next_page_id: rest[limit]?.id ?? null };
}

/**
 * @param {number} status
 * @param {string} detail
 */
function failure(status, detail) {
  return { status, body: { detail } };
}
