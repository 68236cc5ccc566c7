import { useEffect, useState } from 'react';
import { fetchLogLength } from '../demo-api';
import { formatCount } from '../text';
import { listenPlainly } from './plain-socket';
import { Tally, type Counts } from './tally';

type Props = { url: string; sessionId: string; tally: Tally };

const POLL_MS = 300;
const COLUMNS = ['received', 'behind', 'lost', 'doubled'] as const;
const NOTHING: Counts = { received: 0, behind: 0, lost: 0, doubled: 0 };

/** Checks what `events()` gave the chat, and what a plain socket got, against the server's log. */
export function Scoreboard({ url, sessionId, tally }: Props) {
  const [score, setScore] = useState({ logged: 0, ours: NOTHING, plain: NOTHING });
  const [unreachable, setUnreachable] = useState(false);

  useEffect(() => {
    const plain = new Tally();
    const stopListening = listenPlainly(url, plain);
    let active = true;

    async function poll() {
      const logged = await fetchLogLength(sessionId).catch(() => undefined);
      if (!active) return;
      setUnreachable(logged === undefined);
      if (logged !== undefined)
        setScore({ logged, ours: tally.compare(logged), plain: plain.compare(logged) });
      setTimeout(poll, POLL_MS);
    }

    void poll();
    return () => {
      active = false;
      stopListening();
    };
  }, [url, sessionId, tally]);

  return (
    <table className="scoreboard">
      <caption>
        {unreachable
          ? 'The server’s log cannot be read, so these counts are old.'
          : `Checked against the ${formatCount(score.logged)} events in the server’s log.`}{' '}
        The plain socket meets the same faults, and retries after 1 s with no cursor.
      </caption>
      <thead>
        <tr>
          <td />
          {COLUMNS.map((column) => (
            <th key={column} scope="col">
              {column}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        <ScoreRow name="This library" counts={score.ours} />
        <ScoreRow name="Plain socket" counts={score.plain} />
      </tbody>
    </table>
  );
}

function ScoreRow({ name, counts }: { name: string; counts: Counts }) {
  return (
    <tr>
      <th scope="row">{name}</th>
      {COLUMNS.map((column) => (
        <td key={column} className={counts[column] > 0 ? column : 'none'}>
          {formatCount(counts[column])}
        </td>
      ))}
    </tr>
  );
}
