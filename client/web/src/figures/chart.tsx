// Curves on two axes. Each curve has its own abscissae, so one chart serves time, phase and data.
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { formatNumber } from "../text";
import { palette } from "../theme";
import { Axis, type Range, type Values } from "./axis";

export interface Curve {
  label: string;
  x: Values;
  y: Values;
  color: string;
  /** `led` is a line with a dot at its end. */
  style?: "dashed" | "dots" | "led";
}

export interface ChartProps {
  /** For those who cannot see it. */
  title: string;
  curves: Curve[];
  xRange?: Range;
  yRange?: Range;
  log?: boolean;
  /** Whether the curves may turn back, as in a phase plot. */
  parametric?: boolean;
  /** Without axes. */
  bare?: boolean;
}

type Points = [(number | null)[], (number | null)[]];

interface Drawn {
  x: Axis;
  y: Axis;
  points: Points[];
}

function pathsOf(plot: uPlot, [xs, ys]: Points, style: Curve["style"]): uPlot.Series.Paths {
  const [stroke, fill] = [new Path2D(), new Path2D()];
  // A canvas drops a line whose end is very far off.
  const pixel = (value: number, axis: string): number =>
    Math.max(-1e5, Math.min(1e5, plot.valToPos(value, axis, true)));
  let down = false;
  xs.forEach((x, index) => {
    const y = ys[index];
    if (x !== null && y !== null) {
      const [left, top] = [pixel(x, "x"), pixel(y, "y")];
      if (down && style !== "dots") stroke.lineTo(left, top);
      else stroke.moveTo(left, top);
      if (style === "dots" || (style === "led" && index === xs.length - 1)) {
        fill.moveTo(left, top);
        fill.arc(left, top, 3.25 * devicePixelRatio, 0, 2 * Math.PI);
      }
    }
    down = x !== null && y !== null;
  });
  return { stroke, fill };
}

function optionsOf({ curves, bare }: ChartProps, drawn: () => Drawn): uPlot.Options {
  const { muted, grid, font } = palette.value;
  const axis = (name: "x" | "y"): uPlot.Axis => ({
    show: !bare,
    stroke: muted,
    font,
    grid: { stroke: grid, width: 1 },
    ticks: { show: false },
    space: name === "x" ? 64 : 30,
    size: (_, labels: string[] | null) =>
      name === "x"
        ? 26
        : Math.max(44, 18 + 6.8 * Math.max(...(labels ?? []).map(({ length }) => length))),
    values: (_, ticks) => ticks.map((tick) => drawn()[name].label(tick)),
  });
  return {
    mode: 2,
    width: 100,
    height: 100,
    padding: bare ? [14, 14, 14, 14] : [10, 16, 0, 0],
    pxAlign: false,
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { time: false, range: () => drawn().x.range },
      y: { range: () => drawn().y.range },
    },
    axes: [axis("x"), axis("y")],
    series: [
      {},
      ...curves.map(({ color, style }, index): uPlot.Series => ({
        stroke: color,
        fill: color,
        width: style === "dashed" ? 1.25 : 1.75,
        dash: style === "dashed" ? [5 * devicePixelRatio, 4 * devicePixelRatio] : [],
        facets: [
          { scale: "x", auto: true },
          { scale: "y", auto: true },
        ],
        paths: (plot) => pathsOf(plot, drawn().points[index], style),
      })),
    ],
  };
}

/** Describes the point that is nearest to the pointer. */
function readOut(plot: uPlot, curves: Curve[], { points }: Drawn, event: PointerEvent): string {
  const { left, top } = plot.over.getBoundingClientRect();
  let [text, least] = ["", 40];
  curves.forEach(({ label, x, y }, curve) => {
    points[curve][0].forEach((placed, index) => {
      const distance = Math.hypot(
        plot.valToPos(placed ?? NaN, "x") - (event.clientX - left),
        plot.valToPos(points[curve][1][index] ?? NaN, "y") - (event.clientY - top),
      );
      if (!(distance < least)) return;
      least = distance;
      text = `${label} = ${formatNumber(y[index] ?? NaN, 6)} at ${formatNumber(x[index] ?? NaN, 5)}`;
    });
  });
  return text;
}

export function Chart(props: ChartProps): JSX.Element {
  const { curves, title, bare } = props;
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const [readout, setReadout] = useState("");
  const x = new Axis(
    curves.map((curve) => curve.x),
    props.parametric ? 0.06 : 0.01,
    false,
    props.xRange,
  );
  const y = new Axis(
    curves.map((curve) => curve.y),
    0.06,
    props.log,
    props.yRange,
  );
  const drawn = useRef<Drawn>({ x, y, points: [] });
  drawn.current = { x, y, points: curves.map((curve) => [x.place(curve.x), y.place(curve.y)]) };
  const data = [null, ...drawn.current.points] as unknown as uPlot.AlignedData;

  useLayoutEffect(() => {
    const element = host.current;
    if (!element) return;
    const made = (plot.current = new uPlot(
      optionsOf(props, () => drawn.current),
      data,
      element,
    ));
    const resizes = new ResizeObserver(() => {
      const { clientWidth: width, clientHeight: height } = element;
      if (width > 0 && height > 0) made.setSize({ width, height });
    });
    resizes.observe(element);
    return () => {
      resizes.disconnect();
      made.destroy();
    };
  }, [curves.map(({ color, style }) => `${color} ${style}`).join(), palette.value]);
  useLayoutEffect(() => plot.current?.setData(data));

  const point = (event: PointerEvent): void => {
    if (plot.current && !bare) setReadout(readOut(plot.current, curves, drawn.current, event));
  };
  return (
    <div
      class="chart"
      role="img"
      aria-label={title}
      onPointerMove={point}
      onPointerLeave={() => setReadout("")}
    >
      <div ref={host} />
      {readout && <span class="readout">{readout}</span>}
    </div>
  );
}

export function Legend({
  curves,
}: {
  curves: Pick<Curve, "label" | "color" | "style">[];
}): JSX.Element {
  return (
    <span class="legend">
      {curves.map(({ label, color, style }) => (
        <span>
          <i class={`swatch ${style ?? ""}`} style={{ color }} />
          {label}
        </span>
      ))}
    </span>
  );
}
