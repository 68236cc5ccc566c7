import { buildConversationEventStreamUrl } from 'conversation-event-stream';

export type AgentServerAddress = { host: string; conversationId: string; sessionApiKey?: string };

/** What the console talks to. It lives in memory only, and with it the key. */
export type Source =
  | { kind: 'built-in'; url: string; sessionId: string; sessionApiKey?: undefined }
  | ({ kind: 'agent-server'; url: string } & AgentServerAddress);

/** A new session of the scripted agent. */
export function builtInSource(): Source {
  const sessionId = crypto.randomUUID();
  const url = `ws://${location.host}/api/sessions/${sessionId}/socket`;
  return { kind: 'built-in', url, sessionId };
}

/** Throws a `StreamError` that says what is wrong with the address. */
export function agentServerSource(address: AgentServerAddress): Source {
  const url = buildConversationEventStreamUrl(address.host, address.conversationId);
  return { kind: 'agent-server', url, ...address };
}
