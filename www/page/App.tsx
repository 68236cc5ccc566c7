import { useState } from 'react';
import { ChatView } from './chat/ChatView';
import { Segments } from './Segments';
import type { Source } from './source';
import { SourceDialog } from './SourceDialog';
import { StreamView } from './stream/StreamView';

const VIEWS = { Chat: ChatView, 'Raw stream': StreamView };

export function App({ initialSource }: { initialSource: Source }) {
  const [{ source, visit }, setChoice] = useState({ source: initialSource, visit: 0 });
  const [view, setView] = useState<keyof typeof VIEWS>('Chat');
  const View = VIEWS[view];

  return (
    <>
      <header className="masthead">
        <h1>
          <img src="/icon.svg" alt="" width="24" height="24" />
          conversation-event-stream
        </h1>
        <Segments label="View" options={['Chat', 'Raw stream']} value={view} onChange={setView} />
        <SourceDialog
          source={source}
          onChoose={(chosen) => setChoice({ source: chosen, visit: visit + 1 })}
        />
      </header>
      {/* The key gives each source a fresh timeline, frame list and count. */}
      <View key={visit} source={source} />
    </>
  );
}
