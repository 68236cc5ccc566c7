import { gzippedBytes, minified, ourDownloads } from '../../scripts/downloads.mjs';
import { figure, markdownTable, times } from '../shared/report.mjs';

const SLIM_LIMIT = 45_000;
const PEER_SOURCES = {
  '`useChat`': `export { useChat } from '@ai-sdk/react'`,
  '`HttpAgent` of `@ag-ui/client`': `export { HttpAgent } from '@ag-ui/client'`,
  partysocket: `export { WebSocket } from 'partysocket'`,
  Original: `export { OriginalStream } from './benches/shared/original.mjs'`,
};

/** @param {number} bytes */
const kilobytes = (bytes) => `${figure(bytes / 1000)} KB`;

/** @returns {Promise<import('./compare.mjs').Report>} */
export async function measureDownload() {
  const [hook, slim] = (await ourDownloads()).map(({ name, files }) => ({
    name: `Ours, ${name}`,
    bytes: gzippedBytes(files),
  }));
  const peers = await Promise.all(
    Object.entries(PEER_SOURCES).map(async ([name, source]) => ({
      name,
      bytes: gzippedBytes([await minified(source)]),
    })),
  );
  const [useChat] = peers;
  const rows = [hook, slim, ...peers].map(({ name, bytes }) => [
    name,
    kilobytes(bytes),
    times(bytes / useChat.bytes),
  ]);
  return {
    tables: [markdownTable(['Without React', 'Gzipped', 'Against `useChat`'], rows)],
    verdicts: [
      {
        work: `Download: ${hook.name}`,
        target: `at most \`useChat\` (${kilobytes(useChat.bytes)})`,
        measured: kilobytes(hook.bytes),
        met: hook.bytes <= useChat.bytes,
      },
      {
        work: `Download: ${slim.name}`,
        target: `under ${kilobytes(SLIM_LIMIT)}`,
        measured: kilobytes(slim.bytes),
        met: slim.bytes < SLIM_LIMIT,
      },
    ],
  };
}
