/// <reference lib="esnext.disposable" preserve="true" />
import type { Snapshot } from './generated.js';
import type { AgentClientOptions, AgentEvent, ContentBlock } from './types.js';
import { type Ticket, core, promised } from './wasm.js';

export const IDLE: Snapshot = Object.freeze({
  status: 'idle',
  runStatus: 'idle',
  tools: Object.freeze([]),
  transcript: Object.freeze([]),
  pendingApproval: null,
  pendingElicitation: null,
  error: null,
});

// In the order that the core counts them.
const enum Command {
  Text,
  Content,
  Approve,
  Reject,
  Elicitation,
  Abort,
}

/** What the core keeps with the client. Sealed, so that Vue and MobX leave it unproxied. */
interface Slot {
  options: AgentClientOptions;
  snapshot: Snapshot;
  listeners: Set<(snapshot: Snapshot) => void>;
  id: number | undefined;
  serial: number;
  requests: unknown;
  lateLoop: object | undefined;
}

/** A failure also shows in the snapshot, so a promise may be ignored. */
export function ignorable(request: (ticket: Ticket<void>) => void): Promise<void> {
  const promise = promised(request);
  promise.catch(() => {});
  return promise;
}

/**
 * A live chat with an agent. Commands wait in order while it is disconnected, and their promises
 * settle once their fate is known.
 */
export class AgentClient {
  private readonly slot: Slot;

  constructor(options: AgentClientOptions) {
    core().agent_check(options);
    this.slot = Object.seal({
      options,
      snapshot: IDLE,
      listeners: new Set(),
      id: undefined,
      serial: 0,
      requests: undefined,
      lateLoop: undefined,
    });
  }

  /** Resolves when the client is ready; rejects when it gives up or is disconnected first. */
  connect(): Promise<void> {
    return ignorable((ticket) => core().agent_connect(this.slot, ticket));
  }

  /** Closes the socket, ends every `events()` loop and fails the commands that still wait. */
  disconnect(): void {
    core().agent_disconnect(this.slot);
  }

  /** Sends a message, which shows in the transcript at once. */
  sendUserMessage(text: string): Promise<void> {
    return this.command(Command.Text, undefined, text);
  }

  /** Sends a message made of blocks, such as text and images. */
  sendUserContent(blocks: readonly ContentBlock[]): Promise<void> {
    return this.command(Command.Content, undefined, blocks);
  }

  /** Approves one call. The Agent Server runs a batch once each of its calls is approved. */
  approveTool(toolCallId: string): Promise<void> {
    return this.command(Command.Approve, toolCallId);
  }

  /** Rejects one call, and on the Agent Server its whole batch. The agent goes on. */
  rejectTool(toolCallId: string, reason?: string): Promise<void> {
    return this.command(Command.Reject, toolCallId, reason);
  }

  /** Answers an elicitation with any JSON value. */
  submitElicitation(elicitationId: string, value: unknown): Promise<void> {
    return this.command(Command.Elicitation, elicitationId, value);
  }

  /** Stops the run, whether it streams, runs a tool or waits for an approval. */
  abort(): Promise<void> {
    return this.command(Command.Abort);
  }

  /**
   * Yields what has happened since `connect()`, or since the last loop was left. It lasts through
   * reconnects, ends on `disconnect()` and throws when the client gives up.
   */
  events(): AsyncIterableIterator<AgentEvent> {
    const { slot } = this;
    const loop = { unread: undefined, error: undefined };
    core().events_step(slot, loop, undefined);
    return {
      next: () =>
        new Promise((settle, reject) => {
          const resolve = (value?: AgentEvent): void =>
            settle(value ? { value, done: false } : { value, done: true });
          core().events_step(slot, loop, { resolve, reject });
        }),
      return: async () => {
        core().events_close(slot, loop);
        return { value: undefined, done: true };
      },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  /** The latest snapshot: the same object until something has changed. */
  readonly getSnapshot = (): Snapshot => {
    core().agent_refresh(this.slot);
    return this.slot.snapshot;
  };

  /** Calls the listener now, and then at most once a display frame. Returns what ends that. */
  readonly subscribe = (listener: (snapshot: Snapshot) => void): (() => void) => {
    const own = (snapshot: Snapshot): void => listener(snapshot);
    this.slot.listeners.add(own);
    listener(this.getSnapshot());
    return () => void this.slot.listeners.delete(own);
  };

  /** The same as `disconnect()`. */
  [Symbol.dispose](): void {
    this.disconnect();
  }

  private command(kind: number, key?: string, data?: unknown): Promise<void> {
    return ignorable((ticket) => core().agent_command(this.slot, kind, key, data, ticket));
  }
}
