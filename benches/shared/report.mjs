// Statistics and Markdown for both benchmarks. It runs in Node and in the page.

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/**
 * Three significant digits, or all the whole ones.
 * @param {number} value
 */
export function figure(value) {
  const digits = value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString('en-US', digits);
}

/** @param {number} ratio */
export const times = (ratio) => `${figure(ratio)}×`;

/** @param {boolean} met */
export const metOrNot = (met) => (met ? 'yes' : '**no**');

/**
 * @param {string[]} head
 * @param {string[][]} rows
 */
export function markdownTable(head, rows) {
  return [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
}

/** @param {string[]} blocks Paragraphs, headings and tables. */
export const print = (...blocks) => blocks.forEach((block) => console.log(`${block}\n`));
