/// <reference lib="esnext.disposable" preserve="true" />
import type { ConversationEventStreamOptions } from './types.js';
import { core } from './wasm.js';

/** The URL of a conversation's events socket. `host` keeps its proxy prefix. */
export function buildConversationEventStreamUrl(
  host: string | URL,
  conversationId: string,
): string {
  return core().build_url(host, conversationId, false);
}

/** The URL of a conversation's session socket, whose frames are numbered. */
export function buildConversationSessionUrl(host: string | URL, conversationId: string): string {
  return core().build_url(host, conversationId, true);
}

/** A socket that authenticates, reconnects and resumes. Any method may be called from any callback. */
export class ConversationEventStream {
  // Not `#slot`, which would break behind the proxies of Vue and MobX.
  private readonly slot = Object.seal({ options: undefined, id: undefined, state: undefined });

  constructor(options: ConversationEventStreamOptions) {
    this.updateOptions(options);
  }

  /** As a `WebSocket`'s; 3 (closed) between attempts. */
  get readyState(): number {
    return core().stream_ready_state(this.slot);
  }

  /** Replaces all options without reconnecting. The address and key count from the next socket. */
  updateOptions(options: ConversationEventStreamOptions): void {
    core().stream_configure(this.slot, options);
  }

  /** Connects, unless the stream has been started and not stopped. */
  start(): void {
    core().stream_start(this.slot);
  }

  /** Closes the socket and ends every timer. */
  stop(): void {
    core().stream_stop(this.slot);
  }

  /** Replaces the connection now, with a full retry budget. */
  reconnect(): void {
    core().stream_reconnect(this.slot);
  }

  /** Sends a frame. Throws `not_open` while disconnected. */
  send(data: string | Blob | BufferSource): void {
    core().stream_send(this.slot, data);
  }

  /** The same as `stop()`. */
  [Symbol.dispose](): void {
    this.stop();
  }
}
