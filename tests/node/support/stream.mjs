import { ConversationEventStream } from 'conversation-event-stream';

/** No Agent Server path, so neither resume nor the dead-link checks apply. */
export const PLAIN_URL = 'wss://agent.test/feed';

export const describeState = ({ isConnected, isReconnecting, attemptCount, error }) =>
  `state(${isConnected ? 'C' : '-'}${isReconnecting ? 'R' : '-'}${attemptCount}${error ? ' E' : ''})`;

/** A started stream that reconnects, and a record of all that it tells the application. */
export function startStream(world, overrides = {}) {
  const seen = { calls: [], frames: [], errors: [], state: null };
  seen.options = {
    url: PLAIN_URL,
    reconnect: { enabled: true },
    onOpen: () => seen.calls.push('open'),
    onClose: (event) => seen.calls.push(`close(${event.code})`),
    onError: () => seen.calls.push('error'),
    onMessage: (event) => seen.frames.push(event.data),
    onStateChange(state) {
      if (state.error && state.error !== seen.state?.error) seen.errors.push(state.error);
      seen.state = state;
      seen.calls.push(describeState(state));
    },
    ...overrides,
  };
  seen.stream = new ConversationEventStream(seen.options);
  world.atEnd(() => seen.stream.stop());
  seen.stream.start();
  return seen;
}

/** Refuses the current attempt, and returns the wait until the next one. */
export function refuseAndWait(world) {
  const refused = world.socket;
  refused.refuse();
  return world.until(() => world.socket !== refused);
}

/** The ids of the stored events that a stream delivered from the fake Agent Server. */
export const storedIds = (seen) =>
  seen.frames
    .map((data) => JSON.parse(data))
    .map((frame) => (frame.event ?? frame).id)
    .filter((id) => id?.startsWith('event-'));
