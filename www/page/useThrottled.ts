import { useEffect, useRef, useState } from 'react';

/** `value`, changing at most once in `intervalMs`. A change after a quiet spell is not held up. */
export function useThrottled(value: number, intervalMs: number): number {
  const [shown, setShown] = useState(value);
  const shownAt = useRef(0);

  useEffect(() => {
    shownAt.current = performance.now();
  }, [shown]);

  useEffect(() => {
    const timer = setTimeout(setShown, shownAt.current + intervalMs - performance.now(), value);
    return () => clearTimeout(timer);
  }, [value, intervalMs]);

  return shown;
}
