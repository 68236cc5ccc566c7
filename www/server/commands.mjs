/**
 * @typedef {{ type: string, text?: unknown }} ContentBlock
 * @typedef {{ id: string } & (
 *   | { type: 'user-message', content: ContentBlock[] }
 *   | { type: 'approve-tool', toolCallId: string }
 *   | { type: 'reject-tool', toolCallId: string, reason?: string }
 *   | { type: 'submit-elicitation', elicitationId: string, value: unknown }
 *   | { type: 'abort' }
 * )} Command
 * @typedef {Record<string, unknown>} Frame
 */

// Parts of a command are echoed in events, and JSON.stringify overflows the stack on deep values.
const MAX_DEPTH = 64;

/** @type {Map<unknown, (frame: Frame) => boolean>} */
const SHAPES = new Map([
  ['user-message', ({ content }) => Array.isArray(content) && content.every(isContentBlock)],
  ['approve-tool', ({ toolCallId }) => typeof toolCallId === 'string'],
  [
    'reject-tool',
    ({ toolCallId, reason }) =>
      typeof toolCallId === 'string' && typeof (reason ?? '') === 'string',
  ],
  ['submit-elicitation', ({ elicitationId }) => typeof elicitationId === 'string'],
  ['abort', (/** @type {Frame} */ _frame) => true],
]);

/**
 * @param {string} text
 * @returns {Frame | undefined} The JSON object in `text`, if it holds one.
 */
export function parseFrame(text) {
  try {
    const value = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/**
 * @param {Frame} frame
 * @returns {frame is Command}
 */
export function isCommand(frame) {
  const hasShape = SHAPES.get(frame.type);
  return typeof frame.id === 'string' && !!hasShape?.(frame) && isShallow(frame, MAX_DEPTH);
}

/**
 * @param {unknown} value
 * @returns {value is Frame}
 */
function isObject(value) {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** @param {unknown} block */
function isContentBlock(block) {
  return isObject(block) && typeof block.type === 'string';
}

/**
 * @param {unknown} value
 * @param {number} depth
 * @returns {boolean}
 */
function isShallow(value, depth) {
  if (typeof value !== 'object' || value === null) return true;
  return depth > 0 && Object.values(value).every((inner) => isShallow(inner, depth - 1));
}
