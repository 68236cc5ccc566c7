import { Badge, type Tone } from '../Badge';
import { isRecord, readable } from '../text';
import { TerminalOutput } from './TerminalOutput';
import type { ItemOf } from './types';

export function ToolCard({ item }: { item: ItemOf<'tool'> }) {
  const [tone, state] = stateOf(item);
  const output = outputOf(item.result);
  return (
    <div className="card">
      <header>
        <strong>{item.toolName}</strong>
        <Badge tone={tone}>{state}</Badge>
      </header>
      <ToolArguments args={item.args} />
      {output && <TerminalOutput text={output} />}
    </div>
  );
}

/** Every argument that has a value, since an approval covers them all. */
export function ToolArguments({ args }: { args: unknown }) {
  if (!isRecord(args)) return <pre className="arguments">{readable(args)}</pre>;
  const { command, ...others } = args;
  const details = Object.entries(others).filter(([, value]) => value !== null);
  return (
    <pre className="arguments" tabIndex={0}>
      {command !== undefined && <span className="command">{readable(command)}</span>}
      {details.map(([name, value]) => (
        <span key={name} className="argument">
          <span className="muted">{name}</span> {readable(value)}
        </span>
      ))}
    </pre>
  );
}

function stateOf({ state, ok, result }: ItemOf<'tool'>): [Tone, string] {
  if (state === 'awaiting-approval') return ['warn', 'awaiting approval'];
  if (state !== 'done') return [state === 'rejected' ? 'bad' : 'warn', state];
  const exitCode = isRecord(result) ? result.exit_code : undefined;
  if (typeof exitCode === 'number' && exitCode !== 0) return ['bad', `exit code ${exitCode}`];
  return ok === false ? ['bad', 'failed'] : ['good', 'done'];
}

/** An Agent Server's observation holds its text in content blocks. */
function outputOf(result: unknown) {
  if (!isRecord(result) || !Array.isArray(result.content)) return readable(result);
  const textOf = (block: unknown) =>
    isRecord(block) ? readable(block.text ?? `(${readable(block.type)})`) : readable(block);
  return result.content.map(textOf).join('\n');
}
