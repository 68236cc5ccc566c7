import type { ConversationEventStreamState } from 'conversation-event-stream';
import { useState } from 'react';
import { FaultPanel } from '../audit/FaultPanel';
import { Frames } from '../inspector/Frames';
import { Recorder } from '../inspector/recorder';
import { Timeline } from '../inspector/Timeline';
import { Segments } from '../Segments';
import type { Source } from '../source';
import { describeError } from '../text';
import { FrameComposer } from './FrameComposer';
import { useRawStream, type SocketKind } from './useRawStream';

const SOCKETS: SocketKind[] = ['events', 'session'];

export function StreamView({ source }: { source: Source }) {
  const [recorder] = useState(() => new Recorder(source.sessionApiKey));
  const [socket, setSocket] = useState<SocketKind>('events');
  const { stream, state } = useRawStream(source, socket, recorder);
  const builtIn = source.kind === 'built-in';

  return (
    <main>
      <section className="panel fill">
        <header>
          <h2>ConversationEventStream</h2>
          {!builtIn && (
            <Segments label="Socket" options={SOCKETS} value={socket} onChange={setSocket} />
          )}
        </header>
        <Frames recorder={recorder} />
        <FrameComposer builtIn={builtIn} send={(frame) => stream.current?.send(frame)} />
      </section>
      <aside>
        <section className="panel" aria-label="State">
          <header>
            <h2>State</h2>
            <div className="actions">
              {(['start', 'reconnect', 'stop'] as const).map((method) => (
                <button key={method} className="code" onClick={() => stream.current?.[method]()}>
                  {method}()
                </button>
              ))}
            </div>
          </header>
          {state && <StateList state={state} />}
        </section>
        {builtIn && (
          <FaultPanel sessionId={source.sessionId} recorder={recorder}>
            <p className="footnote">
              On this protocol the raw stream cannot notice a black hole: call reconnect(), or use
              the chat, which can.
            </p>
          </FaultPanel>
        )}
        <section className="panel fill">
          <header>
            <h2>Timeline</h2>
          </header>
          <Timeline recorder={recorder} />
        </section>
      </aside>
    </main>
  );
}

function StateList({ state }: { state: ConversationEventStreamState }) {
  const shown = { ...state, error: state.error && describeError(state.error) };
  return (
    <dl className="state">
      {Object.entries(shown).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt> <dd>{String(value)}</dd>
        </div>
      ))}
    </dl>
  );
}
