// The real OpenHands Agent Server, in a Python environment of its own.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { condaBin } from './conda.mjs';
import { findProgram, progress, run, ScriptError, toolsDir } from './shell.mjs';

export const AGENT_SERVER_VERSION = '1.58.2';
const PACKAGES = ['openhands-agent-server', 'openhands-sdk', 'openhands-tools'];
const PYTHON_VERSION = '3.12';

function uvAndPython() {
  const bin = condaBin(['uv', `python=${PYTHON_VERSION}`]);
  if (bin) return { uv: join(bin, 'uv'), python: join(bin, 'python') };

  // Given only a version, uv finds that Python or downloads it.
  const uv = findProgram('uv');
  if (uv) return { uv, python: PYTHON_VERSION };
  throw new ScriptError(
    'The Agent Server is installed with uv, which is missing. Install it ("pipx install uv" or ' +
      '"brew install uv"), or set AGENT_SERVER_PYTHON to a Python that has the server.',
  );
}

/** A Python that can run `-m openhands.agent_server`. */
export function agentServerPython() {
  if (process.env.AGENT_SERVER_PYTHON) return process.env.AGENT_SERVER_PYTHON;

  const venv = join(toolsDir, `agent-server-${AGENT_SERVER_VERSION}`);
  const venvPython = join(venv, 'bin', 'python');
  const complete = join(venv, '.complete');
  if (!existsSync(complete)) {
    const { uv, python } = uvAndPython();
    progress(`Installing the OpenHands Agent Server ${AGENT_SERVER_VERSION}`);
    const pinned = PACKAGES.map((name) => `${name}==${AGENT_SERVER_VERSION}`);
    run(uv, ['venv', '--quiet', '--clear', '--python', python, venv]);
    run(uv, ['pip', 'install', '--quiet', '--python', venvPython, ...pinned]);
    writeFileSync(complete, '');
  }
  return venvPython;
}
