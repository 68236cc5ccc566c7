import { FollowingList } from '../FollowingList';
import { Clock } from './Clock';
import { useFeed, type Stamped } from './feed';
import type { Moment, Recorder } from './recorder';

export function Timeline({ recorder }: { recorder: Recorder }) {
  return (
    <FollowingList label="Timeline" items={useFeed(recorder.timeline)} render={renderMoment} />
  );
}

function renderMoment({ time, tone, title, detail }: Stamped<Moment>) {
  return (
    <div className={`moment ${tone}`}>
      <Clock time={time} />
      <p>
        <strong>{title}</strong> <span className="muted">{detail}</span>
      </p>
    </div>
  );
}
