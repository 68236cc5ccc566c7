// What the console may ask of the server that served it.

/** @typedef {{ host: string, conversationId: string, sessionApiKey?: string }} Preset */

const RESTART_MS = 2500;

/**
 * @param {URL} url
 * @param {object} context
 * @param {Awaited<ReturnType<typeof import('./server/index.mjs').startReferenceServer>>} context.reference
 * @param {Preset | undefined} context.preset
 * @param {string} context.ticket What a caller must know to be given the preset.
 * @returns {object | undefined} The answer, or nothing for an unknown path.
 */
export function answerApi(url, { reference, preset, ticket }) {
  const sessionId = url.searchParams.get('session') ?? '';
  switch (url.pathname) {
    case '/demo/preset':
      return url.searchParams.get('ticket') === ticket ? { preset } : {};
    case '/demo/log':
      return { length: reference.log(sessionId).length };
    case '/demo/cut':
      reference.cut(sessionId);
      return {};
    case '/demo/black-hole':
      reference.blackHole(sessionId);
      return {};
    case '/demo/restart':
      reference.restart({ downMs: RESTART_MS }).catch(console.error);
      return {};
    default:
      return undefined;
  }
}
