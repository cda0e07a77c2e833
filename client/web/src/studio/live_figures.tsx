// The picture and the plots of a session.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Row } from "../api/table";
import { rangeOf } from "../figures/axis";
import { Chart, type Curve } from "../figures/chart";
import { FieldView } from "../figures/field_view";
import { StageView } from "../figures/stage_view";
import { firstChoices, firstPhase, shownColumns } from "../live/columns";
import { SessionHand } from "../live/hand";
import type { LiveLayout, LiveSession } from "../live/session";
import { seriesColor } from "../theme";
import { ColumnChoice } from "./column_choice";

interface FigureProps {
  session: LiveSession;
  layout: LiveLayout;
  frame: Row;
}

function Main({
  session,
  layout: { geometry, fields, history },
  frame,
}: FigureProps): JSX.Element | null {
  const hand = useMemo(() => geometry && new SessionHand(session, geometry), [geometry]);
  const [chosen, choose] = useState(fields.at(0)?.name ?? "");
  const names = useMemo(() => fields.map(({ name }) => name), [fields]);
  const field = fields.find(({ name }) => name === chosen);
  const { stride } = session.selection;
  if (geometry) {
    return (
      <section class="card main">
        <StageView picture={geometry.picture(frame, history)} hand={hand} />
        {stride > 1 && <span class="hint top">One strand in {stride} is drawn</span>}
      </section>
    );
  }
  if (!field) return null;
  return (
    <section class="card main">
      <header data-caption={field.name}>
        <h2>Array</h2>
        <ColumnChoice label="Array" names={names} value={chosen} onChoose={choose} />
      </header>
      <FieldView field={field} row={frame} />
    </section>
  );
}

function TimePlot({ session, layout: { history }, frame }: FigureProps): JSX.Element {
  const all = useMemo(() => shownColumns(history.columns), [history]);
  const [names, setNames] = useState(() => firstChoices(history.columns, session.scene));
  const others = useMemo(() => all.filter((name) => !names.includes(name)), [all, names]);
  const x = history.times();
  const curves = names.map((label, index): Curve => ({
    label,
    x,
    y: history.series(label),
    color: seriesColor(index),
    style: "led",
  }));
  const { until = frame[0] } = session.reading.model;
  return (
    <section class="card time">
      <header data-caption={`${names.join(", ")} over time`}>
        <h2>Time</h2>
        {curves.map(({ label, color }) => (
          <button
            type="button"
            class="chip"
            aria-label={`Remove ${label} from the plot`}
            onClick={() => setNames(names.filter((name) => name !== label))}
          >
            <i class="swatch" style={{ color }} />
            {label} <span aria-hidden="true">×</span>
          </button>
        ))}
        {others.length > 0 && (
          <ColumnChoice
            label="Add a curve"
            names={others}
            value=""
            onChoose={(name) => setNames([...names, name])}
          />
        )}
      </header>
      <Chart
        title={`${names.join(", ")} over time`}
        curves={curves}
        xRange={rangeOf([[x[0], frame[0], until]])}
      />
    </section>
  );
}

function PhasePlot({ session, layout: { history } }: FigureProps): JSX.Element | null {
  const all = useMemo(() => shownColumns(history.columns), [history]);
  const [axes, setAxes] = useState(() => firstPhase(history.columns, session.scene));
  if (!axes) return null;
  const [x, y] = axes;
  const curve: Curve = {
    label: y,
    x: history.series(x),
    y: history.series(y),
    color: seriesColor(2),
    style: "led",
  };
  return (
    <section class={`card phase ${x.length > 9 ? "long-names" : ""}`}>
      <header data-caption={`${y} against ${x}`}>
        <h2>Phase</h2>
        <ColumnChoice
          label="Vertical axis"
          names={all}
          value={y}
          onChoose={(name) => setAxes([x, name])}
        />
        <span class="muted">vs</span>
        <ColumnChoice
          label="Horizontal axis"
          names={all}
          value={x}
          onChoose={(name) => setAxes([name, y])}
        />
      </header>
      <Chart title={`${y} against ${x}`} curves={[curve]} parametric />
    </section>
  );
}

export function LiveFigures({ session, layout }: Omit<FigureProps, "frame">): JSX.Element | null {
  const frame = session.frame.value;
  if (!frame) return null;
  const props = { session, layout, frame };
  return (
    <>
      <Main {...props} />
      <TimePlot {...props} />
      <PhasePlot {...props} />
    </>
  );
}
