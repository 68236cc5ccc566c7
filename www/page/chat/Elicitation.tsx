import type { AgentChat } from 'conversation-event-stream/react';
import { useState, type SyntheticEvent } from 'react';
import { Problem } from '../Problem';
import { describeError, readable } from '../text';
import { answerOf, fieldsOf, type Field } from './schema-fields';

type Props = { request: NonNullable<AgentChat['pendingElicitation']>; chat: AgentChat };

export function Elicitation({ request: { elicitationId, message, schema }, chat }: Props) {
  const [problem, setProblem] = useState('');

  function submit(event: SyntheticEvent<HTMLFormElement>) {
    event.preventDefault();
    try {
      void chat.submitElicitation(
        elicitationId,
        answerOf(schema, new FormData(event.currentTarget)),
      );
    } catch (error) {
      setProblem(describeError(error));
    }
  }

  return (
    <form className="question" aria-label="Question" autoComplete="off" onSubmit={submit}>
      <h2>{readable(message) || 'The agent needs an answer'}</h2>
      <div className="fields">
        {fieldsOf(schema).map((field, index) => (
          <label key={field.name} className={field.control}>
            {field.label}
            {field.control === 'json' && ' (JSON)'}
            <Control field={field} name={`field-${index}`} />
            {field.hint && <small className="muted">{field.hint}</small>}
          </label>
        ))}
      </div>
      <Problem text={problem} />
      <div className="actions">
        <button className="primary">Submit</button>
      </div>
    </form>
  );
}

function Control({ field, name }: { field: Field; name: string }) {
  const { control, choices, required, schema } = field;
  const common = { name, required, defaultValue: readable(schema.default) };
  const limit = (key: string) => (typeof schema[key] === 'number' ? schema[key] : undefined);

  switch (control) {
    case 'boolean':
      return <input name={name} type="checkbox" defaultChecked={schema.default === true} />;
    case 'choice':
      return (
        <select {...common} defaultValue={choices.indexOf(schema.default)}>
          <option value="">Choose…</option>
          {choices.map((choice, index) => (
            <option key={index} value={index}>
              {readable(choice)}
            </option>
          ))}
        </select>
      );
    case 'integer':
    case 'number': {
      const step = control === 'integer' ? 1 : 'any';
      return (
        <input
          {...common}
          type="number"
          step={step}
          min={limit('minimum')}
          max={limit('maximum')}
        />
      );
    }
    case 'string':
      return <input {...common} minLength={limit('minLength')} maxLength={limit('maxLength')} />;
    case 'json':
      return <textarea {...common} rows={2} spellCheck={false} />;
  }
}
