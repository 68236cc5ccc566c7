import { useRef, useState, type ReactNode, type SyntheticEvent, type UIEvent } from 'react';
import { Virtuoso, type VirtuosoHandle } from 'react-virtuoso';
import { useThrottled } from './useThrottled';

type Props<Item> = {
  label: string;
  items: readonly Item[];
  render: (item: Item) => ReactNode;
};

/** In a flood, drawing a new screenful for every snapshot would leave no time to read the socket. */
const NEW_ROWS_MS = 250;
const NEAR_END_PX = 24;
/** The list also scrolls itself as it measures rows. A scroll this soon after input is the reader's. */
const GESTURE_MS = 1500;

/** A long list that renders only what is in view, and follows its end until the reader leaves. */
export function FollowingList<Item extends { id: string | number }>(props: Props<Item>) {
  const { label, items, render } = props;
  const count = useThrottled(items.length, NEW_ROWS_MS);
  const list = useRef<VirtuosoHandle>(null);
  const scroll = useRef({ following: true, top: 0, inputAt: -Infinity });
  const [away, setAway] = useState(false);

  function follow() {
    if (scroll.current.following) list.current?.scrollTo({ top: Number.MAX_SAFE_INTEGER });
  }

  // The ref takes effect at once. With state alone, the next row would pull the reader back.
  function setFollowing(following: boolean) {
    scroll.current.following = following;
    setAway(!following);
  }

  function noteInput({ timeStamp }: SyntheticEvent) {
    scroll.current.inputAt = timeStamp;
  }

  function onScroll({ currentTarget, timeStamp }: UIEvent<HTMLElement>) {
    const { scrollTop, scrollHeight, clientHeight } = currentTarget;
    const { top, inputAt } = scroll.current;
    const toEnd = scrollHeight - scrollTop - clientHeight;
    if (scrollTop >= top && toEnd < NEAR_END_PX) setFollowing(true);
    if (scrollTop < top && toEnd > 1 && timeStamp - inputAt < GESTURE_MS) setFollowing(false);
    scroll.current.top = scrollTop;
  }

  function jumpToEnd() {
    scroll.current.inputAt = -Infinity;
    setFollowing(true);
    follow();
  }

  return (
    <div className="following-list">
      <Virtuoso
        ref={list}
        role="region"
        aria-label={label}
        data={items.slice(0, count)}
        computeItemKey={(_index, item) => item.id}
        itemContent={(_index, item) => render(item)}
        increaseViewportBy={200}
        totalListHeightChanged={() => requestAnimationFrame(follow)}
        atBottomStateChange={follow}
        onScroll={onScroll}
        onWheel={noteInput}
        onTouchMove={noteInput}
        onPointerDown={noteInput}
        onKeyDown={noteInput}
      />
      {away && (
        <button className="to-end" onClick={jumpToEnd}>
          Jump to latest
        </button>
      )}
    </div>
  );
}
