import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { buildConversationEventStreamUrl as originalUrl } from '@openhands/typescript-client/clients';
import {
  buildConversationEventStreamUrl,
  buildConversationSessionUrl,
} from 'conversation-event-stream';
import { streamError } from './support/errors.mjs';
import { startStream } from './support/stream.mjs';
import { KEY, scenario } from './support/world.mjs';

/** What people type, and the base that it stands for. */
const HOSTS = [
  ['http://agent.test', 'ws://agent.test'],
  ['https://agent.test', 'wss://agent.test'],
  ['ws://agent.test:8000', 'ws://agent.test:8000'],
  ['wss://agent.test:443', 'wss://agent.test'],
  ['http://agent.test:443', 'ws://agent.test:443'],
  [' \t https://agent.test \r\n', 'wss://agent.test'],
  ['\u00a0https://agent.test\u00a0', 'wss://agent.test'],
  ['\ufeffhttps://agent.test', 'wss://agent.test'],
  ['https://agent.test///', 'wss://agent.test'],
  ['HTTPS://Agent.TEST/Prefix', 'wss://agent.test/Prefix'],
  ['Ws://agent.test', 'ws://agent.test'],
  ['https://agent.test/runtime/8000//', 'wss://agent.test/runtime/8000'],
  ['https://agent.test/a%20b', 'wss://agent.test/a%20b'],
  ['https://agent.test/app?tab=1#top', 'wss://agent.test/app'],
  ['https://agent.test/mail@home', 'wss://agent.test/mail@home'],
  ['https://bücher.test', 'wss://xn--bcher-kva.test'],
  ['http://[::1]:8000', 'ws://[::1]:8000'],
  ['https://[2001:DB8::1]/p', 'wss://[2001:db8::1]/p'],
  ['localhost', 'ws://localhost'],
  ['localhost:8000', 'ws://localhost:8000'],
  ['localhost:443', 'ws://localhost:443'],
  ['LOCALHOST:8000/p/', 'ws://localhost:8000/p'],
  ['app.localhost:8000', 'ws://app.localhost:8000'],
  ['127.0.0.1:8000', 'ws://127.0.0.1:8000'],
  ['127.8.9.10', 'ws://127.8.9.10'],
  ['[::1]:8000', 'ws://[::1]:8000'],
  ['agent.test', 'wss://agent.test'],
  ['agent.test:80', 'wss://agent.test:80'],
  ['agent.test:8443/p', 'wss://agent.test:8443/p'],
  ['localhost.agent.test', 'wss://localhost.agent.test'],
  ['127.agent.test', 'wss://127.agent.test'],
  ['192.0.2.7:8000', 'wss://192.0.2.7:8000'],
  ['[2001:db8::1]:8000', 'wss://[2001:db8::1]:8000'],
  ['wss://agent.test/p/sockets/events/other?resend_mode=all', 'wss://agent.test/p'],
  ['ws://localhost:8000/sockets/session/other/', 'ws://localhost:8000'],
];

const HOSTS_ON_A_PAGE = [
  ['/', 'wss://app.test:8443'],
  ['/agent/', 'wss://app.test:8443/agent'],
  ['./agent', 'wss://app.test:8443/chat/agent'],
  ['../agent', 'wss://app.test:8443/agent'],
  ['//agent.test/p', 'wss://agent.test/p'],
];

const IDS = [
  ['  abc \n', 'abc'],
  ['a/b?c#d', 'a%2Fb%3Fc%23d'],
  ['é %', '%C3%A9%20%25'],
  ['%2e%2e', '%252e%252e'],
];

