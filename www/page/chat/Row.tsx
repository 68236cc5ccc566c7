import type { TranscriptItem } from 'conversation-event-stream';
import { memo } from 'react';
import { Badge, type Tone } from '../Badge';
import { Markdown } from './Markdown';
import { ToolCard } from './ToolCard';
import type { ItemOf } from './types';

const DELIVERY_TONES: Record<ItemOf<'user'>['delivery'], Tone> = {
  queued: 'warn',
  sending: 'warn',
  delivered: 'plain',
  unconfirmed: 'bad',
  failed: 'bad',
};

// Unchanged items keep their identity, so a delta renders one row.
export const Row = memo(function Row({ item }: { item: TranscriptItem }) {
  return <article className={`row ${item.kind}`}>{contentOf(item)}</article>;
});

function contentOf(item: TranscriptItem) {
  switch (item.kind) {
    case 'user':
      return <UserMessage item={item} />;
    case 'assistant':
      return <AssistantMessage item={item} />;
    case 'tool':
      return <ToolCard item={item} />;
    case 'status':
      return <p className="muted">{item.text}</p>;
    case 'error':
      return <p className="notice bad">{item.text}</p>;
  }
}

function UserMessage({ item }: { item: ItemOf<'user'> }) {
  return (
    <>
      <p className="bubble">{item.text || <i>A message without text</i>}</p>
      <Badge tone={DELIVERY_TONES[item.delivery]}>{item.delivery}</Badge>
    </>
  );
}

function AssistantMessage({ item }: { item: ItemOf<'assistant'> }) {
  return (
    <div aria-busy={item.streaming}>
      {item.reasoning && (
        <details className="reasoning" open>
          <summary>Reasoning</summary>
          {item.reasoning}
        </details>
      )}
      {item.incomplete && <Badge tone="warn">part of this draft is missing</Badge>}
      <Markdown text={item.text} />
    </div>
  );
}
