/** A seeded generator (an LCG, read from its high bits), so that a failure replays from its seed. */
export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) >>> 0;
  const next = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const below = (limit) => Math.floor(next() * limit);
  return {
    below,
    chance: (probability) => next() < probability,
    pick: (choices) => choices[below(choices.length)],
  };
}

/** `[0, 1, …, length - 1]` */
export const range = (length) => Array.from({ length }, (_, index) => index);
