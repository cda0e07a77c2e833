// From a scene and a row of its samples to the things in a picture.
import type { Row, Table } from "../api/table";
import type { Scene, Spring } from "@api/scene_pb";
import type { Bindings } from "./bindings";
import {
  add,
  AXES,
  normalize,
  type Quaternion,
  rotate,
  scale,
  type Vector,
  vectorAt,
} from "./vector";

const MOST_TRAILS = 8;
const MOST_TRAIL_POINTS = 1500;

/** Anything that has a place: a particle, one of a strand, a body, or a pair such as `x2`, `y2`. */
interface Node {
  name: string;
  /** The names and the positions of its two or three columns. */
  names: string[];
  columns: number[];
}

export interface Solid {
  /** A `marker` is a body without a shape. It points along its x axis, and has no size. */
  shape: "box" | "sphere" | "marker";
  center: Vector;
  turn: Quaternion;
  /** Whole lengths along its axes. */
  size: Vector;
}

export interface Picture {
  geometry: Geometry;
  /** The places of the nodes, packed. */
  places: Float64Array;
  springs: [Vector, Vector][];
  bodies: Solid[];
  obstacles: Solid[];
  ground?: { point: Vector; normal: Vector };
  walls?: { min: Vector; max: Vector };
  trails: Vector[][];
  /** From the node that is being pulled to the hand. */
  pull?: [Vector, Vector];
}

type Reader<Value> = (row: Row, places: Float64Array) => Value;

function nodesOf(header: Table, spell: (column: string) => [string, string[]] | undefined): Node[] {
  const nodes: Node[] = [];
  for (const column of header.columns) {
    const spelling = spell(column);
    if (!spelling) continue;
    const names = spelling[1].filter((name) => header.find(name) >= 0);
    if (names.length < 2 || names[1] !== spelling[1][1]) continue;
    nodes.push({ name: spelling[0], names, columns: names.map((name) => header.find(name)) });
  }
  return nodes;
}

function mechanicalNodes(header: Table): Node[] {
  return nodesOf(header, (column) => {
    if (!column.endsWith(".x")) return undefined;
    const name = column.slice(0, -2);
    return [name, [column, `${name}.y`, `${name}.z`]];
  });
}

/** Equations have no geometry, but names such as `x2` and `y2`, or `x[i]` and `y[i]`, suggest one. */
function namedNodes(header: Table): Node[] {
  return nodesOf(header, (column) => {
    const suffix = /^x(\d*|_\w+|\[\d+\])$/.exec(column)?.[1];
    return suffix === undefined ? undefined : [column, [column, `y${suffix}`, `z${suffix}`]];
  });
}

/** `cloth[i+1][j]` as `cloth` and its two index expressions. */
function splitIndices(end: string): [string, string[]] {
  const indices: string[] = [];
  let depth = 0;
  for (const character of end) {
    if (character === "]") depth--;
    if (depth > 0) indices[indices.length - 1] += character;
    if (character === "[" && depth++ === 0) indices.push("");
  }
  return [end.split("[")[0].trim(), indices];
}

export class Geometry {
  readonly flat: boolean;
  /** Nodes that are drawn as dots. */
  readonly masses: number[] = [];
  /** Each is a run of nodes. */
  readonly strands: { first: number; count: number }[] = [];
  /** Nodes that are held, as far as this page knows. */
  readonly pinned = new Set<number>();
  /** The nodes that can be pulled. */
  readonly handles: number[] = [];
  /** Against gravity, or away from the ground. */
  readonly up: Vector;

  private readonly numbers: Map<string, number>;
  private readonly turns = new Map<number, number>();
  private readonly bodies: Reader<Solid>[] = [];
  private readonly obstacles: Reader<Solid>[];
  private readonly springs: Reader<[Vector, Vector]>[];
  private readonly surroundings: (row: Row) => Pick<Picture, "ground" | "walls">;
  private readonly trailed: Node[];

  /** Undefined if nothing in the scene has a place. */
  static of(scene: Scene, header: Table, bindings: Bindings, first: Row): Geometry | undefined {
    const mechanical = mechanicalNodes(header);
    const nodes = mechanical.length > 0 ? mechanical : namedNodes(header);
    return nodes.length > 0 ? new Geometry(nodes, scene, header, bindings, first) : undefined;
  }

  private constructor(
    readonly nodes: readonly Node[],
    scene: Scene,
    header: Table,
    private readonly bindings: Bindings,
    first: Row,
  ) {
    this.flat = nodes.every(({ columns }) => columns.length === 2);
    this.numbers = new Map(nodes.map(({ name }, number) => [name, number]));
    this.sortNodes(scene, header, first);
    this.springs = scene.springs.flatMap((spring) => this.readSpring(spring, first));
    const { ground, walls, spheres = [], gravity = [] } = scene.world ?? {};
    this.obstacles = spheres.map((sphere) => {
      const center = this.readPoint(this.numbers.get(sphere.attach), sphere.center);
      const radius = bindings.scalar(sphere.radius);
      return (row, places) => ({
        shape: "sphere",
        center: center(row, places),
        turn: [1, 0, 0, 0],
        size: scale([2, 2, 2], radius(row)),
      });
    });
    const [point, normal, min, max] = [ground?.point, ground?.normal, walls?.min, walls?.max].map(
      (vector) => bindings.vector(vector ?? []),
    );
    this.surroundings = (row) => ({
      ground: ground && { point: point(row), normal: normalize(normal(row)) },
      walls: walls && { min: min(row), max: max(row) },
    });
    const lift = [scale(bindings.vector(gravity)(first), -1), normal(first)].find(
      (vector) => vector.filter((entry) => entry !== 0 && Number.isFinite(entry)).length === 1,
    );
    this.up = lift?.every(Number.isFinite) ? normalize(lift) : AXES[2];
    const loose = [...this.masses, ...this.turns.keys()].filter((node) => !this.pinned.has(node));
    const few = loose.length <= (this.springs.length > 0 ? 2 : MOST_TRAILS);
    this.trailed = few && this.strands.length === 0 ? loose.map((node) => nodes[node]) : [];
  }

