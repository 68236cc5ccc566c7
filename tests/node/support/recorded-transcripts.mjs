const user = (text) => `user[delivered] ${text}`;
const HELLO = 'assistant Hello! This is a streamed reply, with café and 🙂 in it.';
const CHECK = 'assistant Let me check that.';
const OVER = 'assistant The tool step is over.';
const NO_IMAGES = /^assistant I received your image, but/;
const OK = 'tool[done,ok] terminal';
const FAILED = 'tool[done,failed] terminal';
const REJECTED = 'tool[rejected] terminal';
const words = (count) => `assistant ${Array.from({ length: count }, (_, n) => `w${n}`).join(' ')}`;

/**
 * For each recording: the `run-started` (as `>`) and `run-finished` events that it stands for,
 * and then its transcript.
 */
export const RECORDED = {
  'approval-accepted': [
    '> awaiting-input completed',
    user('Run both #parallel'),
    CHECK,
    OK,
    OK,
    OVER,
  ],
  'approval-double-accept': [
    '> awaiting-input awaiting-input awaiting-input',
    user('Again #loop'),
    OK,
    OK,
    'tool[awaiting-approval] terminal',
  ],
  'approval-interrupt-while-pending': [
    '> awaiting-input completed',
    user('Run it #tool'),
    CHECK,
    OK,
    OVER,
  ],
  'approval-message-while-pending': [
    '> awaiting-input completed',
    user('Run it #tool'),
    CHECK,
    OK,
    user('No, do not run that'),
    OVER,
  ],
  'approval-rejected': [
    '> awaiting-input completed',
    user('Run both #parallel'),
    CHECK,
    REJECTED,
    REJECTED,
    OVER,
  ],
  'client-tool': ['> completed', /^user.* Ask me/, CHECK, 'tool[done,ok] ask_user', OVER],
  'connect-mid-tool': ['> completed', user('Wait #sleep=6'), CHECK, OK, user('Meanwhile'), HELLO],
  'deleted-while-open': ['> aborted > completed', /^user.* x #call/, CHECK, FAILED, OVER],
  'extra-fields': [
    '> completed > completed > completed',
    user('quiet #pace=0'),
    HELLO,
    user('plain string #pace=0'),
    HELLO,
    user('rest'),
    user('dup #pace=0'),
    user('dup #pace=0'),
    HELLO,
  ],
  'finish-tool': [
    '> completed',
    user('Wrap up #finish'),
    CHECK,
    'assistant All done, via the finish tool.',
  ],
  'full-replay': [
    '> awaiting-input completed',
    user('Run both #parallel'),
    CHECK,
    REJECTED,
    REJECTED,
    OVER,
  ],
  image: ['> completed', user('What is this?'), NO_IMAGES],
  'interrupt-mid-stream': [
    '> aborted > completed',
    user('Count #words=40 #pace=80'),
    user('Say hello'),
    HELLO,
  ],
  'llm-401': ['> error', user('Hi #http401'), /^error .*API key appears to be invalid/],
  'llm-500': [
    '> error > completed',
    user('Hi #http500'),
    /^error .*InternalServerError/,
    user('Say hello'),
    HELLO,
  ],
  'llm-cut-retried': ['> completed', /^user.* Hi #cut/, HELLO],
  'message-mid-stream': [
    '> completed > completed',
    user('Count #words=30 #pace=80'),
    user('Also say hello'),
    words(30),
    HELLO,
  ],
  'oversize-event': ['> completed', user('big'), NO_IMAGES],
  'parallel-tools': ['> completed', user('Run both #parallel'), CHECK, OK, OK, OVER],
  'pause-mid-tool': [/^> (aborted > )?completed$/, user('Wait #sleep=3'), CHECK, OK, OVER],
  plain: ['> completed', user('Say hello'), HELLO],
  reasoning: ['> completed', user('Say hello #reason'), HELLO],
  'reconnect-mid-stream': ['> completed', user('Count #words=40 #pace=80'), words(40)],
  'send-then-drop': [
    '> completed > completed',
    user('Wait #sleep=3'),
    CHECK,
    OK,
    user('queued 1'),
    user('queued 2'),
    HELLO,
    HELLO,
  ],
  'sigkill-mid-tool': ['> error', user('Wait #sleep=5'), CHECK, FAILED, /^error /],
  'sigterm-mid-stream': ['> aborted', user('Count #words=100 #pace=100')],
  stuck: ['> error', user('Again #loop #pace=0'), OK, OK, OK, OK, /^error .*(stuck|repeat)/i],
  tool: ['> completed', user('Run it #tool'), CHECK, OK, OVER],
  'tool-error-exit-code': ['> completed', user('List it #fail'), CHECK, FAILED, OVER],
  'tool-error-unknown-tool': [
    '> completed',
    user('Try it #badtool'),
    CHECK,
    'tool[done,failed] no_such_tool',
    OVER,
  ],
};
