import {
  buildConversationSessionUrl,
  ConversationEventStream,
  type ConversationEventStreamOptions as Options,
  type ConversationEventStreamState,
} from 'conversation-event-stream';
import { useEffect, useRef, useState } from 'react';
import type { Recorder } from '../inspector/recorder';
import type { Source } from '../source';
import { describeError } from '../text';

export type SocketKind = 'events' | 'session';

/** A started `ConversationEventStream` on the source, and its latest state. */
export function useRawStream(source: Source, socket: SocketKind, recorder: Recorder) {
  const stream = useRef<ConversationEventStream>(undefined);
  const [state, setState] = useState<ConversationEventStreamState>();

  useEffect(() => {
    const created: ConversationEventStream = new ConversationEventStream({
      ...(source.kind === 'built-in'
        ? envelopeOptions(source.url, (frame) => created.send(frame))
        : agentServerOptions(source, socket)),
      reconnect: { enabled: true, maxAttempts: 10 },
      createWebSocket: recorder.createWebSocket,
      onStateChange(next) {
        setState(next);
        noteState(recorder, next);
      },
    });
    stream.current = created;
    created.start();
    return () => created.stop();
  }, [source, socket, recorder]);

  return { stream, state };
}

/** The history comes once; after that, `resume` asks only for what a reconnect missed. */
function agentServerOptions(
  source: Source & { kind: 'agent-server' },
  socket: SocketKind,
): Options {
  const { url, host, conversationId, sessionApiKey } = source;
  const common = { sessionApiKey, resume: true };
  if (socket === 'events') return { ...common, url, queryParams: { resend_mode: 'all' } };
  const sessionUrl = buildConversationSessionUrl(host, conversationId);
  return { ...common, url: sessionUrl, queryParams: { after_seq: '-1' } };
}

/** The raw stream knows no envelope, so the handshake and the cursor are the application's. */
function envelopeOptions(url: string, send: (frame: string) => void): Options {
  let afterSeq = 0;
  return {
    url,
    onOpen: () => send(JSON.stringify({ type: 'open', protocolVersion: '1', afterSeq })),
    onMessage: ({ data }) => void (afterSeq = JSON.parse(data).seq ?? afterSeq),
  };
}

function noteState(recorder: Recorder, state: ConversationEventStreamState) {
  const problem = state.error ? describeError(state.error) : undefined;
  if (state.isConnected) recorder.note('good', 'Connected');
  else if (state.isReconnecting) recorder.note('warn', `Retry ${state.attemptCount}`, problem);
  else recorder.note(problem ? 'bad' : 'plain', 'Not connected', problem);
}
