import type { AgentEvent } from 'conversation-event-stream';
import { useAgentChat } from 'conversation-event-stream/react';
import { useEffect, useState } from 'react';
import { Tally } from '../audit/tally';
import { Recorder } from '../inspector/recorder';
import type { Source } from '../source';
import { describeError } from '../text';

/** `useAgentChat`, with its sockets and events also fed to the inspector and the scoreboard. */
export function useWatchedChat(source: Source) {
  const [recorder] = useState(() => new Recorder(source.sessionApiKey));
  const [tally] = useState(() => new Tally());
  // A loop over events() ends with its connection, so each connect() needs a new one.
  const [connects, setConnects] = useState(0);

  const chat = useAgentChat({
    url: source.url,
    sessionApiKey: source.sessionApiKey,
    config: source.kind === 'built-in' ? { sessionId: source.sessionId } : undefined,
    createWebSocket(url) {
      const socket = recorder.createWebSocket(url);
      if (source.kind === 'built-in') {
        const onReady = ({ data }: MessageEvent) => tally.join(JSON.parse(data).throughSeq);
        socket.addEventListener('message', onReady, { once: true });
      }
      return socket;
    },
  });

  const { events } = chat;
  useEffect(() => {
    const loop = events();
    (async () => {
      for await (const event of loop) {
        if ('serial' in event && typeof event.serial === 'number') tally.receive(event.serial);
        noteEvent(recorder, event);
      }
    })().catch((error: unknown) => recorder.note('bad', 'Gave up', describeError(error)));
    return () => void loop.return?.();
  }, [events, recorder, tally, connects]);

  function connect() {
    tally.reset();
    setConnects(connects + 1);
    return chat.connect();
  }

  return { chat: { ...chat, connect }, recorder, tally };
}

function noteEvent(recorder: Recorder, event: AgentEvent) {
  switch (event.type) {
    case 'ready':
      return recorder.note('good', 'Ready');
    case 'reconnecting':
      return recorder.note(
        'warn',
        'Reconnecting',
        `attempt ${event.attempt} in ${Math.round(event.delayMs)} ms`,
      );
    case 'error':
      return recorder.note('warn', 'Error', describeError(event.error));
    case 'gap':
      return recorder.note('bad', 'Events may be missing', event.reason);
  }
}
