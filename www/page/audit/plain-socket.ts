import type { Tally } from './tally';

const RETRY_MS = 1000;

/**
 * The usual hand-written client, for comparison: it reconnects a second after `close`, and has
 * neither a cursor nor a check for dead links. Returns the function that stops it.
 */
export function listenPlainly(url: string, tally: Tally): () => void {
  let socket: WebSocket;
  let retry: ReturnType<typeof setTimeout> | undefined;

  function connect() {
    socket = new WebSocket(url);
    socket.onopen = () => socket.send(JSON.stringify({ type: 'open', protocolVersion: '1' }));
    socket.onclose = () => (retry = setTimeout(connect, RETRY_MS));
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      if (frame.type === 'ready') tally.join(frame.throughSeq);
      if (frame.type === 'event') tally.receive(frame.event.serial);
    };
  }

  connect();
  return () => {
    clearTimeout(retry);
    socket.onclose = null;
    socket.close();
  };
}
