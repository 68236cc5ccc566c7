const { expect, jest: timers, test } = require('@jest/globals');
const library = require('conversation-event-stream');

require('./suite.cjs')({ test, expect, timers, library });
