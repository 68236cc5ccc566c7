import { useRef, useState, type ReactNode, type UIEvent } from 'react';
import { Virtuoso, type VirtuosoHandle } from 'react-virtuoso';

type Props<Item> = {
  label: string;
  items: readonly Item[];
  render: (item: Item) => ReactNode;
};

const NEAR_END_PX = 24;

/** A long list that renders only what is in view, and follows its end until the reader leaves. */
export function FollowingList<Item extends { id: string | number }>(props: Props<Item>) {
  const { label, items, render } = props;
  const list = useRef<VirtuosoHandle>(null);
  const last = useRef({ scrollTop: 0, clientHeight: 0 });
  const [following, setFollowing] = useState(true);

  const toEnd = () => list.current?.scrollTo({ top: Number.MAX_SAFE_INTEGER });
  const follow = () => following && toEnd();

  // Growth moves the end away without scrolling up, so only the reader's own scrolling leaves it.
  function onScroll({ currentTarget }: UIEvent<HTMLElement>) {
    const { scrollTop, scrollHeight, clientHeight } = currentTarget;
    const resized = clientHeight !== last.current.clientHeight;
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) setFollowing(true);
    else if (scrollTop < last.current.scrollTop && !resized) setFollowing(false);
    last.current = { scrollTop, clientHeight };
  }

  return (
    <div className="following-list">
      <Virtuoso
        ref={list}
        role="region"
        aria-label={label}
        data={items}
        computeItemKey={(_index, item) => item.id}
        itemContent={(_index, item) => render(item)}
        increaseViewportBy={400}
        totalListHeightChanged={() => requestAnimationFrame(follow)}
        atBottomStateChange={follow}
        onScroll={onScroll}
      />
      {!following && (
        <button className="to-end" onClick={() => (setFollowing(true), toEnd())}>
          Jump to latest
        </button>
      )}
    </div>
  );
}
