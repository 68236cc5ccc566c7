import { buildConversationEventStreamUrl } from 'conversation-event-stream';
import { Chat } from './chat.jsx';

/** A server component, which runs the wasm on the server. */
export default async function Page({ searchParams }) {
  const { socket } = await searchParams;
  return (
    <main>
      <code>{buildConversationEventStreamUrl('localhost:8000', 'first')}</code>
      <Chat url={socket} />
    </main>
  );
}
