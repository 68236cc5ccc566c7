'use client';
import { useAgentChat } from 'conversation-event-stream/react';

export function Chat({ url }) {
  const { status, transcript, sendUserMessage } = useAgentChat({ url });
  return (
    <form action={(fields) => void sendUserMessage(fields.get('text'))}>
      <p>{status}</p>
      <ul>
        {transcript.map(({ id, text }) => (
          <li key={id}>{text}</li>
        ))}
      </ul>
      <input name="text" />
    </form>
  );
}
