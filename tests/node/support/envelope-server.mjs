import { FakeServer } from './fake-server.mjs';

export const ENVELOPE_URL = 'wss://editor.test/api/sessions/s1/socket';
export const ALL_FEATURES = ['resume', 'ack', 'ping'];

/** The envelope protocol with a chosen set of extensions. The test plays the agent by `emit`. */
export class EnvelopeServer extends FakeServer {
  url = ENVELOPE_URL;
  tools = [{ name: 'edit' }];
  log = [];
  /** The commands that the server acted on. */
  commands = [];
  pings = 0;
  /** While false, commands are acted on but their receipts are lost. */
  acknowledging = true;

  constructor(world, features = ALL_FEATURES) {
    super(world);
    this.features = features;
  }

  get messages() {
    const messages = this.commands.filter(({ type }) => type === 'user-message');
    return messages.map(({ content }) => content[0].text);
  }

  emit(...events) {
    for (const event of events) {
      const frame = { type: 'event', seq: this.log.length + 1, event };
      this.log.push(frame);
      for (const link of this.subscribers) link.write(frame);
    }
  }

  heard(link, data) {
    const frame = JSON.parse(data);
    if (frame.type === 'open') return this.#greet(link, frame);
    if (frame.type !== 'ping') return this.#obey(link, frame);
    this.pings += 1;
    if (this.features.includes('ping')) link.write({ type: 'pong' });
  }

  #greet(link, { afterSeq = 0 }) {
    const resumes = this.features.includes('resume');
    link.subscribed = true;
    link.write({
      type: 'ready',
      protocolVersion: 1,
      sessionId: 's1',
      tools: this.tools,
      ...(this.features.length > 0 && { features: this.features }),
      ...(resumes && { throughSeq: this.log.length }),
    });
    if (resumes) for (const frame of this.log.slice(afterSeq)) link.write(frame);
  }

  #obey(link, command) {
    const acks = this.features.includes('ack');
    const repeated = acks && this.commands.some(({ id }) => id === command.id);
    if (!repeated) this.commands.push(command);
    if (acks && this.acknowledging) link.write({ type: 'ack', id: command.id });
    if (repeated || !this.acknowledging || !this.features.includes('resume')) return;
    const { type, id, content, toolCallId, elicitationId } = command;
    if (type === 'user-message') this.emit({ type, id, content });
    if (elicitationId) this.emit({ type: 'input-resolved', elicitationId });
    if (toolCallId)
      this.emit({ type: 'input-resolved', toolCallId, approved: type === 'approve-tool' });
  }
}

export const runStarted = { type: 'run-started' };
export const runFinished = (status = 'completed') => ({ type: 'run-finished', status });
export const delta = (text, messageId) => ({ type: 'assistant-delta', text, messageId });
export const message = (text, messageId) => ({ type: 'assistant-message', text, messageId });
export const note = (text) => ({ type: 'status', message: text });

const call = (toolCallId) => ({ toolCallId, toolName: 'edit', args: { file: toolCallId } });
export const toolCall = (id) => ({ type: 'tool-call', ...call(id) });
export const approval = (id) => ({ type: 'approval-required', ...call(id) });
export const toolResult = (toolCallId, ok = true) => ({
  type: 'tool-result',
  toolCallId,
  ok,
  result: { changed: 1 },
});
export const elicitation = (elicitationId) => ({
  type: 'elicitation-required',
  elicitationId,
  message: 'Which colour?',
  schema: { type: 'object', properties: { colour: { type: 'string' } } },
});
