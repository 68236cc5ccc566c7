// A stand-in for a model provider: streams OpenAI-style chat completions, as script.mjs directs.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { directivesFor } from './script.mjs';

/**
 * @typedef {object} ChatMessage
 * @property {string} role
 * @property {string | { text?: string }[]} [content]
 * @property {{ id: string }[]} [tool_calls]
 */

/** Without this the terminal gives up on a command that prints nothing for 30 seconds. */
const COMMAND_TIMEOUT_SECONDS = 600;

/**
 * The newest user message, and how many steps of its answer are over.
 * @param {ChatMessage[]} messages
 */
function currentTurn(messages) {
  const fromUser = messages.filter(({ role }) => role === 'user').flatMap(textsOf);
  // Calls carry their turn's number, as those of an older turn may be stored after a newer message.
  const callPrefix = `call_${fromUser.length}_`;
  const step = messages.filter((m) => m.tool_calls?.[0]?.id.startsWith(callPrefix)).length;
  return { text: fromUser.at(-1) ?? '', step, callPrefix };
}

/** @param {ChatMessage} message */
function textsOf({ content = [] }) {
  return typeof content === 'string' ? [content] : content.flatMap(({ text }) => text ?? []);
}

/** One streamed answer. */
class Completion {
  #id = `chatcmpl-${randomUUID()}`;
  #calls = 0;
  #separator = { content: '', reasoning_content: '' };

  /**
   * @param {http.ServerResponse} response
   * @param {string} callPrefix
   * @param {number} wordDelayMs
   */
  constructor(response, callPrefix, wordDelayMs) {
    this.response = response;
    this.callPrefix = callPrefix;
    this.wordDelayMs = wordDelayMs;
  }

  /**
   * @param {'content' | 'reasoning_content'} field
   * @param {string} text
   */
  async words(field, text) {
    for (const word of (this.#separator[field] + text).match(/\s*\S+/g) ?? []) {
      this.#chunk({ [field]: word });
      await sleep(this.wordDelayMs);
    }
    this.#separator[field] = ' ';
  }

  /**
   * @param {string} name
   * @param {string} args
   */
  call(name, args) {
    const id = this.callPrefix + randomUUID().slice(0, 8);
    const call = {
      index: this.#calls++,
      id,
      type: 'function',
      function: { name, arguments: args },
    };
    this.#chunk({ tool_calls: [call] });
  }

  end() {
    this.#chunk({}, this.#calls > 0 ? 'tool_calls' : 'stop');
    this.response.end('data: [DONE]\n\n');
  }

  /**
   * @param {object} delta
   * @param {string | null} finishReason
   */
  #chunk(delta, finishReason = null) {
    if (!this.response.headersSent) this.response.setHeader('content-type', 'text/event-stream');
    const chunk = {
      id: this.#id,
      object: 'chat.completion.chunk',
      created: Math.floor(Date.now() / 1000),
      model: 'scripted',
      choices: [{ index: 0, delta: { role: 'assistant', ...delta }, finish_reason: finishReason }],
    };
    this.response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  }
}

/**
 * Starts the model on a free loopback port.
 * @param {{ wordDelayMs?: number }} [options]
 */
export async function startScriptedModel({ wordDelayMs = 30 } = {}) {
  /** @type {Set<string>} */
  const released = new Set();
  /** @type {Set<string>} */
  const alreadyCut = new Set();

  /**
   * @param {http.IncomingMessage} request
   * @param {http.ServerResponse} response
   */
  async function answer(request, response) {
    const { messages } = /** @type {{ messages: ChatMessage[] }} */ (await json(request));
    const { text, step, callPrefix } = currentTurn(messages);
    const completion = new Completion(response, callPrefix, wordDelayMs);

    for (const { name, argument } of directivesFor(text, step)) {
      switch (name) {
        case 'say':
          await completion.words('content', argument);
          break;
        case 'think':
          await completion.words('reasoning_content', argument);
          break;
        case 'run':
          completion.call(
            'terminal',
            JSON.stringify({ command: argument, timeout: COMMAND_TIMEOUT_SECONDS }),
          );
          break;
        case 'call': {
          const [tool = '', ...rest] = argument.split(' ');
          completion.call(tool, rest.join(' '));
          break;
        }
        case 'finish':
          completion.call('finish', JSON.stringify({ message: argument }));
          break;
        case 'sleep':
          await sleep(Number(argument));
          break;
        case 'wait':
          while (!released.has(argument) && !response.destroyed) await sleep(10);
          break;
        case 'fail':
          response.writeHead(Number(argument), { 'content-type': 'application/json' });
          return void response.end(JSON.stringify({ error: { message: 'Scripted failure' } }));
        case 'cut':
          // Deleting lets the same message cut again when it is sent a second time.
          if (alreadyCut.delete(text)) break;
          alreadyCut.add(text);
          return void response.destroy();
      }
    }
    completion.end();
  }

  const server = http.createServer((request, response) => {
    answer(request, response).catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());

  return {
    /** The `llm` settings of a conversation that uses this model. */
    llm: {
      model: 'openai/scripted',
      base_url: `http://127.0.0.1:${port}/v1`,
      api_key: 'unused',
      // Otherwise the server answers a message with an image itself.
      capability_overrides: { supports_vision: true },
      num_retries: 2,
      retry_min_wait: 1,
      retry_max_wait: 1,
    },
    /** Lets every `#wait NAME`, now or later, go on. */
    release: (/** @type {string} */ name) => void released.add(name),
    async close() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}
