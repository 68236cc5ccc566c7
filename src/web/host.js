// Access to JavaScript values that js-sys offers only in several steps, or with a way to throw.

export function field(value, key) {
  try {
    return value?.[key];
  } catch {
    return undefined;
  }
}

export const fieldIs = (value, key, word) => field(value, key) === word;

export function textField(value, key) {
  const text = field(value, key);
  return typeof text === 'string' ? text : undefined;
}

export const toNumber = (value) => (typeof value === 'number' ? value : NaN);

export const numberField = (value, key) => toNumber(field(value, key));

export function parse(text, limit) {
  try {
    return text.length <= limit ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

export const length = (value) =>
  typeof value === 'string' || Array.isArray(value) ? value.length : 0;

export const byteSize = (text) => new TextEncoder().encode(text).length;

export const contains = (text, part) => typeof text === 'string' && text.includes(part);

export const splice = (list, index, count) => void list.splice(index, count);

// The Agent Server's timestamps have no zone. Reading them as UTC keeps them free of this one's.
export const toTime = (text) =>
  typeof text === 'string' ? Date.parse(`${text}Z`) || Date.parse(text) : NaN;

export const fromTime = (time) => new Date(time).toJSON()?.slice(0, -1);

export const mask = (text, secret) =>
  (typeof secret === 'string' ? text.replaceAll(secret, '***') : text).slice(0, 500);

export const bind = (target, first, second) => target.bind(undefined, first, second);

export function reportUncaught(error) {
  const report =
    globalThis.reportError ??
    ((thrown) =>
      queueMicrotask(() => {
        throw thrown;
      }));
  report(error);
}

export const hasOption = (slot, name) => field(slot.options, name) != null;

export function callOption(slot, name, value) {
  try {
    slot.options[name]?.(value);
  } catch (error) {
    reportUncaught(error);
  }
}

export const global = () => globalThis;

export const untilAborted = (promise, signal) =>
  Promise.race([
    promise,
    new Promise((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason))),
  ]);

// An engine compares and looks up a property name by its address, and other strings by their text.
export const intern = (word) => Object.keys({ [word]: 0 })[0];
