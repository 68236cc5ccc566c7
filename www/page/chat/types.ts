import type { useAgentChat } from 'conversation-event-stream/react';

export type Chat = ReturnType<typeof useAgentChat>;
export type Item = Chat['transcript'][number];
export type ItemOf<Kind extends Item['kind']> = Extract<Item, { kind: Kind }>;
