/** Ways for a request to go wrong. `act` has the server do the work, and returns its response. */
export const faults = {
  blocked: () => Promise.reject(new TypeError('Failed to fetch')),
  answerLost: (act) => act().then(faults.blocked),
  hang: () => new Promise(() => {}),
  status: (status) => async () => Response.json({ detail: 'The test said no.' }, { status }),
  body: (text) => async () => new Response(text),
};

/** The REST side of the fake Agent Server. */
export class AgentRest {
  requests = [];
  #faults = [];

  constructor(server) {
    this.server = server;
  }

  /** Applies `fault` to the next `times` requests whose route matches. */
  fail(route, fault, times = Infinity) {
    this.#faults.push({ route, fault, times });
  }

  heal() {
    this.#faults = [];
  }

  /** The requests that change something, such as `/run`. */
  get posts() {
    return this.requests.filter(({ method }) => method === 'POST');
  }

  async fetch(url, { method = 'GET', headers, body: text, signal }) {
    const route = url.pathname.replace(/^.*\/api\/conversations\/[^/]+/, '');

    const body = text ? JSON.parse(text) : undefined;
    this.requests.push({ method, url, route, body, headers });

    const act = () => this.#answer(route, url.searchParams, body);
    const rule = this.#faults.find((each) => each.times > 0 && each.route.test(route));
    if (rule) rule.times -= 1;
    return new Promise((resolve, reject) => {
      signal?.addEventListener('abort', () => reject(signal.reason));
      (rule ? rule.fault(act) : act()).then(resolve, reject);
    });
  }

  async #answer(route, query, body) {
    const { server } = this;
    switch (route) {
      case '':
        return Response.json({ leaf_event_id: server.leaf });
      case '/events/search':
        return Response.json(this.#search(query));
      case '/events/count':
        return Response.json(server.log.length);
      case '/events':
        await new Promise((resolve) => server.whenFree(resolve));
        server.addMessage(body.content);
        if (body.run) server.run();
        break;
      case '/events/respond_to_confirmation':
        if (body.accept) server.run();
        else server.reject(body.reason);
        break;
      case '/run':
        if (!server.run()) return Response.json({ detail: 'Already running.' }, { status: 409 });
        break;
      case '/interrupt':
        server.interrupt();
        break;
      default:
        return Response.json({ detail: 'Not Found' }, { status: 404 });
    }
    return Response.json({ success: true });
  }

  #search(query) {
    const events = this.server.log.filter((_, seq) => !this.server.unreadable.has(seq));
    if (query.get('sort_order') === 'TIMESTAMP_DESC') events.reverse();
    const start = Math.max(
      0,
      events.findIndex(({ id }) => id === query.get('page_id')),
    );
    const end = start + Number(query.get('limit') ?? 100);
    return { items: events.slice(start, end), next_page_id: events[end]?.id ?? null };
  }
}
