import { useRef, useState, type SyntheticEvent } from 'react';
import { Problem } from './Problem';
import { agentServerSource, builtInSource, type Source } from './source';
import { describeError, fieldText } from './text';

type Props = { source: Source; onChoose: (source: Source) => void };

export function SourceDialog({ source, onChoose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [problem, setProblem] = useState('');
  const current = source.kind === 'agent-server' ? source : undefined;

  function choose(chosen: Source) {
    setProblem('');
    onChoose(chosen);
    dialog.current?.close();
  }

  function submit(event: SyntheticEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const host = fieldText(form, 'host');
    // A key is for one server: it is kept for another conversation there, and sent nowhere else.
    const keptKey = host === current?.host ? current.sessionApiKey : undefined;
    const sessionApiKey = fieldText(form, 'key').trim() || keptKey;
    try {
      choose(agentServerSource({ host, conversationId: fieldText(form, 'id'), sessionApiKey }));
      event.currentTarget.reset();
    } catch (error) {
      setProblem(describeError(error));
    }
  }

  return (
    <>
      <button className="source" onClick={() => dialog.current?.showModal()}>
        <span className="muted">Server</span>{' '}
        <span className="clip">{current ? new URL(current.url).host : 'Built-in, scripted'}</span>
      </button>
      <dialog ref={dialog} aria-labelledby="source-title">
        <form method="dialog" autoComplete="off" onSubmit={submit}>
          <h2 id="source-title">Connect to an OpenHands Agent Server</h2>
          <label>
            Address
            <input name="host" required placeholder="localhost:8000" defaultValue={current?.host} />
          </label>
          <label>
            Conversation id
            <input name="id" required spellCheck={false} defaultValue={current?.conversationId} />
          </label>
          <label>
            Session API key
            <input
              name="key"
              type="password"
              autoComplete="off"
              placeholder={current?.sessionApiKey ? 'Unchanged for this address' : ''}
            />
          </label>
          <p className="muted">
            The key stays in this tab’s memory. It is never stored or put in a URL, and is masked in
            the frames.
          </p>
          <Problem text={problem} />
          <div className="actions">
            <button className="primary">Connect</button>
            <button type="button" onClick={() => dialog.current?.close()}>
              Cancel
            </button>
            <button type="button" className="quiet end" onClick={() => choose(builtInSource())}>
              New built-in session
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}
