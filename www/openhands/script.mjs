// The language in which a user's message tells the scripted model what to do.

/** @typedef {{ name: string, argument: string }} Directive */

const DIRECTIVES = {
  say: 'TEXT: stream a reply',
  think: 'TEXT: stream reasoning',
  run: 'COMMAND: call the terminal; several in one step are parallel calls',
  call: 'TOOL ARGUMENTS: call any tool with any text as its arguments, valid or not',
  finish: 'TEXT: end the run with the finish tool',
  then: 'start the next step, which follows the results of the calls so far',
  sleep: 'MILLISECONDS: pause the stream',
  wait: 'NAME: pause the stream until the program that started the model releases NAME',
  fail: 'STATUS: answer with this HTTP error',
  cut: 'drop the stream here, on the first try only',
};
const directiveStart = new RegExp(`(?:^|\\s)#(${Object.keys(DIRECTIVES).join('|')})(?=\\s|$)`);

const HELP = [
  'The server is real, but I am a scripted model. Directives in your message choose my answer:',
  '',
  ...Object.entries(DIRECTIVES).map(([name, meaning]) => `- \`#${name}\` ${meaning}`),
  '',
  'Try `#think Where am I? #say Let me look. #run ls -la #then #say That is the workspace.`',
].join('\n');

/**
 * What the model does in one step of its answer to a message.
 * @param {string} message
 * @param {number} step From 0.
 * @returns {Directive[]}
 */
export function directivesFor(message, step) {
  const [, ...parts] = message.split(directiveStart);
  if (parts.length === 0) return [{ name: 'say', argument: HELP }];

  const directives = [];
  let current = 0;
  for (let i = 0; i < parts.length; i += 2) {
    const [name = '', argument = ''] = parts.slice(i, i + 2);
    if (name === 'then') current += 1;
    else if (current === step) directives.push({ name, argument: argument.trim() });
  }
  return directives.length > 0 ? directives : [{ name: 'say', argument: 'Done.' }];
}
