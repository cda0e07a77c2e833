// The values of a scene's expressions. The page evaluates none: the server sends them as outputs of
// the `live_scene` that scene_file/live_scene.cc makes.
import type { Reading } from "../api/source";
import { isHidden, type Row, runScene, sampled, type Table } from "../api/table";
import type { Scene } from "@api/scene_pb";
import type { Vector } from "./vector";

/** NaN if the value is not known. `pass` counts the passes of the expression's loops. */
export type BoundExpression = (row: Row, pass?: number) => number;

interface Span {
  first: number;
  length: number;
}

function textOf(expression: string, loops: readonly string[]): string {
  return [expression, ...loops].join(" for ");
}

export class Bindings {
  private readonly spans = new Map<string, Span>();

  /** What `table` lacks is read from `constants`, whose table has one row. */
  constructor(
    scene: Scene,
    private readonly table: Table,
    private readonly constants?: Bindings,
  ) {
    const byStem = new Map<string, Span>();
    table.columns.forEach((name, first) => {
      if (!isHidden(name)) return;
      const stem = name.split("[")[0];
      const span = byStem.get(stem) ?? { first, length: 0 };
      span.length++;
      byStem.set(stem, span);
    });
    for (const { name, value } of scene.outputs) {
      const span = byStem.get(name.split("[")[0]);
      if (span) this.spans.set(value, span);
    }
  }

  /** A session that another client made lacks the outputs. Their starting values stand in. */
  static async constantsFor(
    scene: Scene,
    { liveScene, model }: Reading,
    signal: AbortSignal,
  ): Promise<Bindings | undefined> {
    if (scene.outputs.length >= liveScene.outputs.length) return undefined;
    const instant = sampled(liveScene, model.start, model.start, 1);
    return runScene(instant, { columns: ["_view*"], last: true, signal }).then(
      ({ table }) => (table.rows.length > 0 ? new Bindings(liveScene, table) : undefined),
      () => undefined,
    );
  }

  /** Whether frames carry the present value of `expression`. */
  isLive(expression: string): boolean {
    return this.spans.has(expression);
  }

  /** How many values `expression` has over its loops; 0 for a plain number. */
  passes(expression: string, loops: readonly string[]): number {
    const span = this.spans.get(textOf(expression, loops));
    return span?.length ?? this.constants?.passes(expression, loops) ?? 0;
  }

  scalar(expression: string, loops: readonly string[] = []): BoundExpression {
    const span = this.spans.get(textOf(expression, loops));
    if (span) return (row, pass = 0) => row[span.first + pass];
    const { constants } = this;
    if (!constants) {
      const number = Number(expression);
      return () => number;
    }
    const bound = constants.scalar(expression, loops);
    return (_, pass) => bound(constants.table.rows[0], pass);
  }

  /** Missing entries are 0. */
  vector(
    expressions: readonly string[],
    loops: readonly string[] = [],
  ): (row: Row, pass?: number) => Vector {
    const [x, y, z] = [0, 1, 2].map((axis) => this.scalar(expressions[axis] ?? "0", loops));
    return (row, pass) => [x(row, pass), y(row, pass), z(row, pass)];
  }
}
