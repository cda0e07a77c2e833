// Tables of samples, and how they arrive.
import { clone, create } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import type { SampleChunk } from "@api/samples_pb";
import { type Scene, SceneSchema, TimeSchema } from "@api/scene_pb";
import { codeOf, simulations } from "./client";

/** The values of one sample. Entry 0 is the time. */
export type Row = Float64Array;

/** Outputs that exist only to be drawn. See `live_scene` in scene_service.proto. */
export function isHidden(column: string): boolean {
  return column.startsWith("_view");
}

export class Table {
  readonly rows: Row[] = [];
  private readonly positions: Map<string, number>;

  constructor(readonly columns: readonly string[]) {
    this.positions = new Map(columns.map((name, position) => [name, position]));
  }

  /** The position of a column, or -1. */
  find(name: string): number {
    return this.positions.get(name) ?? -1;
  }

  /** A column's values, with null for what is not finite. */
  series(name: string): (number | null)[] {
    const position = this.find(name);
    return this.rows.map((row) => (Number.isFinite(row[position]) ? row[position] : null));
  }

  times(): number[] {
    return this.rows.map((row) => row[0]);
  }
}

/** Joins a stream's chunks into its header and its rows. */
export class ChunkJoiner {
  readonly columns: string[] = [];
  private row: Row | undefined;
  private filled = 0;

  /** Returns the rows that `chunk` completes. */
  add(chunk: SampleChunk | undefined): Row[] {
    const rows: Row[] = [];
    for (const name of chunk?.columns ?? []) this.columns.push(name);
    for (const value of chunk?.values ?? []) {
      this.row ??= new Float64Array(this.columns.length);
      this.row[this.filled++] = value;
      if (this.filled < this.row.length) continue;
      rows.push(this.row);
      [this.row, this.filled] = [undefined, 0];
    }
    return rows;
  }
}

export interface Outcome {
  table: Table;
  /** Why the simulation stopped short. The table holds the samples up to then. */
  failure?: string;
}

export interface RunOptions {
  columns?: string[];
  last?: boolean;
  signal?: AbortSignal;
  /** After this long, what has arrived is the result. */
  patienceMs?: number;
}

const MOST_VALUES = 50e6;

export async function runScene(scene: Scene, options: RunOptions = {}): Promise<Outcome> {
  const joiner = new ChunkJoiner();
  const rows: Row[] = [];
  let failure: string | undefined;
  try {
    const stream = simulations.run(
      { scene, columns: options.columns, last: options.last },
      { signal: options.signal, timeoutMs: options.patienceMs },
    );
    for await (const message of stream) {
      for (const row of joiner.add(message.samples)) rows.push(row);
      if (rows.length * joiner.columns.length > MOST_VALUES) {
        throw new Error("The run is past the page's limit of 50 million values. Use `hooke run`.");
      }
    }
  } catch (error) {
    const code = codeOf(error);
    if (code === Code.Aborted) failure = (error as { rawMessage: string }).rawMessage;
    else if (code !== Code.DeadlineExceeded) throw error;
  }
  const table = new Table(joiner.columns);
  for (const row of rows) table.rows.push(row);
  return { table, failure };
}

/** A copy of `scene` that runs to `until` with about `count` samples. */
export function sampled(scene: Scene, start: number, until: number, count: number): Scene {
  const copy = clone(SceneSchema, scene);
  copy.sourceText = "";
  // A cost or a fit may name times past the new end.
  copy.optimize = undefined;
  copy.time ??= create(TimeSchema);
  copy.time.until = String(until);
  copy.time.every = until === start ? "" : String(Math.abs(until - start) / count);
  return copy;
}
