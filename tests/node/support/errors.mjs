import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { StreamError } from 'conversation-event-stream';
import { KEY } from './world.mjs';

export function assertStreamError(error, code, message = /\w/) {
  assert.ok(error instanceof StreamError, `expected a StreamError, got ${inspect(error)}`);
  assert.equal(error.code, code, error.message);
  assert.equal(typeof error.retryable, 'boolean');
  assert.match(error.message, message);
  assert.ok(!inspect(error, { depth: 5 }).includes(KEY), 'the key is in the error');
  return true;
}

/** A matcher for `assert.throws` and `assert.rejects`. */
export const streamError = (code, message) => (error) => assertStreamError(error, code, message);

/** Follows a promise without waiting for it, since the test has to move the clock meanwhile. */
export function watch(promise) {
  const fate = { state: 'pending' };
  promise.then(
    (value) => Object.assign(fate, { state: 'resolved', value }),
    (error) => Object.assign(fate, { state: 'rejected', error }),
  );
  return fate;
}
