// The range of a chart's axis. uPlot gets numbers near 1, for it finds no ticks for extreme ones.
import { formatNumber } from "../text";

export type Values = readonly (number | null)[];
export type Range = [number, number];

export function rangeOf(lists: readonly Values[], start: Range = [Infinity, -Infinity]): Range {
  let [low, high] = start;
  for (const list of lists) {
    for (const value of list) {
      if (value === null || !Number.isFinite(value)) continue;
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  return [low, high];
}

export class Axis {
  /** In the plot's own numbers. */
  readonly range: Range;
  private readonly unit: number = 1;

  /** `margin` is a share of the range, added at both ends. */
  constructor(
    lists: readonly Values[],
    margin: number,
    readonly log = false,
    given?: Range,
  ) {
    let [low, high] = given ?? rangeOf(log ? lists.map((list) => this.place(list)) : lists);
    if (!(low <= high)) [low, high] = [0, 1];
    const size = Math.max(Math.abs(low), Math.abs(high));
    if (!log && size > 1e-300) this.unit = 10 ** Math.floor(Math.log10(size));
    [low, high] = [low / this.unit, high / this.unit];
    // Rounding errors are not magnified into a curve.
    const pad = high - low > 1e-9 ? margin * (high - low) : 0.5;
    this.range = log ? [Math.floor(low - 0.01), Math.ceil(high + 0.01)] : [low - pad, high + pad];
  }

  place(values: Values): (number | null)[] {
    return values.map((value) => {
      if (value === null) return null;
      const placed = this.log ? Math.log10(value) : value / this.unit;
      return Number.isFinite(placed) ? placed : null;
    });
  }

  label(tick: number): string {
    if (!this.log) return formatNumber(Math.abs(tick) < 1e-12 ? 0 : tick * this.unit, 11);
    return Number.isInteger(tick) ? formatNumber(Number(`1e${tick}`)) : "";
  }
}
