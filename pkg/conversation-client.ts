import type { ConversationEvent, SessionApiKey } from './types.js';
import { core, promised } from './wasm.js';

/** Options of a `ConversationClient`. */
export interface ConversationClientOptions {
  /** The Agent Server's address, with any proxy prefix. */
  host: string;
  /** Sent in the `X-Session-API-Key` header. */
  apiKey?: SessionApiKey | null;
  /** For each request, in milliseconds. Default 60,000. */
  timeout?: number | null;
}

/** Filters of `searchEvents`, named as the server names them. */
export interface ConversationEventSearchOptions {
  page_id?: string | null;
  /** At most 100. */
  limit?: number;
  kind?: string;
  source?: string;
  body?: string;
  sort_order?: 'TIMESTAMP' | 'TIMESTAMP_DESC';
  timestamp__gte?: string;
  timestamp__lt?: string;
}

/** A page of stored events. */
export interface ConversationEventPage {
  items: ConversationEvent[];
  /** The `page_id` of the next page, if there is one. */
  next_page_id?: string | null;
}

/** The server's answer to a request that has no other result. */
export interface Success {
  success: boolean;
}

// In the order that the core counts them.
const enum Route {
  Search,
  Send,
  Respond,
  Interrupt,
  Run,
}

/** The Agent Server's REST routes that a chat needs. Each call is one request, never repeated. */
export class ConversationClient {
  constructor(private readonly options: ConversationClientOptions) {
    core().rest_check(options);
  }

  /** Stores a message. With `run: true` it starts the agent, which also runs any pending tool. */
  async sendEvent(id: string, event: object, options?: { run?: boolean }): Promise<void> {
    const run = options?.run;
    await this.request(Route.Send, id, run === undefined ? event : { ...event, run });
  }

  /** Reads a page of the conversation's log. */
  searchEvents(
    id: string,
    options?: ConversationEventSearchOptions,
  ): Promise<ConversationEventPage> {
    return this.request(Route.Search, id, options);
  }

  /** Accepts or rejects all calls that are pending when the request arrives. */
  respondToConfirmation<T = Success>(
    id: string,
    request: { accept: boolean; reason?: string },
  ): Promise<T> {
    return this.request(Route.Respond, id, request);
  }

  /** Stops a stream or a tool. It does nothing to a pending approval. */
  interruptConversation(id: string): Promise<Success> {
    return this.request(Route.Interrupt, id);
  }

  /** Starts the agent, which also runs any pending tool. */
  runConversation(id: string): Promise<Success> {
    return this.request(Route.Run, id);
  }

  private request<T>(route: number, id: string, data?: object): Promise<T> {
    return promised((ticket) => core().rest_request(this.options, route, id, data ?? {}, ticket));
  }
}
