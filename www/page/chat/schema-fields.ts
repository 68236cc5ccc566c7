// Turns a JSON Schema into form fields, and the filled-in form into the answer.
import { fieldText, isRecord, readable } from '../text';

export type Field = {
  name: string;
  label: string;
  hint: string;
  required: boolean;
  /** What has no control of its own is typed as JSON. */
  control: 'choice' | 'boolean' | 'integer' | 'number' | 'string' | 'json';
  choices: unknown[];
  schema: Record<string, unknown>;
};

const SIMPLE_TYPES = ['boolean', 'integer', 'number', 'string'] as const;

export function fieldsOf(schema: unknown): Field[] {
  if (!hasProperties(schema)) return [toField('Answer', schema ?? { type: 'string' }, true)];
  const required = Array.isArray(schema.required) ? schema.required : [];
  return Object.entries(schema.properties).map(([name, property]) =>
    toField(name, property, required.includes(name)),
  );
}

/** Controls are named by their index. Throws where a JSON field holds no JSON. */
export function answerOf(schema: unknown, form: FormData): unknown {
  const entries = fieldsOf(schema).map(
    (field, index) => [field.name, valueOf(field, fieldText(form, `field-${index}`))] as const,
  );
  if (!hasProperties(schema)) return entries[0]?.[1];
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function hasProperties(
  schema: unknown,
): schema is { properties: Record<string, unknown>; required?: unknown } {
  return isRecord(schema) && isRecord(schema.properties);
}

function toField(name: string, property: unknown, required: boolean): Field {
  const schema = isRecord(property) ? property : {};
  const choices: unknown[] = Array.isArray(schema.enum) ? schema.enum : [];
  const simple = SIMPLE_TYPES.find((type) => type === schema.type);
  const control = choices.length > 0 ? 'choice' : (simple ?? 'json');
  const label = readable(schema.title ?? name);
  return { name, label, hint: readable(schema.description), required, control, choices, schema };
}

function valueOf({ control, choices, label }: Field, text: string): unknown {
  if (control === 'boolean') return text !== '';
  if (text === '') return undefined;
  if (control === 'choice') return choices[Number(text)];
  if (control !== 'json') return control === 'string' ? text : Number(text);
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Error(`${label} must be JSON.`, { cause });
  }
}
