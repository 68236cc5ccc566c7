import { AgentClient } from 'conversation-event-stream';
import { watch } from './errors.mjs';

/** A transcript item as one line, with the state that matters for its kind in brackets. */
export function describeItem(item) {
  switch (item.kind) {
    case 'user':
      return `user[${item.delivery}] ${item.text}`;
    case 'assistant': {
      const marks = ['streaming', 'incomplete'].filter((mark) => item[mark]);
      return `assistant${marks.length > 0 ? `[${marks}]` : ''} ${item.text}`;
    }
    case 'tool': {
      const outcome = item.state === 'done' ? (item.ok ? ',ok' : ',failed') : '';
      return `tool[${item.state}${outcome}] ${item.toolName}`;
    }
    default:
      return `${item.kind} ${item.text}`;
  }
}

/** An AgentClient, with a loop that collects its events unless `iterate` is false. */
export class Chat {
  events = [];

  constructor(world, { iterate = true, ...options } = {}) {
    this.client = new AgentClient({ url: world.server?.url, ...options });
    world.atEnd(() => this.client.disconnect());
    this.connected = watch(this.client.connect());
    if (iterate) this.loop = collect(this.client, this.events);
  }

  static async ready(world, options) {
    const chat = new Chat(world, options);
    await world.until(() => chat.connected.state === 'resolved');
    return chat;
  }

  get snapshot() {
    return this.client.getSnapshot();
  }

  get rows() {
    return this.snapshot.transcript.map(describeItem);
  }

  get types() {
    return this.events.map((event) => event.type);
  }

  ofType(type) {
    return this.events.filter((event) => event.type === type);
  }

  get errorCodes() {
    return this.ofType('error').map((event) => event.error.code);
  }
}

/** Runs an `events()` loop in the background, and follows how it ends. */
export function collect(client, events) {
  const loop = async () => {
    for await (const event of client.events()) events.push(event);
  };
  return watch(loop());
}

/** What two clients of one conversation must agree on. Item ids are each client's own. */
export function comparable({ transcript, runStatus, pendingApproval, pendingElicitation }) {
  const items = transcript.map((item) => ({ ...item, id: undefined }));
  return { items, runStatus, pendingApproval, pendingElicitation };
}
