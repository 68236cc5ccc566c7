import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../../support/until.mjs';

/** A command that runs until the test calls `endTool()`. It marks its start and end with files. */
export const LONG_TOOL = 'touch .busy started; while [ -e .busy ]; do sleep 0.1; done; touch ended';

export const userMessage = (text) => ({ role: 'user', content: [{ type: 'text', text }] });

/** The server's side of a conversation, reached without the package: the truth to check against. */
export class Conversation {
  constructor(server, { id, workspace }) {
    this.server = server;
    this.id = id;
    this.workspace = workspace;
  }

  request(method, path, body) {
    return this.server.request(method, `/api/conversations/${this.id}${path}`, body);
  }

  /** Stores a message, as another user would. */
  post(text, { run = true } = {}) {
    return this.request('POST', '/events', { ...userMessage(text), run });
  }

  /** Posts a message and waits for the end of its run. */
  async turn(text) {
    const before = await this.#lastStatusEvent();
    await this.post(text);
    await until(async () => {
      const event = await this.#lastStatusEvent();
      return event?.value === 'finished' && event.id !== before?.id;
    });
  }

  async log() {
    const events = [];
    let page = { next_page_id: '' };
    do {
      page = await this.request('GET', `/events/search?page_id=${page.next_page_id}`);
      events.push(...page.items);
    } while (page.next_page_id);
    return events;
  }

  /** The texts of the stored user messages. */
  async userTexts() {
    return (await this.log()).filter(({ source }) => source === 'user').flatMap(textsOf);
  }

  async #lastStatusEvent() {
    const { items } = await this.request(
      'GET',
      '/events/search?sort_order=TIMESTAMP_DESC&limit=20',
    );
    return items.find(({ key }) => key === 'execution_status');
  }

  async status() {
    return (await this.#lastStatusEvent())?.value;
  }

  untilStatus(status) {
    return until(async () => (await this.status()) === status, {
      intervalMs: 50,
      what: `the status ${status}`,
    });
  }

  /** What the agent's commands have left in the workspace. */
  files() {
    return readdirSync(this.workspace)
      .filter((name) => !name.startsWith('.'))
      .sort();
  }

  untilToolStarts() {
    return until(() => this.files().includes('started'));
  }

  endTool() {
    rmSync(join(this.workspace, '.busy'));
  }
}

/** The texts of a message event; none for other events. */
export function textsOf(event) {
  return event.llm_message?.content.flatMap(({ text }) => text ?? []) ?? [];
}
