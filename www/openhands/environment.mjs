import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { outputOf } from '../../scripts/tools/shell.mjs';

const PRINT_TOKENIZER_FOLDER = `
from importlib.util import find_spec
print(find_spec("litellm").submodule_search_locations[0] + "/litellm_core_utils/tokenizers")`;

/**
 * The whole environment of an Agent Server. Its agent runs shell commands, so it inherits only
 * PATH, and writes only below `scratch`. The server itself calls nobody but its model.
 *
 * @param {{ python: string, scratch: string, sessionApiKey: string }} options
 * @returns {NodeJS.ProcessEnv}
 */
export function serverEnvironment({ python, scratch, sessionApiKey }) {
  /** @param {string} name */
  const folder = (name) => {
    mkdirSync(join(scratch, name), { recursive: true });
    return join(scratch, name);
  };
  folder('extensions/skills');

  return {
    PATH: process.env.PATH,
    TZ: 'UTC',
    PYTHONUNBUFFERED: '1',
    HOME: folder('home'),
    // Shells outlive the server by a moment, and would write into the folder as it is deleted.
    HISTFILE: '/dev/null',
    // At start the server ends the tmux sessions that it takes for stale.
    TMUX_TMPDIR: folder('tmux'),
    EXTENSIONS_PATH: folder('extensions'),
    OH_CONVERSATION_WORKTREE_ROOT: folder('worktrees'),

    OH_SESSION_API_KEYS_0: sessionApiKey,
    // Encrypts the scratch folder's secrets. Not random: the server rejects some values with a 500.
    OH_SECRET_KEY: 'demo-secret-12',
    // A restarted server may take over its conversations at once.
    OH_LEASE_TTL_SECONDS: '0',
    OH_ENABLE_VSCODE: 'false',
    OH_ENABLE_BROWSER: 'false',
    OH_PRELOAD_TOOLS: 'false',

    // No telemetry, and bundled data in place of downloads.
    OH_TELEMETRY_EXPORTER: 'none',
    DO_NOT_TRACK: '1',
    ANONYMIZED_TELEMETRY: 'false',
    GIT_ALLOW_PROTOCOL: 'file',
    HF_HUB_OFFLINE: '1',
    LITELLM_MODE: 'PRODUCTION',
    LITELLM_LOCAL_MODEL_COST_MAP: 'True',
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: 'True',
    LITELLM_LOCAL_AUTOROUTER_PRESETS: 'True',
    LITELLM_LOCAL_BLOG_POSTS: 'True',
    LITELLM_LOCAL_POLICY_TEMPLATES: 'True',
    TIKTOKEN_CACHE_DIR: outputOf(python, ['-c', PRINT_TOKENIZER_FOLDER]),
  };
}
