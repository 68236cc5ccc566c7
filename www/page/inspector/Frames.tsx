import { useMemo, useState } from 'react';
import { FollowingList } from '../FollowingList';
import { Segments } from '../Segments';
import { formatCount, isRecord, readable } from '../text';
import { Clock } from './Clock';
import { useFeed, type Stamped } from './feed';
import { FRAMES_KEPT, type Frame, type Recorder } from './recorder';

const DIRECTIONS = ['all', 'in', 'out'] as const;
const PREVIEW_CHARS = 240;

export function Frames({ recorder }: { recorder: Recorder }) {
  const frames = useFeed(recorder.frames);
  const [filter, setFilter] = useState('');
  const [direction, setDirection] = useState<(typeof DIRECTIONS)[number]>('all');
  const [opened, setOpened] = useState<Stamped<Frame>>();

  const shown = useMemo(() => {
    const wanted = filter.toLowerCase();
    return frames.filter(
      (frame) =>
        (direction === 'all' || frame.direction === direction) &&
        (!wanted || frame.text.toLowerCase().includes(wanted)),
    );
  }, [frames, filter, direction]);

  const renderFrame = (frame: Stamped<Frame>) => (
    <button
      className={`frame ${frame.direction}`}
      aria-pressed={frame === opened}
      onClick={() => setOpened(frame === opened ? undefined : frame)}
    >
      <Clock time={frame.time} />
      <span className="direction">{frame.direction}</span>
      <span className="clip">
        {kindOf(parsed(frame.text))}{' '}
        <span className="muted">{frame.text.slice(0, PREVIEW_CHARS)}</span>
      </span>
    </button>
  );

  return (
    <>
      <div className="toolbar">
        <input
          type="search"
          aria-label="Filter frames"
          placeholder="Filter frames"
          onChange={(event) => setFilter(event.target.value)}
        />
        <Segments
          label="Direction"
          options={DIRECTIONS}
          value={direction}
          onChange={setDirection}
        />
      </div>
      <FollowingList key={filter + direction} label="Frames" items={shown} render={renderFrame} />
      {opened && (
        <section className="opened-frame" aria-label="Opened frame">
          <div className="actions">
            <span className="muted">
              {opened.direction === 'in' ? 'Received' : 'Sent'} on socket {opened.socket}
            </span>
            <button className="quiet end" onClick={() => setOpened(undefined)}>
              Close
            </button>
          </div>
          <pre tabIndex={0}>{readable(parsed(opened.text))}</pre>
        </section>
      )}
      <p className="footnote">
        {formatCount(shown.length)} of {frames.length === FRAMES_KEPT && 'the last '}
        {formatCount(frames.length)} frames
      </p>
    </>
  );
}

/** Frames all begin alike, so a row leads with the name of the event inside. */
function kindOf(frame: unknown) {
  const inner = isRecord(frame) && isRecord(frame.event) ? frame.event : frame;
  return isRecord(inner) ? readable(inner.type ?? inner.kind) : '';
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
