import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../../scripts/tools/shell.mjs';

/** The fenced code blocks of a Markdown file of the checkout, each with its first line's number. */
export function codeBlocks(file) {
  const text = readFileSync(join(root, file), 'utf8');
  return Array.from(text.matchAll(/^ *```(\w*).*\n([^]*?)^ *```$/gm), (match) => ({
    language: match[1],
    code: match[2],
    line: text.slice(0, match.index).split('\n').length + 1,
  }));
}
