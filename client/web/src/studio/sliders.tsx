// A slider for each parameter of a session.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { LiveSession } from "../live/session";
import { formatNumber, roundDown } from "../text";
import { Button, Prose, toast } from "../ui/controls";

interface Knob {
  name: string;
  /** In the scene. */
  start: number;
  /** In the session. */
  value: number;
}

const MOST_KNOBS = 100;
const LONGEST_LIST = 12;

function knobsOf(session: LiveSession): Knob[] {
  const [layout, frame] = [session.layout.value, session.frame.value];
  return session.reading.model.parameters
    .filter(({ name }) => !session.scene.networks.some((network) => network.name === name))
    .filter(({ shape, values }) => shape.length < 2 && values.length <= LONGEST_LIST)
    .flatMap(({ name, shape, values, firstIndex }) =>
      values.map((start, entry) => {
        const full = shape.length > 0 ? `${name}[${Number(firstIndex.at(0) ?? 0) + entry}]` : name;
        const value =
          frame && layout?.bindings.isLive(full) ? layout.bindings.scalar(full)(frame) : start;
        return { name: full, start, value };
      }),
    )
    .slice(0, MOST_KNOBS);
}

/** The parameters that the session has other values for than its scene, and that follow no other. */
export function changedParameters(session: LiveSession): Record<string, number> {
  const stem = (name: string): string => name.split("[")[0].trim();
  const values = new Map(session.scene.parameters.map(({ name, value }) => [stem(name), value]));
  const follows = (name: string): boolean => {
    const value = values.get(stem(name));
    const entry = value?.items.at(parseInt(name.slice(name.indexOf("[") + 1))) ?? value;
    const words = entry?.expression.match(/[\p{L}_][\p{L}\p{N}_]*/gu) ?? [];
    return !session.touched.has(name) && words.some((word) => values.has(word));
  };
  const changed = knobsOf(session).filter(
    ({ name, start, value }) => value !== start && !follows(name),
  );
  return Object.fromEntries(changed.map(({ name, value }) => [name, value]));
}

function Slider({
  knob,
  session,
  onKeep,
}: {
  knob: Knob;
  session: LiveSession;
  onKeep: (values: Record<string, number>) => Promise<void>;
}): JSX.Element {
  const { name, start, value } = knob;
  // What the user has asked for, until the session shows it.
  const [wish, setWish] = useState<number>();
  const [refusal, setRefusal] = useState("");
  const [center, setCenter] = useState(start);
  const [typed, setTyped] = useState<string>();
  const [low, high, step] = useMemo(() => {
    const reach = center === 0 ? 1 : roundDown(Math.abs(center) * 5);
    return [center > 0 ? 0 : -reach, center < 0 ? 0 : reach, reach / 500];
  }, [center]);
  const live = session.layout.value?.bindings.isLive(name);
  if (wish === value) setWish(undefined);
  const shown = wish ?? value;

  const set = (next: number): void => {
    setWish(next);
    session.touched.add(name);
    void session.set({ [name]: next }).then((cause) => {
      setRefusal(cause);
      if (cause) return;
      session.wake();
      // A rewind may take it back, so the wish does not outstay the frame that should show it.
      if (live) setTimeout(() => setWish((last) => (last === next ? undefined : last)), 1000);
    });
  };
  const enter = (text: string): void => {
    setTyped(undefined);
    const next = text.trim() ? Number(text) : NaN;
    if (!Number.isFinite(next)) return toast(`${name} takes a plain number, such as 0.5 or 1e-3.`);
    if (next < low || next > high || Math.abs(next) < 10 * step) setCenter(next);
    set(next);
  };
  return (
    <div class="slider">
      <span class="name" title={name}>
        {name}
      </span>
      <input
        type="range"
        aria-label={name}
        min={low}
        max={high}
        step={step}
        value={shown}
        onInput={(event) => set(event.currentTarget.valueAsNumber)}
      />
      <input
        type="text"
        aria-label={`${name} as a number`}
        value={typed ?? formatNumber(shown, 5)}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onChange={(event) => enter(event.currentTarget.value)}
        onBlur={() => setTyped(undefined)}
      />
      {refusal && (
        <p class="refusal" role="alert">
          <Prose>{refusal}</Prose>{" "}
          <Button
            label="Run with this value"
            kind="link"
            onClick={() => onKeep({ [name]: shown })}
          />
        </p>
      )}
    </div>
  );
}

export function Sliders({
  session,
  onKeep,
}: {
  session: LiveSession;
  onKeep: (values: Record<string, number>) => Promise<void>;
}): JSX.Element | null {
  const knobs = knobsOf(session);
  if (knobs.length === 0) return null;
  const changed = changedParameters(session);
  const keep = (more: Record<string, number>): Promise<void> => onKeep({ ...changed, ...more });
  return (
    <section class="card sliders" aria-label="Parameters">
      <header>
        <h2>Parameters</h2>
        {Object.keys(changed).length > 0 && (
          <Button
            label="Write into the scene"
            kind="link"
            title="Runs it afresh, so that starting values follow too"
            onClick={() => keep({})}
          />
        )}
      </header>
      <div class="list">
        {knobs.map((knob) => (
          <Slider key={knob.name} knob={knob} session={session} onKeep={keep} />
        ))}
      </div>
    </section>
  );
}
