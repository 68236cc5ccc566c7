export const SCRIPTED_NOTE = 'The built-in agent is scripted: no model, no real commands.';

const COUNT_FORMAT = new Intl.NumberFormat('en');

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Any value from a server, as text for people. */
export function readable(value: unknown): string {
  if (typeof value === 'string') return value;
  try {
    return JSON.stringify(value, null, 2) ?? '';
  } catch {
    return '(nested too deeply to show)';
  }
}

export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return readable(error);
  return 'code' in error ? `${error.code}: ${error.message}` : error.message;
}

export function formatCount(count: number): string {
  return COUNT_FORMAT.format(count);
}

/** The text of a form's field. */
export function fieldText(form: FormData, name: string): string {
  const value = form.get(name);
  return typeof value === 'string' ? value : '';
}
