// `npm run demo:openhands`: the demo console on a new conversation of the real Agent Server.
// LLM_MODEL, with LLM_API_KEY and LLM_BASE_URL as needed, replaces the scripted model.
import { main, progress, ScriptError } from '../../scripts/tools/shell.mjs';
import { servePage } from '../serve.mjs';
import { startAgentServer } from './agent-server.mjs';
import { startScriptedModel } from './scripted-model.mjs';

async function chooseModel() {
  const { LLM_MODEL, LLM_API_KEY, LLM_BASE_URL } = process.env;
  if (!LLM_MODEL) {
    const { llm } = await startScriptedModel();
    return { llm, label: 'scripted; set LLM_MODEL, LLM_API_KEY and LLM_BASE_URL to use your own' };
  }
  const llm = { model: LLM_MODEL, api_key: LLM_API_KEY, base_url: LLM_BASE_URL || undefined };
  return { llm, label: LLM_MODEL };
}

// Exiting, unlike dying of a signal, ends the Agent Server and deletes its scratch folder.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit());

await main(async () => {
  progress('Starting the OpenHands Agent Server');
  const server = await startAgentServer();
  const { llm, label } = await chooseModel();
  const { id, workspace } = await server.createConversation({ llm, approvals: true });

  const { host, sessionApiKey } = server;
  const port = Number(process.env.PORT || 0);
  const page = await servePage({ port, preset: { host, conversationId: id, sessionApiKey } }).catch(
    (error) => {
      throw new ScriptError(`Cannot serve the page: ${error.message}`);
    },
  );

  console.log(`
The demo console is at ${page.url}

  Model:      ${label}
  Workspace:  ${workspace}

Commands that you approve run on this machine, as you, with no sandbox.
Ctrl-C stops the server and deletes the workspace.`);
});

// The servers that did start would otherwise keep a failed run alive.
if (process.exitCode) process.exit();