  /** Trails follow the first `pastCount` rows of `past`. */
  picture(row: Row, past: Table, pastCount = past.rows.length): Picture {
    const places = new Float64Array(3 * this.nodes.length);
    this.nodes.forEach(({ columns }, node) => {
      for (let axis = 0; axis < columns.length; axis++)
        places[3 * node + axis] = row[columns[axis]];
    });
    const trails = this.trailed.map(({ names }) => {
      const columns = names.map((name) => past.find(name));
      if (columns.includes(-1)) return [];
      return past.rows
        .slice(Math.max(0, pastCount - MOST_TRAIL_POINTS), pastCount)
        .map((old): Vector => [
          old[columns[0]],
          old[columns[1]],
          this.flat ? 0 : old[columns[2]] || 0,
        ]);
    });
    return {
      geometry: this,
      places,
      springs: this.springs.map((read) => read(row, places)),
      bodies: this.bodies.map((read) => read(row, places)),
      obstacles: this.obstacles.map((read) => read(row, places)),
      trails,
      ...this.surroundings(row),
    };
  }

  private sortNodes(scene: Scene, header: Table, first: Row): void {
    const byName = <Entry extends { name: string }>(list: Entry[]): Map<string, Entry> =>
      new Map(list.map((entry) => [entry.name, entry]));
    const [particles, strands, bodies] = [
      byName(scene.particles),
      byName(scene.strands),
      byName(scene.bodies),
    ] as const;
    let openStrand = "";
    this.nodes.forEach(({ name }, node) => {
      const stem = name.split("[")[0];
      const [strand, body] = [strands.get(stem), bodies.get(stem)];
      const index = Number(/\[(\d+)\]$/.exec(name)?.[1] ?? 0);
      if (strand) {
        const owner = name.slice(0, name.lastIndexOf("["));
        if (owner !== openStrand) this.strands.push({ first: node, count: 0 });
        openStrand = owner;
        this.strands[this.strands.length - 1].count++;
        const valueOf = (expression: string): number => this.bindings.scalar(expression)(first);
        if (index < valueOf(strand.pinned) || strand.pins.map(valueOf).includes(index)) {
          this.pinned.add(node);
        }
        if (!this.pinned.has(node)) this.handles.push(node);
      } else if (body) {
        this.turns.set(node, header.find(`${name}.qw`));
        const loops = body.count ? [`i in 0..(${body.count})-1`] : [];
        const { sphere = "", box = [] } = body.shape ?? {};
        // The sphere that it carries stands for a body without a shape.
        if (!body.shape && scene.world?.spheres.some(({ attach }) => attach === name)) return;
        const size = this.bindings.vector(sphere ? [sphere, sphere, sphere] : box, loops);
        this.bodies.push((row, places) => ({
          shape: sphere ? "sphere" : box.length > 0 ? "box" : "marker",
          center: vectorAt(places, node),
          turn: this.turnOf(node, row),
          size: scale(size(row, index), sphere ? 2 : 1),
        }));
      } else {
        this.masses.push(node);
        if (particles.has(stem)) this.handles.push(node);
        if (particles.get(stem)?.pinned) this.pinned.add(node);
      }
    });
  }

  private turnOf(node: number, row: Row): Quaternion {
    const w = this.turns.get(node) ?? -1;
    return w < 0 ? [1, 0, 0, 0] : [row[w], row[w + 1], row[w + 2], row[w + 3]];
  }

  /** A point in the frame of `node`, or in the world's. */
  private readPoint(node: number | undefined, offset: readonly string[]): Reader<Vector> {
    const read = this.bindings.vector(offset);
    if (node === undefined) return (row) => read(row);
    if (offset.length === 0) return (_, places) => vectorAt(places, node);
    return (row, places) => add(vectorAt(places, node), rotate(this.turnOf(node, row), read(row)));
  }

  /** One for each pass of the entry's loops, but for those whose ends were not fetched. */
  private readSpring(spring: Spring, first: Row): Reader<[Vector, Vector]>[] {
    const ends = spring.between.map(splitIndices);
    const passes = ends.flatMap(([, indices]) =>
      indices.map((index) => this.bindings.passes(index, spring.for)),
    );
    const readers: Reader<[Vector, Vector]>[] = [];
    for (let pass = 0; pass < Math.max(1, ...passes); pass++) {
      const nodes = ends.map(([stem, indices]) => {
        const values = indices.map((index) => this.bindings.scalar(index, spring.for)(first, pass));
        return this.numbers.get(stem + values.map((value) => `[${value}]`).join(""));
      });
      if (nodes.includes(undefined)) continue;
      const [a, b] = nodes.map((node, end) =>
        this.readPoint(node, spring.at.at(end)?.items.map(({ expression }) => expression) ?? []),
      );
      readers.push((row, places) => [a(row, places), b(row, places)]);
    }
    return readers;
  }
}
