import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after } from 'node:test';
import { startAgentServer } from '../../../www/openhands/agent-server.mjs';
import { startScriptedModel } from '../../../www/openhands/scripted-model.mjs';
import { startBrowser } from '../../support/browser.mjs';
import { startFaultProxy } from '../../support/fault-proxy.mjs';
import { untilApproval } from './chat-checks.mjs';
import { Conversation } from './conversation.mjs';
import { Tab } from './tab.mjs';

/** Loopback all the same, but not a name that the server's CORS rules allow. */
const FOREIGN_HOST = 'app.test';
const QUICK_RETRIES = { enabled: true, maxAttempts: Infinity, initialDelayMs: 20, maxDelayMs: 500 };

/**
 * One real server, model and browser for a test file. Each test takes its own conversation.
 * `resolveDir` is where the page finds the package: the checkout, unless given.
 */
export async function startRig({ resolveDir } = {}) {
  const [server, model, browser] = await Promise.all([
    startAgentServer(),
    startScriptedModel({ wordDelayMs: 5 }),
    startBrowser({
      script: readFileSync(new URL('page.mjs', import.meta.url), 'utf8'),
      resolveDir,
      args: [`--host-resolver-rules=MAP ${FOREIGN_HOST} 127.0.0.1`],
    }),
  ]);
  after(() => Promise.all([browser.close(), server.close(), model.close()]));

  /** A tab that fails its test if the page throws or the key shows in a URL. */
  async function openPage(t, url) {
    const page = await browser.newPage(url);
    const urls = [];
    page.on('request', (request) => urls.push(request.url()));
    page.on('websocket', (socket) => urls.push(socket.url()));
    t.after(async () => {
      await page.close();
      assert.deepEqual(page.errors, []);
      assert.ok(!urls.join().includes(server.sessionApiKey), 'the key is in a URL');
    });
    return page;
  }

  /** With `corsBlocked`, the page has an origin from which the server allows sockets only. */
  async function open(kind, t, { id }, { corsBlocked = false, ...options } = {}) {
    const url = corsBlocked ? browser.url.replace('127.0.0.1', FOREIGN_HOST) : browser.url;
    const { host, sessionApiKey } = server;
    return new Tab(await openPage(t, url), kind, { host, id, sessionApiKey, ...options }).start();
  }

  /** A tab with a started ConversationEventStream on the `socket` 'events' or 'session'. */
  const stream = (t, conversation, options) =>
    open('stream', t, conversation, { reconnect: QUICK_RETRIES, ...options });

  return {
    server,
    model,
    openPage,
    open,
    stream,

    async conversation(options) {
      const created = await server.createConversation({ llm: model.llm, ...options });
      return new Conversation(server, created);
    },

    async proxy(t) {
      const proxy = await startFaultProxy(server.port);
      t.after(() => proxy.close());
      return proxy;
    },

    /** A tab with an AgentClient that has loaded the history. */
    async chat(t, conversation, options) {
      const chat = await open('chat', t, conversation, options);
      await chat.call('connect');
      return chat;
    },

    /** A new conversation and a chat, whose agent waits for the approval of `first`. */
    async chatAtApproval(t, script, options) {
      const conversation = await this.conversation({ approvals: true });
      const chat = await this.chat(t, conversation, options);
      await chat.call('sendUserMessage', script);
      return { conversation, chat, first: await untilApproval(chat) };
    },

    /** A tab with a stream that the server has greeted. */
    async listeningStream(t, conversation, options) {
      const tab = await stream(t, conversation, options);
      await tab.until(({ frames }) => frames.length > 0);
      return tab;
    },
  };
}
