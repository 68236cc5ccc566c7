// The rows of the speed benchmark, in the order in which they run.
import { measureColdStart } from './cold-start.mjs';
import { measureDownload } from './download.mjs';

/**
 * @typedef {object} Row
 * @property {string} about
 * @property {boolean} [chromiumOnly] For what Firefox cannot tell, or what is the same in both.
 * @property {typeof measureColdStart | (() => Promise<import('./compare.mjs').Report>)} [inNode]
 *   Without it, the module of the row's name in `rows/` runs in the page.
 */

/** @type {Record<string, Row>} */
export const ROWS = {
  delta: {
    about:
      'A delta frame to a published message list. JSON text goes in, 50 frames a task, with no ' +
      'socket and no rendering. Time in timer callbacks counts; waiting for them does not.',
  },
  subscribe: {
    about:
      'The same at 1,000 deltas a second, so that a subscriber gets a snapshot for every 16 ' +
      'deltas and the caches go cold in between.',
  },
  events: { about: 'A delta frame to an application that reads each event in a loop.' },
  history: { about: 'A replay of the session socket to a published transcript, with no socket.' },
  tools: { about: 'Large tool results to a published message list, with no socket.' },
  react: {
    about:
      '1,000 deltas a second over a real connection into a list of memoized rows, with layout ' +
      'and paint. `useChat` runs on its default transport.',
    chromiumOnly: true,
  },
  frame: { about: "Where a frame's cost goes, over a real session socket." },
  stream: {
    about:
      'The raw stream over a real events socket, to an application that needs the parsed event. ' +
      'Without `onEvent`, the application calls `JSON.parse` itself.',
  },
  dispatch: { about: 'The same on a fake socket, which leaves only the library and `JSON.parse`.' },
  callback: { about: '`WebSocketCallbackClient` over a real socket.' },
  send: { about: '`send` on a real socket.' },
  clients: { about: '100 clients on one page.' },
  startup: {
    about: 'The first `new` in a new process to a created socket, wasm start-up included.',
    inNode: measureColdStart,
  },
  memory: { about: 'What is held after garbage collection.', chromiumOnly: true },
  download: { about: 'Minified and gzipped.', chromiumOnly: true, inNode: measureDownload },
};
