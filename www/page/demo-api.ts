// Calls to the server that served this page. They bypass the socket, so faults do not touch them.
import type { AgentServerAddress } from './source';

export type Fault = 'cut' | 'black-hole' | 'restart';
export type LogEntry = { seq: number; type: string };

export async function fetchPreset() {
  return (await call<{ preset?: AgentServerAddress }>('preset')).preset;
}

export async function fetchLog(session: string, after: number) {
  return (await call<{ entries: LogEntry[] }>('log', { session, after: String(after) })).entries;
}

export async function causeFault(fault: Fault, session: string) {
  await call(fault, { session });
}

async function call<Answer>(name: string, query: Record<string, string> = {}): Promise<Answer> {
  const response = await fetch(`/demo/${name}?${new URLSearchParams(query)}`, { method: 'POST' });
  if (!response.ok) throw new Error(`The demo server answered ${response.status}.`);
  return response.json();
}
