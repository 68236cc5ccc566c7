// Each lookup returns a program's path at once, after installing the program if it is missing.
export { AGENT_SERVER_VERSION, agentServerPython } from './agent-server.mjs';
export { geckodriverPath, rustEnv, wasmBindgenPath, wasmPackPath } from './rust.mjs';
export {
  chromedriverPath,
  chromiumPath,
  firefoxPath,
  nginxPath,
  webkitDriverPath,
  xvfbRunPath,
} from './system.mjs';
