import type { AgentChat } from 'conversation-event-stream/react';
import { Badge, type Tone } from '../Badge';
import { formatCount } from '../text';

const LINK_TONES: Record<AgentChat['status'], Tone> = {
  idle: 'plain',
  connecting: 'warn',
  ready: 'good',
  reconnecting: 'warn',
  error: 'bad',
  closed: 'plain',
};

const RUN_TONES: Record<AgentChat['runStatus'], Tone> = {
  idle: 'plain',
  running: 'good',
  'awaiting-input': 'warn',
  completed: 'plain',
  aborted: 'plain',
  error: 'bad',
};

export function StatusBar({ chat }: { chat: AgentChat }) {
  const { status, runStatus, transcript } = chat;
  const stopped = status === 'closed' || status === 'error';
  return (
    <header className="status-bar">
      <span role="status" aria-label="Link">
        <span className="muted">Link</span> <Badge tone={LINK_TONES[status]}>{status}</Badge>
      </span>
      <span role="status" aria-label="Agent">
        <span className="muted">Agent</span> <Badge tone={RUN_TONES[runStatus]}>{runStatus}</Badge>
      </span>
      <span className="muted">
        {formatCount(transcript.length)} {transcript.length === 1 ? 'item' : 'items'}
      </span>
      <button className="quiet end" onClick={() => (stopped ? chat.connect() : chat.disconnect())}>
        {stopped ? 'Connect' : 'Disconnect'}
      </button>
    </header>
  );
}
