// Interleaved sampling, and the tables and verdicts that are made from it.
import { figure, markdownTable, median, times } from '../shared/report.mjs';

/**
 * @typedef {Record<string, number>} Sample One run's metrics, by name.
 * @typedef {{ work: string, target: string, measured: string, met: boolean }} Verdict
 * @typedef {{ tables: string[], verdicts?: Verdict[] }} Report
 * @typedef {object} Settings
 * @property {boolean} chromium Only Chromium tells the CPU time and the heap size of a page.
 * @property {number} effort Multiplies the number of rounds.
 * @property {boolean} profile Runs our contestants only, under the CPU profiler.
 */

/** What is being sampled now, as the title of its CPU profile. Empty while warming up. */
export let profileTitle = '';

/** @param {string} contestant */
const isOurs = (contestant) => contestant.startsWith('Ours');

/**
 * Runs every contestant on every case, once to warm up and then `rounds` times. The contestants
 * take turns, in an order that rotates, so that a busy moment of the machine hits them alike.
 *
 * @template Case
 * @param {Settings} settings
 * @param {object} plan
 * @param {Record<string, Case>} plan.cases
 * @param {Record<string, (work: Case) => Promise<Sample>>} plan.contestants
 * @param {number} plan.rounds
 */
export async function compare({ effort, profile }, { cases, contestants, rounds }) {
  const names = Object.keys(contestants).filter((name) => !profile || isOurs(name));
  const results = new Results(Object.keys(cases), names);
  for (let round = 0; round <= Math.ceil(rounds * effort); round++) {
    for (const [caseName, work] of Object.entries(cases)) {
      for (const turn of names.keys()) {
        const name = names[(turn + round) % names.length];
        profileTitle = profile && round > 0 ? `${name}; ${caseName}` : '';
        const sample = await contestants[name](work).catch((cause) => {
          throw new Error(`${name}; ${caseName}: ${cause.message}`, { cause });
        });
        if (round > 0) results.add(caseName, name, sample);
      }
    }
  }
  return results;
}

/**
 * Gives each of `subjects` the same work.
 * @template Subject, Case
 * @param {Record<string, Subject>} subjects
 * @param {(subject: Subject, work: Case) => Promise<Sample>} sample
 */
export function contestantsOf(subjects, sample) {
  return Object.fromEntries(
    Object.entries(subjects).map(([name, subject]) => [
      name,
      (/** @type {Case} */ work) => sample(subject, work),
    ]),
  );
}

export class Results {
  /** @type {{ caseName: string, contestant: string, sample: Sample }[]} */
  #samples = [];

  /**
   * @param {string[]} cases
   * @param {string[]} contestants
   */
  constructor(cases, contestants) {
    this.cases = cases;
    this.contestants = contestants;
    this.ours = contestants.filter(isOurs);
  }

  /**
   * @param {string} caseName
   * @param {string} contestant
   * @param {Sample} sample
   */
  add(caseName, contestant, sample) {
    this.#samples.push({ caseName, contestant, sample });
  }

  /**
   * @param {string} caseName
   * @param {string} contestant
   */
  median(caseName, contestant, metric = 'time') {
    return median(this.#values(caseName, contestant, metric));
  }

  /**
   * The median of the ratios within each round, which drift of the machine cancels out of.
   * @param {string} caseName
   * @param {string} contestant
   * @param {string} baseline
   */
  ratio(caseName, contestant, baseline, metric = 'time') {
    const below = this.#values(caseName, baseline, metric);
    return median(this.#values(caseName, contestant, metric).map((value, i) => value / below[i]));
  }

  /**
   * A line for each contestant and a column for each case.
   * @param {string} title
   * @param {{ metric?: string, baseline?: string }} [options]
   */
  table(title, { metric = 'time', baseline } = {}) {
    const rows = this.contestants.map((name) => [
      name,
      ...this.cases.map((caseName) => {
        const value = figure(this.median(caseName, name, metric));
        if (!baseline || name === baseline) return value;
        return `${value} (${times(this.ratio(caseName, name, baseline, metric))})`;
      }),
    ]);
    return markdownTable([title, ...this.cases], rows);
  }

  /**
   * @param {string} caseName
   * @param {string} contestant
   * @param {string} metric
   */
  #values(caseName, contestant, metric) {
    return this.#samples
      .filter((entry) => entry.caseName === caseName && entry.contestant === contestant)
      .map(({ sample }) => sample[metric]);
  }
}

/**
 * @param {string} work
 * @param {number} ratio
 * @param {number} limit
 * @param {string} of What the ratio is taken against.
 * @returns {Verdict}
 */
export function atMost(work, ratio, limit, of) {
  return { work, target: `at most ${limit}× ${of}`, measured: times(ratio), met: ratio <= limit };
}

/**
 * A figure counts only if the contestant did the work.
 * @param {string} what
 * @param {unknown} actual
 * @param {unknown} expected
 */
export function check(what, actual, expected) {
  if (actual === expected) return;
  const [got, wanted] = [actual, expected].map((value) => String(value).slice(0, 80));
  throw new Error(`wrong ${what}: got ${got}, expected ${wanted}`);
}
