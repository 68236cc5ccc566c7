// Single JavaScript expressions that js-sys has no cheap or safe binding for.

export function field(value, key) {
  try {
    return value?.[key];
  } catch {
    return undefined;
  }
}

export function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const length = (value) =>
  typeof value === 'string' || Array.isArray(value) ? value.length : 0;

export const contains = (text, part) => typeof text === 'string' && text.includes(part);

export const splice = (list, index, count) => void list.splice(index, count);

// The Agent Server's timestamps have no zone. Reading them as UTC keeps them free of this one's.
export const toTime = (text) =>
  typeof text === 'string' ? Date.parse(`${text}Z`) || Date.parse(text) : NaN;

export const fromTime = (time) => new Date(time).toJSON()?.slice(0, -1);

export const mask = (text, secret) =>
  (typeof secret === 'string' ? text.replaceAll(secret, '***') : text).slice(0, 500);

export const bind = (target, first, second) => target.bind(undefined, first, second);

export const throwLater = (error) =>
  queueMicrotask(() => {
    throw error;
  });

export const global = () => globalThis;

export const untilAborted = (promise, signal) =>
  Promise.race([
    promise,
    new Promise((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason))),
  ]);
