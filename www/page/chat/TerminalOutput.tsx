import Anser from 'anser';
import { formatCount } from '../text';

const MAX_CHARS = 100_000;
/* eslint-disable no-control-regex -- control characters are what these remove */
/** Window titles, hyperlinks and character sets: escapes other than the `ESC [` that Anser reads. */
const OTHER_ESCAPES = /\x1b(?:\][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-Z\\^-~])/g;
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f]/g;
/* eslint-enable no-control-regex */

/** A command's output in its colours, with no escape code left to see. */
export function TerminalOutput({ text }: { text: string }) {
  const lines = text.slice(-MAX_CHARS).replace(OTHER_ESCAPES, '').split('\n').map(lastOverwrite);
  const spans = Anser.ansiToJson(lines.join('\n'), { use_classes: true, remove_empty: true });
  return (
    <pre className="output" tabIndex={0}>
      {text.length > MAX_CHARS && `(${formatCount(text.length - MAX_CHARS)} earlier characters)\n`}
      {spans.map(({ content, fg, decorations }, index) => (
        <span key={index} className={[fg, ...decorations.map((name) => `ansi-${name}`)].join(' ')}>
          {content.replace(CONTROLS, '')}
        </span>
      ))}
    </pre>
  );
}

/** A progress bar redraws its line after each carriage return. Only the last state is of use. */
function lastOverwrite(line: string) {
  const states = line.split('\r');
  return states.filter((state) => Anser.ansiToText(state) !== '').at(-1) ?? line;
}
