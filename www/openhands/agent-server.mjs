// Runs the real OpenHands Agent Server on loopback, in a scratch folder.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { agentServerPython } from '../../scripts/tools/index.mjs';
import { serverEnvironment } from './environment.mjs';
import { freePort } from './free-port.mjs';

const START_TIMEOUT_MS = 300_000;

/** Resolves once the server answers. It is installed first if need be. */
export async function startAgentServer() {
  const server = new AgentServer(agentServerPython(), await freePort());
  await server.start();
  return server;
}

class AgentServer {
  sessionApiKey = randomUUID();
  /** All that the server has printed. */
  output = '';

  #scratch = mkdtempSync(join(tmpdir(), 'agent-server-'));
  #python;
  /** @type {import('node:child_process').ChildProcess | undefined} */
  #process;

  /** Synchronous, so that it also works while this process exits. */
  #discard = () => {
    this.#process?.kill('SIGKILL');
    rmSync(this.#scratch, { recursive: true, force: true, maxRetries: 5 });
  };

  /**
   * @param {string} python
   * @param {number} port
   */
  constructor(python, port) {
    this.#python = python;
    this.port = port;
    this.host = `http://127.0.0.1:${port}`;
    process.once('exit', this.#discard);
  }

  /**
   * After `stop`, starts again with the same port, key and conversations.
   * @param {NodeJS.ProcessEnv} [overrides]
   */
  async start(overrides) {
    const { sessionApiKey } = this;
    const env = serverEnvironment({ python: this.#python, scratch: this.#scratch, sessionApiKey });
    // Without --host, a server that has a key listens on every interface.
    const args = ['-m', 'openhands.agent_server', '--host', '127.0.0.1', '--port', `${this.port}`];
    const child = spawn(this.#python, args, {
      cwd: this.#scratch,
      env: { ...env, ...overrides },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.#process = child;
    child.once('exit', () => (this.#process = undefined));
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => (this.output += text));
    }
    await once(child, 'spawn');

    const deadline = performance.now() + START_TIMEOUT_MS;
    while (!(await this.request('GET', '/ready').catch(() => false))) {
      if (!this.#process || performance.now() > deadline) {
        await this.stop('SIGKILL');
        throw new Error(`The Agent Server did not start:\n${this.output}`);
      }
      await sleep(100);
    }
  }

  /** @param {'SIGTERM' | 'SIGKILL'} signal */
  async stop(signal) {
    if (this.#process?.kill(signal)) await once(this.#process, 'exit');
  }

  /**
   * @param {'SIGTERM' | 'SIGKILL'} signal
   * @param {NodeJS.ProcessEnv} [overrides]
   */
  async restart(signal, overrides) {
    await this.stop(signal);
    await this.start(overrides);
  }

  /** Ends the server and deletes its conversations and workspaces. */
  async close() {
    await this.stop('SIGKILL');
    process.off('exit', this.#discard);
    await rm(this.#scratch, { recursive: true, force: true, maxRetries: 10 });
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {object} [body]
   * @returns {Promise<unknown>}
   */
  async request(method, path, body) {
    const response = await fetch(this.host + path, {
      method,
      // A kept-alive connection fails if the server closes it just as it is used again.
      headers: {
        connection: 'close',
        'content-type': 'application/json',
        'x-session-api-key': this.sessionApiKey,
      },
      body: body && JSON.stringify(body),
    });
    if (response.ok) return response.json();
    throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
  }

  /**
   * A conversation whose agent has a terminal, in a new and empty workspace.
   * @param {{ llm: object, approvals?: boolean, hooks?: object }} options
   */
  async createConversation({ llm, approvals = false, hooks }) {
    const workspace = mkdtempSync(join(this.#scratch, 'workspace-'));
    const created = await this.request('POST', '/api/conversations', {
      workspace: { working_dir: workspace },
      autotitle: false,
      hook_config: hooks,
      confirmation_policy: { kind: approvals ? 'AlwaysConfirm' : 'NeverConfirm' },
      agent: {
        kind: 'Agent',
        tools: [{ name: 'terminal', params: { terminal_type: 'subprocess' } }],
        llm: { usage_id: 'agent', stream: true, ...llm },
      },
    });
    return { id: /** @type {{ id: string }} */ (created).id, workspace };
  }
}
