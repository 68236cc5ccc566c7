import { useSyncExternalStore } from 'react';

export type Stamped<Entry> = Entry & { id: number; time: number };

const PUBLISH_MS = 100;

/** The newest entries of an endless series, published in batches so that a burst is one render. */
export class Feed<Entry> {
  #published: readonly Stamped<Entry>[] = [];
  #waiting: Stamped<Entry>[] = [];
  #listeners = new Set<() => void>();
  #count = 0;
  #limit: number;

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(entry: Entry) {
    const waiting = this.#waiting.push({ ...entry, id: ++this.#count, time: Date.now() });
    if (waiting === 1) setTimeout(() => this.#publish(), PUBLISH_MS);
  }

  getSnapshot = () => this.#published;

  subscribe = (listener: () => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  #publish() {
    this.#published = this.#published.concat(this.#waiting).slice(-this.#limit);
    this.#waiting = [];
    for (const listener of this.#listeners) listener();
  }
}

export function useFeed<Entry>(feed: Feed<Entry>) {
  return useSyncExternalStore(feed.subscribe, feed.getSnapshot);
}
