type Props<Option> = {
  label: string;
  options: readonly Option[];
  value: Option;
  onChange: (option: Option) => void;
};

/** A row of buttons of which one is pressed. */
export function Segments<Option extends string>({
  label,
  options,
  value,
  onChange,
}: Props<Option>) {
  return (
    <div className="segments" role="group" aria-label={label}>
      {options.map((option) => (
        <button key={option} aria-pressed={option === value} onClick={() => onChange(option)}>
          {option}
        </button>
      ))}
    </div>
  );
}
