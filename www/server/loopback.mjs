const LOOPBACK_HOSTS = new Set(['127.0.0.1', 'localhost', '[::1]']);

/**
 * Whether an origin, such as `http://localhost:3000`, is on this machine.
 * @param {string} origin
 */
export function isLoopbackOrigin(origin) {
  return URL.canParse(origin) && LOOPBACK_HOSTS.has(new URL(origin).hostname);
}
