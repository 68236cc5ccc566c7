/** A socket that is only an object, so that a row can time a client without the browser's share. */
export function fakeSocket() {
  const ignore = (/** @type {object} */ _event) => {};
  const socket = { readyState: 0, send() {}, close() {}, onopen: ignore, onmessage: ignore };
  return {
    createWebSocket: () => /** @type {WebSocket} */ (/** @type {unknown} */ (socket)),
    open() {
      socket.readyState = 1;
      socket.onopen(new Event('open'));
    },
    push: (/** @type {string} */ data) => socket.onmessage({ data }),
  };
}
