/** Each holds the word that picks one of the built-in agent's scripts. */
const PROMPTS = [
  'Explain how resuming works',
  'Run the tests',
  'Delete the build folder',
  'Plan a release',
  'Load a long history',
];

export function Welcome({ builtIn }: { builtIn: boolean }) {
  if (!builtIn) return <p className="welcome muted">No messages yet.</p>;
  return (
    <div className="welcome">
      <h2>An agent chat that survives a bad network</h2>
      <ol>
        <li>
          Ask the agent to <strong>explain how resuming works</strong>.
        </li>
        <li>
          While it answers, <strong>break the link</strong> as often as you like.
        </li>
        <li>
          Compare the <strong>lost and doubled events</strong> with a plain socket’s.
        </li>
      </ol>
    </div>
  );
}

export function Suggestions({ onPick }: { onPick: (prompt: string) => void }) {
  return (
    <div className="suggestions" role="group" aria-label="Suggested prompts">
      {PROMPTS.map((prompt) => (
        <button key={prompt} onClick={() => onPick(prompt)}>
          {prompt}
        </button>
      ))}
    </div>
  );
}
