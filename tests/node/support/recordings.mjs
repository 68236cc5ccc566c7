import { readFileSync, readdirSync } from 'node:fs';
import { userMessage } from './agent-events.mjs';

const folder = new URL('../../recordings/', import.meta.url);

export const recordingNames = readdirSync(folder)
  .filter((file) => file.endsWith('.jsonl'))
  .map((file) => file.replace('.jsonl', ''));

/** The frames that the server sent in a recording, apart from the greeting of each connection. */
export function recordedFrames(name) {
  const lines = readFileSync(new URL(`${name}.jsonl`, folder), 'utf8')
    .trim()
    .split('\n');
  return lines
    .map((line) => JSON.parse(line))
    .filter(({ dir }) => dir === 'in')
    .map(({ data }) => JSON.parse(data))
    .filter(({ type }) => type !== 'sync');
}

/** Has the fake server do what the real one did. An event that never got through is oversized. */
export function enact(server, frame) {
  if (frame.type !== 'durable') return server.broadcast(frame);
  while (server.log.length < frame.seq) {
    server.oversized.add(server.log.length);
    server.publish({ ...userMessage('big'), timestamp: frame.event.timestamp });
  }
  if (frame.seq === server.log.length) server.publish(frame.event);
}
