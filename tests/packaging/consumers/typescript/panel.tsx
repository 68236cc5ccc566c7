import type { TranscriptItem } from 'conversation-event-stream';
import { useAgentChat } from 'conversation-event-stream/react';
import { StrictMode, version } from 'react';
import { createRoot } from 'react-dom/client';

const describe = (item: TranscriptItem) =>
  item.kind === 'tool' ? `${item.toolName} is ${item.state}` : item.text;

function Panel({ url, sessionId }: { url: string; sessionId: string }) {
  const agent = useAgentChat({ url, config: { sessionId } });
  const question = agent.pendingApproval;
  return (
    <section>
      <h1>
        React {version}, {agent.status}
      </h1>
      <ul>
        {agent.transcript.map((item, position) => (
          <li key={position}>{describe(item)}</li>
        ))}
      </ul>
      <button onClick={() => agent.sendUserMessage('Clean the build folder')}>Clean</button>
      {question && (
        <button onClick={() => agent.approveTool(question.toolCallId)}>
          Allow {question.toolName}
        </button>
      )}
    </section>
  );
}

createRoot(document.getElementById('root')!).render(
  <StrictMode>
    <Panel url={new URLSearchParams(location.search).get('socket')!} sessionId="panel" />
  </StrictMode>,
);
