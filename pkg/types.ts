import type { StreamError } from './error.js';
import type { AgentCommand, ConversationEventStreamState, KnownAgentEvent } from './generated.js';

/** A key, or a function that is asked for a fresh one on each attempt. */
export type SessionApiKey =
  string | (() => string | null | undefined | Promise<string | null | undefined>);

/** Query parameters. Those that are `undefined` or `null` are left out. */
export type QueryParams =
  Record<string, string | number | boolean | null | undefined> | URLSearchParams;

/** What the clients need of a socket. The platform's fits, and so does that of the `ws` package. */
export interface WebSocketLike {
  readonly readyState: number;
  send(data: string): void;
  close(): void;
}

/** When to try again after a connection has ended. */
export interface ReconnectOptions {
  /** Off by default for a stream, on for an `AgentClient`. */
  enabled?: boolean | null;
  /** Retries in a row before giving up. Unlimited by default. */
  maxAttempts?: number | null;
  /** The first delay, which doubles with each retry. Default 1,000. */
  initialDelayMs?: number | null;
  /** The longest delay, before up to 30% of jitter. Default 30,000. */
  maxDelayMs?: number | null;
}

/** Options that every socket client takes. */
export interface ConnectionOptions {
  /** The socket's address, with any proxy prefix and no credentials. */
  url: string | URL;
  /** Sent in the first frame, never in the URL. */
  sessionApiKey?: SessionApiKey | null;
  reconnect?: ReconnectOptions | null;
  /** How long an attempt may take. Default 10,000. */
  handshakeTimeoutMs?: number | null;
  /** Makes the socket, where there is no global `WebSocket`. */
  createWebSocket?: ((url: string) => WebSocketLike) | null;
}

/** An Agent Server event, or a frame of its session socket. */
export interface ConversationEvent {
  id?: string;
  kind?: string;
  timestamp?: string;
  source?: string;
  [field: string]: unknown;
}

/** Options of a `ConversationEventStream`. */
export interface ConversationEventStreamOptions extends ConnectionOptions {
  /** Added to the URL. A function is asked on each attempt. */
  queryParams?: QueryParams | (() => QueryParams | null | undefined) | null;
  /**
   * After a reconnect, deliver what was missed, each stored event once. On by default on Agent
   * Server URLs whose query asks for no replay.
   */
  resume?: boolean | null;
  /** The socket is open and the key has been sent. */
  onOpen?: ((event: Event) => void) | null;
  onClose?: ((event: CloseEvent) => void) | null;
  /** A frame, as the socket gave it. */
  onMessage?: ((event: MessageEvent) => void) | null;
  /** A frame, parsed. With `resume` this saves parsing it a second time. */
  onEvent?: ((event: ConversationEvent) => void) | null;
  /** A frame that `onEvent` did not get, because it is no JSON or too large. */
  onInvalidFrame?: ((error: StreamError) => void) | null;
  /** Something failed. The state's `error` says what. */
  onError?: ((event: Event) => void) | null;
  onStateChange?: ((state: ConversationEventStreamState) => void) | null;
}

/** Options of an `AgentClient`. */
export interface AgentClientOptions extends ConnectionOptions {
  /** Sent to an envelope server in `open`, as it is. */
  config?: object | null;
  /** By default `agent-server` where the path ends in one of its sockets, else `envelope`. */
  protocol?: 'agent-server' | 'envelope' | null;
  /** Maps a command to the frame that an envelope server expects. */
  encodeCommand?: ((command: AgentCommand) => object | string) | null;
  /** Keeps only this many of the newest items. Unlimited by default. */
  maxTranscriptItems?: number | null;
}

/** A part of a message: `{ type: 'text', text }`, or `{ type: 'image', image_urls }` for OpenHands. */
export interface ContentBlock {
  type: string;
  text?: string;
  image_urls?: readonly string[];
  [field: string]: unknown;
}

/** A tool of the agent. An envelope server's tools are passed on as it sends them. */
export interface Tool {
  name: string;
  description?: string;
  [field: string]: unknown;
}

/**
 * An event of a type that this version does not know. Its `type` is a string at run time; it is
 * declared as no known one so that a `switch` still narrows.
 */
export interface UnknownAgentEvent {
  type: `${string}:unknown`;
  [field: string]: unknown;
}

/** What `events()` yields. Unknown types and fields pass through whole. */
export type AgentEvent = KnownAgentEvent | UnknownAgentEvent;

/** A tool call that waits for `approveTool` or `rejectTool`. */
export type ApprovalRequiredEvent = Extract<KnownAgentEvent, { type: 'approval-required' }>;

/** A question that waits for `submitElicitation`. */
export type ElicitationRequiredEvent = Extract<KnownAgentEvent, { type: 'elicitation-required' }>;
