// Methods side by side against the exact curve.
import type { Comparison } from "@api/results_pb";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { simulations } from "../api/client";
import type { Reading } from "../api/source";
import { runScene, sampled } from "../api/table";
import { type Range, rangeOf } from "../figures/axis";
import { Chart, type Curve, Legend } from "../figures/chart";
import { firstChoices, shownColumns } from "../live/columns";
import { formatNumber, roundDown } from "../text";
import { palette, seriesColor } from "../theme";
import { Notice, Prose, Waiting } from "../ui/controls";
import { useLoaded } from "../ui/hooks";
import { ColumnChoice } from "./column_choice";
import { trackMethods, type Tracks, withMethod } from "./comparison";

const MOST_LISTED_COLUMNS = 3000;
const METHODS = [
  "euler",
  "semi_implicit_euler",
  "midpoint",
  "heun",
  "verlet",
  "stormer",
  "variational",
  "rk4",
  "abm4",
  "yoshida4",
  "backward_euler",
  "linearized_backward_euler",
  "implicit_midpoint",
  "lie_rk4",
  "lie_verlet",
  "dopri5",
  "dop853",
  "rodas",
  "radau",
  "auto",
];

function Curves({ tracks, column }: { tracks: Tracks; column: string }): JSX.Element {
  const { truth, truthName, methods } = tracks;
  const curves = methods.map(({ method, times, values }, index): Curve => ({
    label: method,
    x: times,
    y: values,
    color: seriesColor(index),
  }));
  const truths = new Map(truth.times.map((time, index) => [time, truth.values[index]]));
  const errors = curves.map((curve) => ({
    ...curve,
    y: curve.y.map((value, index) =>
      Math.abs((value ?? NaN) - (truths.get(curve.x[index] ?? NaN) ?? NaN)),
    ),
  }));
  const all: Curve[] = [
    ...curves,
    {
      label: truthName,
      x: truth.times,
      y: truth.values,
      color: palette.value.text,
      style: "dashed",
    },
  ];
  // A method that blows up leaves the picture, and does not flatten the others.
  const [low, high] = rangeOf([truth.values]);
  const [least, most] = rangeOf(all.map(({ y }) => y));
  const range: Range | undefined =
    low < high
      ? [Math.max(least, low - (high - low) / 2), Math.min(most, high + (high - low) / 2)]
      : undefined;
  return (
    <div class="pair">
      <section class="card">
        <header>
          <h2>{column}</h2>
          <Legend curves={all} />
        </header>
        <Chart title={`${column} under each method`} curves={all} yRange={range} />
      </section>
      <section class="card">
        <header>
          <h2>Error of {column}</h2>
        </header>
        <Chart title={`The error of ${column} under each method`} curves={errors} log />
      </section>
    </div>
  );
}

function Figures({ comparison }: { comparison: Comparison }): JSX.Element {
  return (
    <section class="card table">
      <table>
        <caption>
          Largest error of any state, against <Prose>{comparison.reference}</Prose>
        </caption>
        <thead>
          <tr>
            <th>Method</th>
            {["Error", "Order", "Drift", "Evaluations"].map((name) => (
              <th class="number">{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {comparison.methods.map(
            ({ method, failure, error, order, drift, evaluations }, index) => (
              <tr>
                <th scope="row">
                  <Legend curves={[{ label: method, color: seriesColor(index) }]} />
                </th>
                {failure ? (
                  <td colSpan={4} class="failure">
                    <Prose>{failure}</Prose>
                  </td>
                ) : (
                  [
                    formatNumber(error, 3),
                    order?.toFixed(2) ?? "–",
                    formatNumber(drift ?? NaN, 2),
                    evaluations.toLocaleString("en"),
                  ].map((cell) => <td class="number">{cell}</td>)
                )}
              </tr>
            ),
          )}
        </tbody>
      </table>
    </section>
  );
}

export function MethodsPane({ reading }: { reading: Reading }): JSX.Element {
  const { scene, model } = reading;
  const own = scene.integrator?.tableau ? ["tableau"] : [];
  const implicit = scene.strands.length > 0;
  const [methods, setMethods] = useState(
    implicit
      ? ["backward_euler", "linearized_backward_euler"]
      : [...own, "euler", "midpoint", "rk4"],
  );
  const [givenDt, setDt] = useState("");
  const [chosen, choose] = useState("");
  const span = Math.abs((model.until ?? model.start) - model.start);
  const dt = givenDt || scene.integrator?.dt || String(model.dt ?? roundDown(span / 100 || 1));

  const columns = useLoaded(
    async (signal) => {
      const { table } = await runScene(sampled(scene, model.start, model.start, 1), {
        last: true,
        signal,
      });
      const first =
        scene.exact.find(({ name }) => table.find(name) > 0)?.name ??
        firstChoices(table.columns, scene)[0];
      return [...new Set([first, ...shownColumns(table.columns).slice(0, MOST_LISTED_COLUMNS)])];
    },
    [reading],
  );
  const column = columns.value?.includes(chosen) ? chosen : columns.value?.[0];
  const ready = span > 0 && methods.length > 0;
  const tracks = useLoaded(
    async (signal) =>
      ready && column ? trackMethods(reading, methods, dt, column, signal) : undefined,
    [reading, methods, dt, column],
  );
  const compared = useLoaded(
    async (signal) => {
      if (!ready) return undefined;
      const request = { scene: withMethod(scene, own.at(0) ?? model.method, dt), methods };
      return (await simulations.compare(request, { signal })).comparison;
    },
    [reading, methods, dt],
  );

  if (span === 0)
    return (
      <Notice kind="info">
        To compare methods, give the scene an end: <code>time: {"{until: 10}"}</code>.
      </Notice>
    );
  const toggle = (method: string): void =>
    setMethods(
      methods.includes(method) ? methods.filter((other) => other !== method) : [...methods, method],
    );
  const offered = METHODS.filter((method) => scene.bodies.length > 0 || !method.startsWith("lie_"));
  const error = compared.error ?? tracks.error ?? columns.error;
  return (
    <>
      <section class="card choices">
        <div role="group" aria-label="Methods">
          {[...own, ...offered].map((method) => (
            <button
              type="button"
              class="chip"
              aria-pressed={methods.includes(method)}
              onClick={() => toggle(method)}
            >
              {method}
            </button>
          ))}
        </div>
        <div>
          <label>
            Step{" "}
            <input
              type="text"
              defaultValue={dt}
              key={dt}
              onChange={(event) => setDt(event.currentTarget.value.trim())}
            />
          </label>
          {columns.value && column && (
            <label>
              Show{" "}
              <ColumnChoice label="Show" names={columns.value} value={column} onChoose={choose} />
            </label>
          )}
          {(tracks.busy || compared.busy) && <Waiting label="Running" />}
        </div>
      </section>
      {error && <Notice kind="error">{error}</Notice>}
      {compared.value?.warnings.map((warning) => (
        <Notice kind="warning">{warning}</Notice>
      ))}
      {tracks.value && column && <Curves tracks={tracks.value} column={column} />}
      {compared.value && <Figures comparison={compared.value} />}
    </>
  );
}
