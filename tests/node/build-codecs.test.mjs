// The two pieces of the build that end up in the package.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { TextEncoder as NativeEncoder } from 'node:util';
import { pack } from '../../scripts/build/inline.mjs';
import { unpack } from '../../scripts/build/runtime/unpack.mjs';

test('every byte survives inlining as printable ASCII, after any other, in code or not', () => {
  const everyByte = Array.from({ length: 256 }, (_, byte) => byte);
  const pairs = everyByte.flatMap((first) => everyByte.flatMap((second) => [first, second]));
  for (const frequent of [everyByte.slice(0, 100), everyByte.slice(-100)]) {
    const bytes = Uint8Array.from([...frequent, ...pairs, ...everyByte]);
    const packed = pack(bytes, frequent.length, frequent.length + pairs.length);
    assert.match(packed.text, /^[ -~]+$/);
    assert.deepEqual(unpack(packed), bytes);
  }
});

test('the stand-in text codecs agree with the native ones', async () => {
  delete globalThis.TextDecoder;
  delete globalThis.TextEncoder;
  const { TextDecoder, TextEncoder } = await import('../../scripts/build/runtime/text-codecs.mjs');

  for (const text of ['', 'plain 100%25\n\0', '\ufeffGrüße 🌍', 'lone \ud83c and \udf0d']) {
    const bytes = new NativeEncoder().encode(text);
    assert.deepEqual(new TextEncoder().encode(text), bytes);
    assert.equal(new TextDecoder().decode(bytes), text.toWellFormed());
  }
});
