// How the columns of a run are drawn.
import type { Scene } from "@api/scene_pb";
import { isHidden, type Row, Table } from "../api/table";
import { Bindings } from "../draw/bindings";
import { Geometry } from "../draw/geometry";

const SHORTEST_FIELD = 5;

/** An array of states or outputs, with one index or two. */
export interface Field {
  name: string;
  /** For each entry: the position of its column, and its indices. */
  columns: number[];
  i: number[];
  j: number[];
}

export interface Layout {
  /** It has the columns of a frame, and no rows. */
  header: Table;
  bindings: Bindings;
  geometry: Geometry | undefined;
  fields: Field[];
}

function fieldsOf(columns: readonly string[]): Field[] {
  const fields = new Map<string, Field>();
  columns.forEach((column, position) => {
    const match = /^([^[]+)\[(-?\d+)\](?:\[(-?\d+)\])?$/.exec(column);
    if (!match || isHidden(column)) return;
    const [, name, i, j] = match;
    const field = fields.get(name) ?? { name, columns: [], i: [], j: [] };
    fields.set(name, field);
    field.columns.push(position);
    field.i.push(Number(i));
    if (j) field.j.push(Number(j));
  });
  return [...fields.values()].filter((field) => field.columns.length >= SHORTEST_FIELD);
}

export function layOut(
  scene: Scene,
  columns: readonly string[],
  first: Row,
  constants?: Bindings,
): Layout {
  const header = new Table(columns);
  const bindings = new Bindings(scene, header, constants);
  const geometry = Geometry.of(scene, header, bindings, first);
  return { header, bindings, geometry, fields: geometry ? [] : fieldsOf(columns) };
}
