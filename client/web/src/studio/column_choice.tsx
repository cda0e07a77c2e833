import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

interface ChoiceProps {
  label: string;
  names: readonly string[];
  /** Empty makes it a menu that adds something. */
  value: string;
  onChoose: (name: string) => void;
}

/** It may hold thousands of names beside a plot that changes with every frame, so it is kept. */
export function ColumnChoice({ label, names, value, onChoose }: ChoiceProps): JSX.Element {
  const latest = useMemo(() => ({ onChoose }), []);
  latest.onChoose = onChoose;
  return useMemo(
    () => (
      <select
        class={value ? "" : "adder"}
        aria-label={label}
        value={value}
        onChange={(event) => latest.onChoose(event.currentTarget.value)}
      >
        {!value && (
          <option value="" disabled>
            + add
          </option>
        )}
        {names.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    ),
    [names, value],
  );
}
