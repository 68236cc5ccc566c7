// Shipped in the CommonJS build only. The glue needs TextDecoder and TextEncoder as it loads, and
// Jest's jsdom environment has neither. The URI functions are the language's own UTF-8 codec.

class UriDecoder {
  decode(bytes = new Uint8Array()) {
    const escaped = Array.from(bytes, (byte) => `%${byte.toString(16).padStart(2, '0')}`);
    return decodeURIComponent(escaped.join(''));
  }
}

class UriEncoder {
  /** @param {string} text */
  encode(text) {
    const wellFormed = text.replace(/\p{Surrogate}/gu, '\ufffd');
    return Uint8Array.from(encodeURIComponent(wellFormed).match(/%..|./g) ?? [], (unit) =>
      unit.length > 1 ? parseInt(unit.slice(1), 16) : unit.charCodeAt(0),
    );
  }
}

const Decoder = globalThis.TextDecoder ?? UriDecoder;
const Encoder = globalThis.TextEncoder ?? UriEncoder;
export { Decoder as TextDecoder, Encoder as TextEncoder };
