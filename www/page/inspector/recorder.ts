import type { Tone } from '../Badge';
import { Feed } from './feed';

export type Frame = { socket: number; direction: 'in' | 'out'; text: string };
export type Moment = { tone: Tone; title: string; detail?: string };

export const FRAMES_KEPT = 5000;
const MOMENTS_KEPT = 1000;
const FRAME_CHARS_KEPT = 50_000;
const MASK = '••••••••';
const KEY_FIELD = /("(?:session_api_key|sessionApiKey)"\s*:\s*")(?:[^"\\]|\\.)*/g;
/** A shorter key would also match ordinary text, so only its field is masked. */
const DISTINCT_KEY_CHARS = 6;

/** Watches a client through the sockets that it asks for, and keeps what the inspector shows. */
export class Recorder {
  frames = new Feed<Frame>(FRAMES_KEPT);
  timeline = new Feed<Moment>(MOMENTS_KEPT);
  #sockets = 0;
  #key: string;

  constructor(sessionApiKey = '') {
    this.#key = sessionApiKey;
  }

  note(tone: Tone, title: string, detail?: string) {
    this.timeline.add({ tone, title, detail });
  }

  /** For the clients' `createWebSocket` option. */
  createWebSocket = (url: string) => {
    const number = ++this.#sockets;
    const socket = new WebSocket(url);
    const send = socket.send.bind(socket);
    socket.send = (data) => {
      send(data);
      this.#record(number, 'out', data);
    };
    socket.addEventListener('message', ({ data }) => this.#record(number, 'in', data));
    socket.addEventListener('open', () => {
      this.note('plain', `Socket ${number} open`, new URL(url).search);
    });
    socket.addEventListener('close', ({ code, reason }) => {
      this.note('plain', `Socket ${number} closed`, `code ${code} ${reason}`);
    });
    return socket;
  };

  #record(socket: number, direction: Frame['direction'], data: unknown) {
    const whole = typeof data === 'string' ? this.#mask(data) : '(binary)';
    const cut = whole.length - FRAME_CHARS_KEPT;
    const text = cut > 0 ? `${whole.slice(0, -cut)}… (${cut} more characters)` : whole;
    this.frames.add({ socket, direction, text });
  }

  #mask(text: string) {
    const masked = text.replace(KEY_FIELD, `$1${MASK}`);
    if (this.#key.length < DISTINCT_KEY_CHARS) return masked;
    return masked.replaceAll(JSON.stringify(this.#key).slice(1, -1), MASK);
  }
}
