import type { AgentChat } from 'conversation-event-stream/react';
import type { SyntheticEvent } from 'react';
import { fieldText } from '../text';
import { ToolArguments } from './ToolCard';

type Props = { request: NonNullable<AgentChat['pendingApproval']>; chat: AgentChat };

export function Approval({ request: { toolCallId, toolName, args }, chat }: Props) {
  // Enter in the reason field submits the form, so submitting is what rejects.
  function reject(event: SyntheticEvent<HTMLFormElement>) {
    event.preventDefault();
    const reason = fieldText(new FormData(event.currentTarget), 'reason').trim();
    void chat.rejectTool(toolCallId, reason || undefined);
  }

  return (
    <form className="question" aria-label="Approval" onSubmit={reject}>
      <h2>
        Allow <code>{toolName}</code> to run?
      </h2>
      <ToolArguments args={args} />
      <div className="actions">
        <button
          type="button"
          className="primary"
          // The second half of a double click would land on the next call of a batch.
          onClick={(event) => event.detail < 2 && chat.approveTool(toolCallId)}
        >
          Approve
        </button>
        <input name="reason" aria-label="Reason" placeholder="Reason" autoComplete="off" />
        <button>Reject</button>
      </div>
    </form>
  );
}
