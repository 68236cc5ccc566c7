import { AgentClient } from 'conversation-event-stream';

const agent = new AgentClient({
  url: process.argv[2],
  config: { sessionId: 'terminal' },
  reconnect: { enabled: true, maxAttempts: 3, initialDelayMs: 250 },
});
await agent.connect();
agent.sendUserMessage('Clean the build folder');

for await (const update of agent.events()) {
  switch (update.type) {
    case 'approval-required':
      agent.approveTool(update.toolCallId);
      break;
    case 'assistant-delta':
      process.stdout.write(update.text);
      break;
    case 'run-finished':
      console.log(` [${update.status}]`);
      if (update.status !== 'awaiting-input') agent.disconnect();
      break;
  }
}
