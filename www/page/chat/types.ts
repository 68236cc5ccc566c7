import type { TranscriptItem } from 'conversation-event-stream';

export type ItemOf<Kind extends TranscriptItem['kind']> = Extract<TranscriptItem, { kind: Kind }>;
