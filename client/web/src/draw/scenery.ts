// The lines that both painters draw, in the world's coordinates.
import { roundDown } from "../text";
import type { Camera } from "./camera";
import type { Picture, Solid } from "./geometry";
import { add, AXES, cross, dot, normalize, rotate, scale, tangents, type Vector } from "./vector";

export type Segment = [Vector, Vector];

/** Draws pictures on a canvas of its own. */
export interface Painter {
  readonly canvas: HTMLCanvasElement;
  paint(picture: Picture, camera: Camera): void;
  dispose(): void;
}

const MOST_COILED_SPRINGS = 40;

/** The spacing of the grid. */
export function gridSpacing(camera: Camera): number {
  return roundDown((0.5 * camera.radius) / camera.zoom);
}

/** The radius of a mass's dot, in pixels. */
export function dotRadius({ geometry }: Picture, camera: Camera): number {
  const largest = Math.min(7, camera.height / 30);
  return Math.max(1.5, largest / Math.max(1, (geometry.masses.length / 8) ** 0.3));
}

/** A body as it is drawn: one without a shape, or too small to see, gets a size on the screen. */
export function visible(body: Solid, camera: Camera, count: number): Solid {
  const least = Math.min(count > 20 ? 12 : 54, camera.height / 5) / camera.pixelsPerUnit;
  const longest = Math.max(...body.size);
  if (body.shape === "marker" || !(longest > 0)) {
    return { ...body, shape: "marker", size: scale([1, 0.6, 0.2], least) };
  }
  return longest < least / 3 ? { ...body, size: scale(body.size, least / 3 / longest) } : body;
}

export function boxEdges({ center, turn, size }: Omit<Solid, "shape">): Segment[] {
  const corner = (bits: number): Vector => {
    const [x, y, z] = size.map((length, axis) => ((bits >> axis) & 1 ? length : -length) / 2);
    return add(center, rotate(turn, [x, y, z]));
  };
  return [0, 1, 2, 3, 4, 5, 6, 7].flatMap((bits) =>
    [1, 2, 4]
      .filter((bit) => !(bits & bit))
      .map((bit): Segment => [corner(bits), corner(bits | bit)]),
  );
}

export function wallEdges({ walls }: Picture): Segment[] {
  if (!walls) return [];
  const size = add(walls.max, walls.min, -1);
  return boxEdges({ center: add(walls.min, size, 0.5), turn: [1, 0, 0, 0], size });
}

/** Three great circles, which show how a ball turns. */
export function sphereRings({ center, turn, size }: Solid): Segment[] {
  return AXES.flatMap((axis) => {
    const [u, v] = tangents(axis).map((tangent) => scale(rotate(turn, tangent), 0.504 * size[0]));
    const at = (step: number): Vector =>
      add(add(center, u, Math.cos((step * Math.PI) / 20)), v, Math.sin((step * Math.PI) / 20));
    return Array.from({ length: 40 }, (_, step): Segment => [at(step), at(step + 1)]);
  });
}

/** A disc of squares on the ground, or under the picture if there is none. It is fixed to the world. */
export function floorGrid(picture: Picture, camera: Camera): Segment[] {
  const { up } = picture.geometry;
  const { point, normal } = picture.ground ?? {
    point: scale(up, camera.floor),
    normal: up,
  };
  const spacing = gridSpacing(camera);
  const reach = 1.3 * camera.radius * Math.min(1.5, 1 / camera.zoom);
  const middle = add(camera.center, normal, dot(add(point, camera.center, -1), normal));
  const [u, v] = tangents(normal);
  const lines: Segment[] = [];
  for (const [across, along] of [
    [u, v],
    [v, u],
  ]) {
    const here = dot(middle, across);
    const first = Math.ceil((here - reach) / spacing) * spacing - here;
    for (let offset = first; offset < reach && lines.length < 200; offset += spacing) {
      const half = Math.sqrt(Math.max(0, reach ** 2 - offset ** 2));
      const foot = add(middle, across, offset);
      lines.push([add(foot, along, -half), add(foot, along, half)]);
    }
  }
  return lines;
}

export function joined(points: readonly Vector[]): Segment[] {
  return points.slice(1).map((point, index) => [points[index], point]);
}

/** Zigzags that face the camera if the springs are few, and otherwise straight lines. */
export function springLines({ springs }: Picture, camera: Camera): Segment[] {
  if (springs.length > MOST_COILED_SPRINGS) return springs;
  return springs.flatMap(([from, to]) => {
    const way = add(to, from, -1);
    const side = normalize(cross(way, camera.basis[2]));
    if (!Number.isFinite(side[0])) return [];
    const width = Math.min(7 / camera.pixelsPerUnit, Math.hypot(...way) / 16);
    const points = [from, add(from, way, 0.2)];
    for (let turn = 0; turn < 16; turn++) {
      points.push(
        add(add(from, way, 0.2 + (0.6 * (turn + 0.5)) / 16), side, turn % 2 ? width : -width),
      );
    }
    return joined([...points, add(from, way, 0.8), to]);
  });
}

/** The width of a strand, in pixels. */
export function strandWidth({ geometry }: Picture): number {
  const count = geometry.strands.length;
  return count <= 5 ? 3 : count <= 100 ? 1.6 : 1;
}
