// Calls to the server that served this page. They bypass the socket, so faults do not touch them.
import type { AgentServerAddress } from './source';

export type Fault = 'cut' | 'black-hole' | 'restart';

export async function fetchPreset() {
  const ticket = location.hash.slice(1);
  return (await call<{ preset?: AgentServerAddress }>('preset', { ticket })).preset;
}

export async function fetchLogLength(session: string) {
  return (await call<{ length: number }>('log', { session })).length;
}

export async function causeFault(fault: Fault, session: string) {
  await call(fault, { session });
}

async function call<Answer>(name: string, query: Record<string, string>): Promise<Answer> {
  const response = await fetch(`/demo/${name}?${new URLSearchParams(query)}`, { method: 'POST' });
  if (!response.ok) throw new Error(`The demo server answered ${response.status}.`);
  return response.json();
}
