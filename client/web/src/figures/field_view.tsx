// An array at one instant: a line for one index, and a map of colours for two.
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Row } from "../api/table";
import type { Field } from "../live/layout";
import { formatNumber } from "../text";
import { seriesColor } from "../theme";
import { type Range, rangeOf } from "./axis";
import { Chart } from "./chart";

/** From low to high. Lightness rises all the way, so the map also reads in grey. */
const RAMP = [
  [22, 27, 74],
  [53, 88, 214],
  [64, 184, 173],
  [255, 236, 150],
];

function ColorMap({
  field,
  values,
  range,
}: {
  field: Field;
  values: number[];
  range: Range;
}): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [[left, right], [bottom, top]] = useMemo(
    () => [rangeOf([field.i]), rangeOf([field.j])],
    [field],
  );
  const [width, height] = [right - left + 1, top - bottom + 1];
  useLayoutEffect(() => {
    const image = new ImageData(width, height);
    values.forEach((value, entry) => {
      const level = ((value - range[0]) / (range[1] - range[0]) || 0) * (RAMP.length - 1);
      const stop = Math.max(0, Math.min(Math.floor(level), RAMP.length - 2));
      const at = 4 * ((top - field.j[entry]) * width + field.i[entry] - left);
      RAMP[stop].forEach((low, channel) => {
        image.data[at + channel] = low + (level - stop) * (RAMP[stop + 1][channel] - low);
      });
      image.data[at + 3] = 255;
    });
    canvas.current?.getContext("2d")?.putImageData(image, 0, 0);
  });
  return (
    <div class="color-map">
      <canvas
        ref={canvas}
        width={width}
        height={height}
        role="img"
        aria-label={`The grid ${field.name}`}
      />
      <span class="hint">
        dark {formatNumber(range[0], 3)}, light {formatNumber(range[1], 3)}
      </span>
    </div>
  );
}

/** A line's range only grows, so that a change of size shows as one. */
export function FieldView({
  field,
  row,
  bare,
}: {
  field: Field;
  row: Row;
  bare?: boolean;
}): JSX.Element {
  const seen = useMemo((): { range?: Range } => ({}), [field]);
  const values = field.columns.map((column) => row[column]);
  const range = (seen.range = rangeOf([values], seen.range));
  if (field.j.length > 0)
    return <ColorMap field={field} values={values} range={rangeOf([values])} />;
  const curve = { label: field.name, x: field.i, y: values, color: seriesColor(0) };
  return <Chart title={`The array ${field.name}`} curves={[curve]} yRange={range} bare={bare} />;
}
