// The frames of a session that this page has seen.
import { type Row, Table } from "../api/table";

const WIDEST_WHOLE_ROW = 3000;
const MOST_KEPT_COLUMNS = 300;
const MOST_ROWS = 36_000;
const MOST_VALUES = 12e6;

/** Of a wide row: what is not in an array, and the last strand's tip or an inner entry of an array. */
function keptPositions(columns: readonly string[]): number[] {
  const all = columns.map((_, position) => position);
  if (columns.length <= WIDEST_WHOLE_ROW) return all;
  const single = all.filter((position) => !columns[position].includes("["));
  const entries = columns.filter((name) => /^(?!_view).*\[/.test(name));
  const place = entries.findLast((name) => name.endsWith(".x"))?.slice(0, -1);
  const lowest = entries.filter((name) => !name.endsWith("'"));
  // The very middle of a square grid's entries lies on its edge.
  const stem = place ?? lowest.at(Math.floor(0.618 * lowest.length));
  const few = stem ? all.filter((position) => columns[position].startsWith(stem)) : [];
  return [...single.slice(0, MOST_KEPT_COLUMNS), ...few].sort((a, b) => a - b);
}

/** Its rows go in the run's direction of time. The oldest make way once it is full. */
export class History extends Table {
  /** Whether its rows have all the columns of a frame. */
  readonly whole: boolean;
  private readonly kept: number[];

  constructor(
    frameColumns: readonly string[],
    private readonly direction: number,
  ) {
    const kept = keptPositions(frameColumns);
    super(kept.map((position) => frameColumns[position]));
    this.kept = kept;
    this.whole = kept.length === frameColumns.length;
  }

  /** Takes the place of the frames at or after its time. */
  add(frame: Row): void {
    this.rows.length = this.countBefore(frame[0]);
    this.rows.push(this.narrowed(frame));
    const most = Math.min(MOST_ROWS, MOST_VALUES / this.kept.length);
    if (this.rows.length > most) this.rows.splice(0, Math.ceil(most / 10));
  }

  /** Puts frames from before the first one in front. */
  prepend(frames: Row[]): void {
    const first = this.rows[0][0] * this.direction;
    const earlier = frames.filter((frame) => frame[0] * this.direction < first);
    this.rows.unshift(...earlier.map((frame) => this.narrowed(frame)));
  }

  /** How many of its rows lie before `time`. */
  countBefore(time: number): number {
    let count = this.rows.length;
    while (count > 0 && this.rows[count - 1][0] * this.direction >= time * this.direction) count--;
    return count;
  }

  private narrowed(frame: Row): Row {
    return this.whole ? frame : Float64Array.from(this.kept, (position) => frame[position]);
  }
}
