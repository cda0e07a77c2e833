// What an optimization found.
import type { FittedSeries, NamedValues, Optimum } from "@api/results_pb";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { rangeOf } from "../figures/axis";
import { Chart, type Curve, Legend } from "../figures/chart";
import { FilmView, useLoop } from "../figures/film_view";
import type { Film } from "../live/film";
import { formatNumber } from "../text";
import { palette, prefersStill, seriesColor } from "../theme";
import { IconButton } from "../ui/controls";

const LONGEST_LIST = 40;
const MOST_NAMED_EXPERIMENTS = 8;

function entryName({ name, shape, firstIndex, experiment }: NamedValues, entry: number): string {
  const width = Number(shape.at(1) ?? 1);
  const indices = [Math.floor(entry / width), entry % width].slice(0, shape.length);
  const suffix = indices
    .map((index, axis) => `[${index + Number(firstIndex.at(axis) ?? 0)}]`)
    .join("");
  return name + suffix + (experiment && ` (${experiment})`);
}

export function Parameters({ best, start }: { best: Optimum; start: NamedValues[] }): JSX.Element {
  const uncertain = best.standardErrors.length > 0;
  const rows = best.parameters.flatMap((parameter, index) => {
    const { name, values } = parameter;
    if (values.length > LONGEST_LIST) return [[name, "", `${values.length} numbers`, ""]];
    const first = start.find((other) => other.name === name)?.values;
    return values.map((value, entry) => {
      const error = best.standardErrors.at(index)?.values[entry] ?? NaN;
      return [
        entryName(parameter, entry),
        formatNumber(first?.[entry] ?? NaN, 6),
        formatNumber(value, 6),
        Number.isNaN(error) ? "unknown" : `± ${formatNumber(error, 2)}`,
      ];
    });
  });
  const headings = ["Start", "Best", ...(uncertain ? ["Standard error"] : [])];
  return (
    <section class="card table" tabIndex={0} aria-label="Parameters">
      <table>
        <thead>
          <tr>
            <th>Parameter</th>
            {headings.map((heading) => (
              <th class="number">{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([name, ...cells]) => (
            <tr>
              <th scope="row">
                <code>{name}</code>
              </th>
              {cells.slice(0, headings.length).map((cell) => (
                <td class="number">{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

/** `films` are the runs before and after. Without them, the model is known only where it was measured. */
export function FitCharts({
  series,
  films,
}: {
  series: FittedSeries[];
  films?: Film[];
}): JSX.Element {
  const chartOf = (name: string): JSX.Element => {
    const experiments = series.filter((one) => one.name === name);
    const whole = (film: Film): Pick<Curve, "x" | "y"> => ({
      x: film.table.times(),
      y: film.table.series(name),
    });
    const data = experiments.map(({ experiment, times, measured }, index): Curve => ({
      label: experiment || "measured",
      x: times,
      y: measured,
      color: seriesColor(films ? 1 : index),
      style: "dots",
    }));
    const models: Curve[] = films
      ? [
          { label: "before", ...whole(films[0]), color: palette.value.muted, style: "dashed" },
          { label: "fitted", ...whole(films[1]), color: seriesColor(0) },
        ]
      : experiments.map(({ times, fitted }, index) => ({
          label: "fitted",
          x: times,
          y: fitted,
          color: seriesColor(index),
        }));
    // A poor first guess leaves the picture, and does not flatten the data.
    const range = rangeOf([...data, ...models.slice(films ? 1 : 0)].map(({ y }) => y));
    return (
      <section class="card">
        <header>
          <h2>{name}</h2>
          <Legend curves={films ? [...data, ...models] : data.slice(0, MOST_NAMED_EXPERIMENTS)} />
        </header>
        <Chart
          title={`The fit of ${name} over its data`}
          curves={[...models, ...data]}
          yRange={range}
        />
      </section>
    );
  };
  return <div class="pair">{[...new Set(series.map(({ name }) => name))].map(chartOf)}</div>;
}

export function BeforeAndAfter({ films }: { films: Film[] }): JSX.Element {
  const [playing, setPlaying] = useState(!prefersStill());
  const [share, setShare] = useLoop(playing, 1);
  const { rows } = films[1].table;
  const scrub = (to: number): void => {
    setPlaying(false);
    setShare(to);
  };
  return (
    <>
      <div class="pair">
        {films.map((film, index) => (
          <section class="card" aria-label={index ? "After" : "Before"}>
            <header>
              <h2>{index ? "After" : "Before"}</h2>
              {film.failure && <span class="failure">{film.failure}</span>}
            </header>
            <FilmView film={film} share={share} peers={films} />
          </section>
        ))}
      </div>
      <div class="card transport">
        <IconButton
          icon={playing ? "pause" : "play"}
          label={playing ? "Pause" : "Play"}
          onClick={() => setPlaying(!playing)}
        />
        <div class="timeline">
          <input
            type="range"
            aria-label="Time"
            min={0}
            max={1}
            step={0.005}
            value={share}
            onInput={(event) => scrub(event.currentTarget.valueAsNumber)}
          />
          <span class="clock">
            t = {formatNumber(rows[Math.round(share * (rows.length - 1))][0])}
          </span>
        </div>
      </div>
    </>
  );
}
