import { useState } from 'react';
import { Segments } from '../Segments';
import { Frames } from './Frames';
import type { Recorder } from './recorder';
import { Timeline } from './Timeline';

const PANES = ['Timeline', 'Frames'] as const;

export function Inspector({ recorder }: { recorder: Recorder }) {
  const [pane, setPane] = useState<(typeof PANES)[number]>('Timeline');
  return (
    <section className="panel fill">
      <header>
        <h2>Connection</h2>
        <Segments label="Inspect" options={PANES} value={pane} onChange={setPane} />
      </header>
      {pane === 'Timeline' ? <Timeline recorder={recorder} /> : <Frames recorder={recorder} />}
    </section>
  );
}
