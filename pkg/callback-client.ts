import { ConversationEventStream, buildConversationEventStreamUrl } from './stream.js';
import type { ConnectionOptions, ConversationEvent, SessionApiKey } from './types.js';

/** Options of a `WebSocketCallbackClient`. */
export interface WebSocketClientOptions<E = ConversationEvent> extends Pick<
  ConnectionOptions,
  'createWebSocket'
> {
  /** The Agent Server's address. */
  host: string;
  conversationId: string;
  /** Gets each event, parsed. */
  callback: (event: E) => void;
  apiKey?: SessionApiKey | null;
  /** Gets connection errors, unreadable frames and whatever `callback` throws. */
  onError?: ((error: Error) => void) | null;
}

/** A conversation's events through one callback, with reconnect and resume on. */
export class WebSocketCallbackClient<E = ConversationEvent> {
  private stream?: ConversationEventStream;

  constructor(private readonly options: WebSocketClientOptions<E>) {}

  /** Connects. Errors go to `onError`, and are thrown only where there is none. */
  start(): void {
    const { options } = this;
    let lastError: Error | null = null;
    this.guard(() => {
      this.stream ??= new ConversationEventStream({
        url: buildConversationEventStreamUrl(options.host, options.conversationId),
        sessionApiKey: options.apiKey,
        createWebSocket: options.createWebSocket,
        reconnect: { enabled: true },
        onEvent: (event) => this.guard(() => options.callback(event as E)),
        onInvalidFrame: options.onError,
        onStateChange: ({ error }) => {
          const isNew = error !== lastError;
          lastError = error;
          if (error && isNew) options.onError?.(error);
        },
      });
      this.stream.start();
    });
  }

  /** Closes the socket and ends every timer. */
  stop(): void {
    this.stream?.stop();
  }

  private guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      if (!this.options.onError) throw error;
      this.options.onError(error instanceof Error ? error : new Error(String(error)));
    }
  }
}
