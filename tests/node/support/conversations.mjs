import {
  approval,
  delta,
  elicitation,
  message,
  note,
  runFinished,
  runStarted,
  toolCall,
  toolResult,
} from './envelope-server.mjs';
import { range, seeded } from './random.mjs';

/**
 * A random conversation on the envelope protocol. A step is an event for the server to emit, or
 * `[method, ...arguments]` for the user to call.
 */
export function generateConversation(seed) {
  const random = seeded(seed);
  const waiting = runFinished('awaiting-input');
  const parts = [
    (id) => {
      const words = range(1 + random.below(3)).map((n) => `${id}.${n} `);
      const messageId = random.pick([id, undefined]);
      return [...words.map((word) => delta(word, messageId)), message(words.join(''), messageId)];
    },
    (id) => [toolCall(id), toolResult(id, random.chance(0.5))],
    (id) => [toolCall(id), approval(id), waiting, ['approveTool', id], toolResult(id)],
    (id) => [approval(id), ['rejectTool', id, 'no']],
    (id) => [elicitation(id), waiting, ['submitElicitation', id, { colour: 'red' }]],
    (id) => [delta(id), ['sendUserMessage', 'meanwhile'], delta('!'), message(`${id}!`)],
    (id) => [note(id), { type: 'unknown', id }],
  ];
  const endings = [[runFinished()], [delta('cut sh'), ['abort'], runFinished('aborted')]];
  return range(2).flatMap((run) => [
    ['sendUserMessage', `question ${run}`],
    runStarted,
    ...range(1 + random.below(3)).flatMap((part) => random.pick(parts)(`r${run}p${part}`)),
    ...random.pick(endings),
  ]);
}

/** Plays the steps. The user acts on what is on screen, and the agent waits for the user. */
export async function playConversation(world, chat, steps) {
  const { server } = world;
  for (const step of steps) {
    if (!Array.isArray(step)) {
      server.emit(step);
      await world.pass();
      continue;
    }
    const [method, ...args] = step;
    const { length } = server.commands;
    await world.until(() => hasCaughtUp(chat, server));
    chat.client[method](...args);
    await world.until(() => server.commands.length > length);
  }
  await world.until(() => hasCaughtUp(chat, server));
  await world.pass(3000);
}

const LINK_EVENTS = ['ready', 'error', 'reconnecting'];

export const serverEvents = (chat) => chat.events.filter(({ type }) => !LINK_EVENTS.includes(type));

const hasCaughtUp = (chat, server) => serverEvents(chat).length >= server.log.length;
