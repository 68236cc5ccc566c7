import { useState, type SyntheticEvent } from 'react';
import { Problem } from '../Problem';
import { describeError, SCRIPTED_NOTE } from '../text';

type Props = { builtIn: boolean; send: (frame: string) => void };

export function FrameComposer({ builtIn, send }: Props) {
  const [frame, setFrame] = useState(() => exampleFrame(builtIn));
  const [problem, setProblem] = useState('');

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    try {
      send(frame);
      setProblem('');
      // The built-in server acts on an id once, so the next frame needs a new one.
      setFrame(frame.replace(/"id":"[^"]*"/, `"id":"${newId()}"`));
    } catch (error) {
      setProblem(describeError(error));
    }
  }

  return (
    <div className="dock">
      <Problem text={problem} />
      <form className="composer" onSubmit={submit}>
        <textarea
          className="code"
          aria-label="Frame"
          spellCheck={false}
          value={frame}
          onChange={(event) => setFrame(event.target.value)}
        />
        <button className="primary">Send</button>
      </form>
      <p className="footnote">
        {builtIn
          ? SCRIPTED_NOTE
          : 'Careful: a raw message that meets a pending approval runs that tool.'}
      </p>
    </div>
  );
}

function exampleFrame(builtIn: boolean) {
  const content = [{ type: 'text', text: builtIn ? 'Run the tests' : 'Hello' }];
  const frame = builtIn ? { type: 'user-message', id: newId() } : { role: 'user' };
  return JSON.stringify({ ...frame, content });
}

function newId() {
  return crypto.randomUUID().slice(0, 8);
}
