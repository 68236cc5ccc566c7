import type { AgentChat } from 'conversation-event-stream/react';
import { useState, type KeyboardEvent, type SyntheticEvent } from 'react';

export function Composer({ chat }: { chat: AgentChat }) {
  const [text, setText] = useState('');
  const busy = chat.runStatus === 'running' || chat.runStatus === 'awaiting-input';

  function send(event: SyntheticEvent) {
    event.preventDefault();
    if (!text.trim()) return;
    void chat.sendUserMessage(text);
    setText('');
  }

  function onKeyDown(event: KeyboardEvent) {
    // An input method uses Enter to pick a word.
    if (event.key === 'Enter' && !event.shiftKey && !event.nativeEvent.isComposing) send(event);
  }

  return (
    <form className="composer" onSubmit={send}>
      <textarea
        aria-label="Message"
        placeholder="Message the agent"
        rows={1}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <button type="button" disabled={!busy} onClick={() => chat.abort()}>
        Stop
      </button>
      <button className="primary">Send</button>
    </form>
  );
}
