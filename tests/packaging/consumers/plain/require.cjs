const library = require('conversation-event-stream/clients');
const WebSocket = require('ws');
require('./scenario.js');

globalThis
  .converse(library, process.argv[2], (url) => new WebSocket(url))
  .then((outcome) => console.log(JSON.stringify(outcome)));
