import type { ReactNode } from 'react';
import { causeFault, type Fault } from '../demo-api';
import type { Recorder } from '../inspector/recorder';
import { describeError } from '../text';

type Props = { sessionId: string; recorder: Recorder; children: ReactNode };

const FAULTS: { fault: Fault; name: string; effect: string }[] = [
  { fault: 'cut', name: 'Cut', effect: 'socket drops' },
  { fault: 'black-hole', name: 'Black hole', effect: 'open, but silent' },
  { fault: 'restart', name: 'Restart', effect: 'server down' },
];

export function FaultPanel({ sessionId, recorder, children }: Props) {
  return (
    <section className="panel">
      <header>
        <h2>Break the link</h2>
        <span className="muted">best in mid-reply</span>
      </header>
      <div className="faults">
        {FAULTS.map(({ fault, name, effect }) => (
          <button
            key={fault}
            onClick={() => {
              recorder.note('bad', name, effect);
              causeFault(fault, sessionId).catch((error: unknown) => {
                recorder.note('bad', `${name} failed`, describeError(error));
              });
            }}
          >
            <strong>{name}</strong> <span className="muted">{effect}</span>
          </button>
        ))}
      </div>
      {children}
    </section>
  );
}
