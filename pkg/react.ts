'use client';
import { useEffect, useInsertionEffect, useMemo, useRef, useSyncExternalStore } from 'react';
import { type AgentClient, IDLE } from './agent-client.js';
import { ChatSession } from './chat-session.js';
import type { Snapshot } from './generated.js';
import './inlined.js';
import type { AgentClientOptions } from './types.js';

export type * from './generated.js';
export type * from './types.js';

/** Options of `useAgentChat`. Another `url`, `protocol` or `config` value is another session. */
export interface UseAgentChatOptions extends AgentClientOptions {
  /** Connect on mount. Default true. */
  autoConnect?: boolean | null;
}

/** The hook's actions. They keep their identity, and always go to the current session. */
export type AgentChatActions = Pick<
  AgentClient,
  | 'connect'
  | 'disconnect'
  | 'sendUserMessage'
  | 'sendUserContent'
  | 'approveTool'
  | 'rejectTool'
  | 'submitElicitation'
  | 'abort'
  | 'events'
>;

/** What `useAgentChat` returns. */
export type AgentChat = Snapshot & AgentChatActions;

/** The order of an object's keys is no part of its value. */
function sortKeys(_: string, value: unknown): unknown {
  if (!value || typeof value !== 'object' || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function actionsOf(current: { current: ChatSession }): AgentChatActions {
  const act: ChatSession['act'] = (action) => current.current.act(action);
  return {
    connect: () => act((client) => client.connect()),
    disconnect: () => current.current.disconnect(),
    sendUserMessage: (text) => act((client) => client.sendUserMessage(text)),
    sendUserContent: (blocks) => act((client) => client.sendUserContent(blocks)),
    approveTool: (id) => act((client) => client.approveTool(id)),
    rejectTool: (id, reason) => act((client) => client.rejectTool(id, reason)),
    submitElicitation: (id, value) => act((client) => client.submitElicitation(id, value)),
    abort: () => act((client) => client.abort()),
    events: () => current.current.open().events(),
  };
}

/** A live agent chat: its state, which renders at most once a display frame, and its actions. */
export function useAgentChat(options: UseAgentChatOptions): AgentChat {
  const { url, protocol, config, sessionApiKey } = options;
  const autoConnect = options.autoConnect ?? true;
  const identity = JSON.stringify([url, protocol, config], sortKeys);
  // eslint-disable-next-line react-hooks/exhaustive-deps -- only `identity` makes a new session
  const session = useMemo(() => new ChatSession(options), [identity]);

  // Runs before any component's other effects, so their commands never reach the old session.
  const current = useRef(session);
  useInsertionEffect(() => {
    current.current = session;
    session.update(options);
  });
  const actions = useMemo(() => actionsOf(current), []);

  useEffect(() => session.mount(), [session]);
  useEffect(() => {
    if (autoConnect) void actions.connect();
  }, [session, autoConnect, actions]);

  // A new key is worth trying at once, while the last one has not been accepted.
  const fixedKey = typeof sessionApiKey === 'string' ? sessionApiKey : undefined;
  useEffect(() => {
    const { status, error } = session.getSnapshot();
    if (status === 'connecting' || (autoConnect && error?.code === 'auth_failed'))
      void actions.connect();
  }, [fixedKey, session, autoConnect, actions]);

  const snapshot = useSyncExternalStore(session.subscribe, session.getSnapshot, () => IDLE);
  return useMemo(() => ({ ...snapshot, ...actions }), [snapshot, actions]);
}
