// Runs in the browser: the smallest chat on the hook.
import { buildConversationEventStreamUrl } from 'conversation-event-stream';
import { useAgentChat } from 'conversation-event-stream/react';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';

function Chat({ host, id, sessionApiKey, message }) {
  const chat = useAgentChat({ url: buildConversationEventStreamUrl(host, id), sessionApiKey });
  const approval = chat.pendingApproval;
  return (
    <>
      <p>{`${chat.status}, ${chat.runStatus}`}</p>
      <ul>
        {chat.transcript.map((item) => (
          <li key={item.id}>{item.text ?? item.state}</li>
        ))}
      </ul>
      <button onClick={() => chat.sendUserMessage(message)}>Send</button>
      {approval && (
        <button onClick={() => chat.approveTool(approval.toolCallId)}>
          Approve {approval.toolName}
        </button>
      )}
    </>
  );
}

globalThis.mount = (props) =>
  createRoot(globalThis.document.getElementById('root')).render(
    <StrictMode>
      <Chat {...props} />
    </StrictMode>,
  );
