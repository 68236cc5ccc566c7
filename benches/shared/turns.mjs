// The content of generated conversations, apart from any protocol.

/**
 * @typedef {object} Turn A request, one tool call and a reply. Each text is unique.
 * @property {string} prompt
 * @property {string} thought
 * @property {string} callId
 * @property {string} command
 * @property {string} output
 * @property {string} reply
 */

export const WORDS = {
  ascii: ['The ', 'build ', 'fails ', 'when ', 'a ', 'cached ', 'file ', 'is ', 'stale.\n'],
  nonAscii: ['缓存', '文件', '过期时', 'сборка ', 'падает ', 'größer ', '🙂', 'ملف ', '。\n'],
};

/**
 * About `bytes` of UTF-8 text.
 * @param {number} bytes
 */
export function prose(bytes, words = WORDS.ascii) {
  const sentence = words.join('');
  return sentence.repeat(Math.round(bytes / new TextEncoder().encode(sentence).length));
}

/**
 * @param {number} number
 * @param {string} [padding] Added to the prompt, the output and the reply.
 * @returns {Turn}
 */
export function makeTurn(number, padding = '') {
  return {
    prompt: `Why does test ${number} fail on the main branch?${padding}`,
    thought: `I will run test ${number} by itself.`,
    callId: `call_${String(number).padStart(12, '0')}`,
    command: `npm test -- ${number}`,
    output: `\u001b[31mtest ${number} failed\u001b[0m\n${padding}`,
    reply: `Test ${number} reads a cached file that is stale.${padding}`,
  };
}

/**
 * A turn as events of the envelope protocol.
 * @param {Turn} turn
 */
export function envelopeEvents({ prompt, thought, callId, command, output, reply }) {
  return [
    { type: 'user-message', id: crypto.randomUUID(), content: [{ type: 'text', text: prompt }] },
    { type: 'run-started' },
    { type: 'assistant-message', messageId: crypto.randomUUID(), text: thought },
    { type: 'tool-call', toolCallId: callId, toolName: 'terminal', args: { command } },
    { type: 'tool-result', toolCallId: callId, ok: true, result: output },
    { type: 'assistant-message', messageId: crypto.randomUUID(), text: reply },
    { type: 'run-finished', status: 'completed' },
  ];
}
