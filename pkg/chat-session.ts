// One session of the hook. Its client is made on first use, so that rendering has no effects.
import { AgentClient, IDLE, ignorable } from './agent-client.js';
import type { StreamError } from './error.js';
import type { Snapshot } from './generated.js';
import type { AgentClientOptions } from './types.js';

export class ChatSession {
  /** Kept up to date in place: the core reads the key and the callbacks at each use. */
  private readonly options: AgentClientOptions;
  private client: AgentClient | undefined;
  private snapshot = IDLE;
  private notify: (() => void) | undefined;
  private unmounted = false;

  constructor(options: AgentClientOptions) {
    this.options = { ...options };
  }

  update({ sessionApiKey, createWebSocket, encodeCommand }: AgentClientOptions): void {
    Object.assign(this.options, { sessionApiKey, createWebSocket, encodeCommand });
  }

  readonly getSnapshot = (): Snapshot => this.snapshot;

  readonly subscribe = (notify: () => void): (() => void) => {
    this.notify = notify;
    return () => (this.notify = undefined);
  };

  private readonly show = (snapshot: Snapshot): void => {
    this.snapshot = snapshot;
    this.notify?.();
  };

  open(): AgentClient {
    if (this.client) return this.client;
    try {
      this.client = new AgentClient(this.options);
    } catch (error) {
      this.show({ ...IDLE, status: 'error', error: error as StreamError });
      throw error;
    }
    this.client.subscribe(this.show);
    return this.client;
  }

  /** Shows a command's effect in the render that follows it, ahead of the next publication. */
  act(action: (client: AgentClient) => Promise<void>): Promise<void> {
    return ignorable((ticket) => {
      const client = this.open();
      action(client).then(ticket.resolve, ticket.reject);
      this.show(client.getSnapshot());
      if (this.unmounted) this.release();
    });
  }

  disconnect(): void {
    this.client?.disconnect();
  }

  mount(): () => void {
    this.unmounted = false;
    return () => {
      this.unmounted = true;
      this.release();
    };
  }

  /** StrictMode unmounts and mounts again in one go, which must not fail what is queued. */
  private release(): void {
    void Promise.resolve().then(() => this.unmounted && this.disconnect());
  }
}
