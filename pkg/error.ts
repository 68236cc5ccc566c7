import type { StreamErrorCode } from './generated.js';

/** Every error of this package. Its message says what to do, and never holds the key. */
export class StreamError extends Error {
  override readonly name = 'StreamError';
  /** Stable, so programs can branch on it. */
  declare readonly code: StreamErrorCode;
  /** Whether the same action may succeed later with nothing changed. */
  declare readonly retryable: boolean;
  /** The HTTP status, where a REST request was answered with an error. */
  declare readonly status?: number;
  /** For a stream's `unconfirmed`: how many of the latest sends had no echo. */
  declare readonly count?: number;
}