const BAD_INPUT = [
  ['', 'id', 'invalid_url', /empty/i],
  ['   ', 'id', 'invalid_url', /empty/i],
  ['ftp://agent.test', 'id', 'invalid_url', /scheme|protocol/i],
  ['file:///etc', 'id', 'invalid_url', /scheme|protocol/i],
  ['javascript:alert(1)', 'id', 'invalid_url'],
  ['mailto:me@agent.test', 'id', /^(invalid_url|credentials_in_url)$/],
  ['https://', 'id', 'invalid_url'],
  ['https://agent test', 'id', 'invalid_url'],
  ['agent.test:99999', 'id', 'invalid_url'],
  ['/agent', 'id', 'invalid_url', /relative|page/i],
  [`https://me:${KEY}@agent.test`, 'id', 'credentials_in_url'],
  [`me:${KEY}@agent.test`, 'id', /^(invalid_url|credentials_in_url)$/],
  ['https://agent.test', '', 'invalid_url', /\bid\b/i],
  ['https://agent.test', '  ', 'invalid_url', /\bid\b/i],
  ['https://agent.test', '..', 'invalid_url', /\bid\b/i],
  ['https://agent.test', ' . ', 'invalid_url', /\bid\b/i],
  [undefined, 'id', /^invalid_(url|option)$/],
  [8000, 'id', /^invalid_(url|option)$/],
  ['https://agent.test', undefined, /^invalid_(url|option)$/],
  ['https://agent.test', {}, /^invalid_(url|option)$/],
];

const BUILDERS = { events: buildConversationEventStreamUrl, session: buildConversationSessionUrl };

for (const [socket, build] of Object.entries(BUILDERS)) {
  describe(`the URL of the ${socket} socket`, () => {
    for (const [typed, base] of HOSTS) {
      test(JSON.stringify(typed), () => {
        assert.equal(build(typed, 'id'), `${base}/sockets/${socket}/id`);
      });
    }

    for (const [typed, base] of HOSTS_ON_A_PAGE) {
      scenario(`${typed} on a page`, (world) => {
        world.replace(globalThis, { location: new URL('https://app.test:8443/chat/1?x=1') });
        assert.equal(build(typed, 'id'), `${base}/sockets/${socket}/id`);
      });
    }

    for (const [typed, id] of IDS) {
      test(`the id ${JSON.stringify(typed)}`, () => {
        assert.equal(
          build('https://agent.test', typed),
          `wss://agent.test/sockets/${socket}/${id}`,
        );
      });
    }

    for (const [host, id, code, message] of BAD_INPUT) {
      test(`refuses ${JSON.stringify([host, id])}`, () => {
        const expected = code instanceof RegExp ? { code } : streamError(code, message);
        assert.throws(() => build(host, id), expected);
      });
    }
  });
}

test('addresses that the original reads well give the same URL', () => {
  for (const host of ['http://a.test', 'https://a.test:1/p/q/', 'wss://a.test/?q#h']) {
    for (const id of ['abc', "a!*'()~b", 'a/b', '🙂']) {
      assert.equal(buildConversationEventStreamUrl(host, id), originalUrl(host, id));
    }
  }
});

const STREAM_URLS = [
  [{ url: '  WSS://Agent.test/feed \n' }, 'wss://agent.test/feed'],
  [{ url: 'https://agent.test/feed' }, 'wss://agent.test/feed'],
  [{ url: 'localhost:8000/feed' }, 'ws://localhost:8000/feed'],
  [{ url: '/feed?a=1' }, 'ws://app.test/feed?a=1'],
  [{ url: 'wss://agent.test/feed/' }, 'wss://agent.test/feed/'],
  [{ url: 'wss://agent.test/feed#top' }, 'wss://agent.test/feed'],
  [{ url: 'wss://agent.test/?a=1', queryParams: { a: '2' } }, 'wss://agent.test/?a=2'],
  [{ queryParams: { t: '10:00+01:00&x=1' } }, 'wss://agent.test/feed?t=10%3A00%2B01%3A00%26x%3D1'],
  [{ queryParams: { n: -1, on: false } }, 'wss://agent.test/feed?n=-1&on=false'],
  [{ queryParams: { a: undefined, b: null } }, 'wss://agent.test/feed'],
];

for (const [options, url] of STREAM_URLS) {
  scenario(`a stream with ${JSON.stringify(options)} connects to ${url}`, (world) => {
    world.replace(globalThis, { location: new URL('http://app.test/chat') });
    startStream(world, options);
    assert.equal(world.socket?.url, url);
  });
}
