import type { TranscriptItem } from 'conversation-event-stream';
import { FaultPanel } from '../audit/FaultPanel';
import { Scoreboard } from '../audit/Scoreboard';
import { FollowingList } from '../FollowingList';
import { Inspector } from '../inspector/Inspector';
import { Problem } from '../Problem';
import type { Source } from '../source';
import { describeError, SCRIPTED_NOTE } from '../text';
import { Approval } from './Approval';
import { Composer } from './Composer';
import { Elicitation } from './Elicitation';
import { Row } from './Row';
import { StatusBar } from './StatusBar';
import { useWatchedChat } from './useWatchedChat';
import { Suggestions, Welcome } from './Welcome';

const renderRow = (item: TranscriptItem) => <Row item={item} />;

export function ChatView({ source }: { source: Source }) {
  const { chat, recorder, tally } = useWatchedChat(source);
  const { pendingApproval: approval, pendingElicitation: elicitation } = chat;
  const builtIn = source.kind === 'built-in';

  return (
    <main>
      <section className="panel fill" aria-label="Chat">
        <StatusBar chat={chat} />
        {chat.transcript.length > 0 ? (
          <FollowingList label="Transcript" items={chat.transcript} render={renderRow} />
        ) : (
          <Welcome builtIn={builtIn} />
        )}
        <div className="dock">
          {/* A drop that is being mended belongs in the timeline, and needs no alarm. */}
          {chat.error && chat.status !== 'reconnecting' && (
            <Problem text={describeError(chat.error)} />
          )}
          {approval && <Approval key={approval.toolCallId} request={approval} chat={chat} />}
          {elicitation && (
            <Elicitation key={elicitation.elicitationId} request={elicitation} chat={chat} />
          )}
          {builtIn && !approval && !elicitation && <Suggestions onPick={chat.sendUserMessage} />}
          <Composer chat={chat} />
          {builtIn && <p className="footnote">{SCRIPTED_NOTE}</p>}
        </div>
      </section>
      <aside>
        {builtIn && (
          <FaultPanel sessionId={source.sessionId} recorder={recorder}>
            <p className="footnote">
              A black hole is noticed after 15 s of silence in a run, or soon after you send.
            </p>
            <Scoreboard url={source.url} sessionId={source.sessionId} tally={tally} />
          </FaultPanel>
        )}
        <Inspector recorder={recorder} />
      </aside>
    </main>
  );
}
