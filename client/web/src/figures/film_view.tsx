// A finished run at one of its frames.
import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { Bounds } from "../draw/camera";
import { firstChoices } from "../live/columns";
import type { Film } from "../live/film";
import { seriesColor } from "../theme";
import { rangeOf } from "./axis";
import { Chart } from "./chart";
import { FieldView } from "./field_view";
import { StageView } from "./stage_view";

const LOOP_MILLISECONDS = 4000;
const REST_MILLISECONDS = 1000;

/** A share from 0 to 1 that loops while it is `running`, and a way to set it. */
export function useLoop(running: boolean, rest: number): [number, (share: number) => void] {
  const [share, setShare] = useState(rest);
  useEffect(() => {
    if (!running) return;
    const start = performance.now();
    let request = requestAnimationFrame(function tick() {
      const elapsed = (performance.now() - start) % (LOOP_MILLISECONDS + REST_MILLISECONDS);
      setShare(Math.min(1, elapsed / LOOP_MILLISECONDS));
      request = requestAnimationFrame(tick);
    });
    return () => cancelAnimationFrame(request);
  }, [running]);
  return [share, setShare];
}

export function boundsOf(films: readonly Film[]): Bounds {
  const bounds = new Bounds();
  for (const { layout, table } of films) {
    // Hair often starts standing on end, which should not make the rest small.
    const skipped = (layout.geometry?.strands.length ?? 0) > 1 ? table.rows.length >> 1 : 0;
    for (const row of table.rows.slice(skipped)) {
      if (layout.geometry) bounds.includePicture(layout.geometry.picture(row, table, 0), true);
    }
  }
  return bounds;
}

interface FilmProps {
  film: Film;
  /** How far into it, from 0 to 1. */
  share: number;
  /** The films that are drawn to the same scale, this one among them. */
  peers?: readonly Film[];
  bare?: boolean;
}

export function FilmView({ film, share, peers, bare }: FilmProps): JSX.Element {
  const { table, layout, scene } = film;
  const bounds = useMemo(() => boundsOf(peers ?? [film]), [film, peers]);
  const count = 1 + Math.round(share * (table.rows.length - 1));
  const row = table.rows[count - 1];
  if (layout.geometry) {
    return (
      <StageView picture={layout.geometry.picture(row, table, count)} bounds={bounds} bare={bare} />
    );
  }
  if (layout.fields.length > 0) return <FieldView field={layout.fields[0]} row={row} bare={bare} />;
  const names = firstChoices(table.columns, scene);
  const times = table.times();
  const curves = names.map((label, index) => ({
    label,
    x: times.slice(0, count),
    y: table.series(label).slice(0, count),
    color: seriesColor(index),
    style: "led" as const,
  }));
  const all = (peers ?? [film]).flatMap((peer) => names.map((name) => peer.table.series(name)));
  return (
    <Chart
      title={`${names.join(", ")} over time`}
      curves={curves}
      xRange={rangeOf([times])}
      yRange={rangeOf(all)}
      bare={bare}
    />
  );
}
