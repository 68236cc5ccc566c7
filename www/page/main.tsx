import { createRoot } from 'react-dom/client';
import { App } from './App';
import { fetchPreset } from './demo-api';
import { agentServerSource, builtInSource } from './source';

const preset = await fetchPreset();
const source = preset ? agentServerSource(preset) : builtInSource();
const root = document.getElementById('root');
if (root) createRoot(root).render(<App initialSource={source} />);
