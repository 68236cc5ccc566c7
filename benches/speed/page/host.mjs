// The page's end of the control socket.
import { createBirpc } from 'birpc';

/**
 * @typedef {import('../compare.mjs').Settings} Settings
 * @typedef {import('../compare.mjs').Report} Report
 * @typedef {typeof functions} PageFunctions
 * @typedef {object} Row
 * @property {(settings: Settings) => Promise<Report>} [run]
 * @property {(contestant: string, profileTitle: string) => Promise<number>} [sampleOnce]
 */

/** @type {Row} */
let row = {};
/** Rejects at the first uncaught error, which would otherwise leave a row waiting. */
const crashed = new Promise((_, reject) => {
  addEventListener('error', (event) => reject(event.error));
  addEventListener('unhandledrejection', (event) => reject(event.reason));
});

const functions = {
  /** @param {string} url */
  leaveFor: (url) => void setTimeout(() => location.replace(url)),
  /** @type {NonNullable<Row['run']>} */
  run: (settings) => Promise.race([row.run?.(settings), crashed]),
  /** @type {NonNullable<Row['sampleOnce']>} */
  sampleOnce: (...args) => Promise.race([row.sampleOnce?.(...args), crashed]),
};

/** @param {Row} module */
export function offer(module) {
  row = module;
}

/** @param {string} path */
export const socketUrl = (path) => `ws://${location.host}${path}`;

const socket = new WebSocket(socketUrl('/control'));

/** @type {(key: string, value: unknown) => unknown} */
const withErrors = (_, value) => (value instanceof Error ? { message: value.message } : value);

/** @type {import('birpc').BirpcReturn<import('../host.mjs').HostFunctions, PageFunctions>} */
export const host = createBirpc(functions, {
  post: (message) => socket.send(JSON.stringify(message, withErrors)),
  on: (receive) => void (socket.onmessage = ({ data }) => receive(JSON.parse(data))),
  timeout: -1,
});
