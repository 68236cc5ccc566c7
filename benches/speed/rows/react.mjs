import { useChat } from '@ai-sdk/react';
import { DefaultChatTransport } from 'ai';
import { useAgentChat } from 'conversation-event-stream/react';
import { createElement, memo, useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { figure, markdownTable, times } from '../../shared/report.mjs';
import { WORDS } from '../../shared/turns.mjs';
import { atMost, check, compare } from '../compare.mjs';
import { sleep, timeThread } from '../page/clocks.mjs';
import { host } from '../page/host.mjs';
import { PROTOCOLS, textOf } from '../page/our-chat.mjs';
import { uiMessages, uiMessageText } from '../page/peer-chats.mjs';
import { aiSdk, earlierMessages, envelope } from '../page/protocols.mjs';
import { Watch } from '../page/watch.mjs';

const CASE = '1,000 messages';
const FLOOR = 'Floor: `WebSocket`, `setState` every 16 ms';
const THROTTLED = '`useChat`, `throttle: 16`';
const UPDATE_MS = 16;
const DELTAS = 1000;
const EARLIER = earlierMessages(1000);
const TEXTS = Array.from({ length: DELTAS + 1 }, (_, i) => WORDS.ascii[i % WORDS.ascii.length]);

/**
 * Mounts a list of memoized rows, scrolled to its end, and streams a reply into it for a second.
 * @template {{ id: string }} Item
 * @param {object} contestant
 * @param {import('../page/protocols.mjs').Writer} contestant.writer
 * @param {boolean} [contestant.overHttp]
 * @param {(tape: string) => readonly Item[]} contestant.useItems
 * @param {(item: Item) => string} contestant.read
 */
async function sample({ writer, overHttp, useItems, read }) {
  const [first, ...frames] = TEXTS.map(writer.delta);
  const tape = await host.record({ greeting: [...writer.opening, first], frames, overHttp });
  const watch = new Watch();
  let commits = 0;
  const Row = memo((/** @type {{ item: Item }} */ { item }) => createElement('p', {}, read(item)));
  function List() {
    const items = useItems(tape);
    useEffect(() => {
      commits += 1;
      watch.notify();
    });
    return items.map((item) => createElement(Row, { key: item.id, item }));
  }

  const list = document.body.appendChild(document.createElement('div'));
  list.style.cssText = 'height: 400px; overflow: auto';
  const root = createRoot(list);
  /** @param {string} reply */
  const shown = (reply) => watch.until(() => list.lastChild?.textContent === reply);
  root.render(createElement(List));
  await shown(TEXTS[0]);
  list.scrollTop = list.scrollHeight;
  await sleep(100);

  commits = 0;
  const { cpu, elapsed } = await timeThread(() =>
    Promise.all([host.play(tape, { perSecond: 1000 }), shown(TEXTS.join(''))]),
  );
  check('number of rows', list.childElementCount, EARLIER.length + 1);
  root.unmount();
  list.remove();
  return { time: cpu, updates: (commits * 1000) / elapsed };
}

/** @param {import('../page/our-chat.mjs').OurProtocol} protocol */
function ours({ write, url }) {
  /** @param {string} tape */
  const useItems = (tape) => useAgentChat({ url: url(tape), sessionApiKey: 'key' }).transcript;
  return () => sample({ writer: write(EARLIER), useItems, read: textOf });
}

/**
 * `useChat` on its default transport, which reads server-sent events.
 * @param {number} [throttle]
 */
function peer(throttle) {
  const messages = uiMessages(EARLIER.slice(0, -1));
  /** @param {string} tape */
  function useItems(tape) {
    const [transport] = useState(() => new DefaultChatTransport({ api: `/chat/${tape}` }));
    const { messages: items, sendMessage } = useChat({ messages, transport, throttle });
    useEffect(() => void sendMessage({ text: 'Go on.' }), [sendMessage]);
    return items;
  }
  return () => sample({ writer: aiSdk(), overHttp: true, useItems, read: uiMessageText });
}

/**
 * What React and the browser cost with no library at all.
 * @param {string} tape
 */
function useBareSocket(tape) {
  const [items, setItems] = useState(EARLIER);
  useEffect(() => {
    const socket = new WebSocket(PROTOCOLS.envelope.url(tape));
    let text = '';
    socket.onopen = () => socket.send('{}');
    socket.onmessage = ({ data }) => (text += JSON.parse(data).event?.text ?? '');
    const publish = () => setItems([...EARLIER, { id: 'reply', role: 'assistant', text }]);
    const timer = setInterval(publish, UPDATE_MS);
    return () => {
      clearInterval(timer);
      socket.close();
    };
  }, [tape]);
  return items;
}

/** @param {import('../compare.mjs').Settings} settings */
export async function run(settings) {
  const results = await compare(settings, {
    cases: { [CASE]: {} },
    contestants: {
      [FLOOR]: () => sample({ writer: envelope([]), useItems: useBareSocket, read: (m) => m.text }),
      'Ours, envelope': ours(PROTOCOLS.envelope),
      'Ours, Agent Server': ours(PROTOCOLS.agentServer),
      [THROTTLED]: peer(UPDATE_MS),
      '`useChat`, no throttle': peer(),
    },
    rounds: 3,
  });
  const rows = results.contestants.map((name) => [
    name,
    figure(results.median(CASE, name)),
    times(results.ratio(CASE, name, THROTTLED)),
    figure(results.median(CASE, name, 'updates')),
  ]);
  const head = [CASE, 'Main-thread ms for 1,000 deltas', 'Ratio', 'Renders a second'];
  return {
    tables: [markdownTable(head, rows)],
    verdicts: results.ours.map((name) =>
      atMost(`React list: ${name}`, results.ratio(CASE, name, THROTTLED), 0.5, THROTTLED),
    ),
  };
}
