export type Counts = { received: number; behind: number; lost: number; doubled: number };

/** Which of the server's numbered events one receiver was given, and how often. */
export class Tally {
  #times = new Map<number, number>();
  #newest = 0;
  /** Events up to here were history when the receiver first connected, and are not its to count. */
  #joinedAt: number | undefined;

  /** Takes `throughSeq` of each `ready` frame. The first one counts. */
  join(throughSeq: number) {
    this.#joinedAt ??= throughSeq;
  }

  reset() {
    this.#times.clear();
    this.#newest = 0;
    this.#joinedAt = undefined;
  }

  receive(serial: number) {
    this.#times.set(serial, (this.#times.get(serial) ?? 0) + 1);
    this.#newest = Math.max(this.#newest, serial);
  }

  /** A missing event is lost once a later one has come. Until then it is only behind. */
  compare(logLength: number): Counts {
    const counts = { received: 0, behind: 0, lost: 0, doubled: 0 };
    for (let serial = (this.#joinedAt ?? logLength) + 1; serial <= logLength; serial++) {
      const times = this.#times.get(serial) ?? 0;
      if (times === 0) counts[serial < this.#newest ? 'lost' : 'behind']++;
      else counts.received++;
      if (times > 1) counts.doubled += times - 1;
    }
    return counts;
  }
}
