/**
 * @typedef {object} Contestant
 * @property {string} name
 * @property {keyof typeof import('./page/clients.mjs').CLIENTS} client
 * @property {'events' | 'session' | 'envelope'} socket
 */

/** @type {Contestant[]} */
export const CONTESTANTS = [
  { name: 'Stream, events socket', client: 'stream', socket: 'events' },
  { name: 'Stream, session socket', client: 'stream', socket: 'session' },
  { name: '`AgentClient`, Agent Server', client: 'agent', socket: 'session' },
  { name: '`AgentClient`, envelope', client: 'agent', socket: 'envelope' },
  { name: 'Original', client: 'original', socket: 'events' },
  { name: 'Original, `resend_mode=all`', client: 'originalReplaying', socket: 'events' },
  { name: 'partysocket', client: 'partysocket', socket: 'events' },
];

/** @param {Contestant} contestant */
export const isAgentClient = ({ client }) => client === 'agent';

/** @param {Contestant} contestant */
export const isOurs = ({ client }) => client === 'agent' || client === 'stream';
