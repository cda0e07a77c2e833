// Paints on a 2D canvas: flat scenes, the gallery's pictures, and 3D where WebGL is missing.
import { palette, seriesColor } from "../theme";
import { type Camera, EYE_DISTANCE } from "./camera";
import type { Picture, Solid } from "./geometry";
import {
  dotRadius,
  floorGrid,
  gridSpacing,
  joined,
  type Painter,
  type Segment,
  springLines,
  strandWidth,
  visible,
  wallEdges,
} from "./scenery";
import { add, AXES, dot, normalize, rotate, scale, type Vector, vectorAt } from "./vector";

/** Sizes `canvas` for the screen, and gives its context with CSS pixels for units. */
export function sizedContext(
  canvas: HTMLCanvasElement,
  width: number,
  height: number,
): CanvasRenderingContext2D {
  const [columns, rows] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== columns || canvas.height !== rows) {
    [canvas.width, canvas.height] = [columns, rows];
  }
  const context = canvas.getContext("2d");
  if (!context) throw new Error("This browser cannot draw on a canvas.");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.lineCap = context.lineJoin = "round";
  return context;
}

class Brush {
  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly camera: Camera,
  ) {}

  lines(segments: readonly Segment[], color: string, width: number, alpha = 1): void {
    const { context, camera } = this;
    context.beginPath();
    let pen: Vector | undefined;
    for (const [from, to] of segments) {
      if (from !== pen) {
        const [x, y] = camera.project(from);
        context.moveTo(x, y);
      }
      const [x, y] = camera.project((pen = to));
      context.lineTo(x, y);
    }
    Object.assign(context, { strokeStyle: color, lineWidth: width, globalAlpha: alpha });
    context.stroke();
    context.globalAlpha = 1;
  }

  disc(center: Vector, pixels: number, fill: string, outline: string): void {
    const { context } = this;
    const [x, y] = this.camera.project(center);
    if (!(pixels > 0)) return;
    context.beginPath();
    context.arc(x, y, pixels, 0, 2 * Math.PI);
    Object.assign(context, { fillStyle: fill, strokeStyle: outline, lineWidth: 1.5 });
    context.fill();
    context.stroke();
  }

  polygon(corners: readonly Vector[], fill: string, alpha: number): void {
    const { context } = this;
    context.beginPath();
    for (const [x, y] of corners.map((corner) => this.camera.project(corner))) context.lineTo(x, y);
    Object.assign(context, { fillStyle: fill, globalAlpha: alpha });
    context.fill();
    context.globalAlpha = 1;
  }

  /** The faces that look at the eye, darker as they turn from a lamp above it. */
  private box({ center, size, turn }: Solid, fill: string): void {
    const [right, up, toward] = this.camera.basis;
    const eye = add(this.camera.center, toward, EYE_DISTANCE * this.camera.radius);
    const lamp = normalize(add(add(toward, up), right, -0.5));
    const halves = AXES.map((axis, index) => rotate(turn, scale(axis, size[index] / 2)));
    halves.forEach((half, index) => {
      const outward = scale(half, Math.sign(dot(half, add(eye, center, -1))));
      const middle = add(center, outward);
      if (dot(outward, add(eye, middle, -1)) <= 0) return;
      const [u, v] = [halves[(index + 1) % 3], halves[(index + 2) % 3]];
      const corners = [
        [1, 1],
        [1, -1],
        [-1, -1],
        [-1, 1],
      ].map(([a, b]) => add(add(middle, u, a), v, b));
      this.polygon(corners, fill, 1);
      this.polygon(corners, "#000", 0.35 * (1 - Math.max(0, dot(normalize(outward), lamp))));
    });
  }

  solid(solid: Solid, fill: string, outline: string): void {
    const { shape, center, size, turn } = solid;
    if (shape === "sphere") {
      this.disc(center, (size[0] / 2) * this.camera.project(center)[2], fill, outline);
    } else if (shape === "box") {
      this.box(solid, fill);
    } else {
      const [length, span] = [size[0] / 2, size[1] / 2];
      const dart: Vector[] = [
        [length, 0, 0],
        [-length, span, 0],
        [-length / 2, 0, 0],
        [-length, -span, 0],
      ];
      const corners = dart.map((corner) => add(center, rotate(turn, corner)));
      this.polygon(corners, fill, 1);
      this.lines(joined([...corners, corners[0]]), fill, 1.5);
    }
  }
}

function paperGrid(camera: Camera): Segment[] {
  const spacing = gridSpacing(camera);
  const [left, top] = camera.unproject(0, 0, camera.center);
  const [right, bottom] = camera.unproject(camera.width, camera.height, camera.center);
  const marks = (low: number, high: number): number[] =>
    Array.from(
      { length: Math.min(200, Math.ceil((high - low) / spacing) + 1) },
      (_, index) => (Math.ceil(low / spacing) + index) * spacing,
    );
  return [
    ...marks(left, right).map((x): Segment => [
      [x, top, 0],
      [x, bottom, 0],
    ]),
    ...marks(bottom, top).map((y): Segment => [
      [left, y, 0],
      [right, y, 0],
    ]),
  ];
}

/** Obstacles, bodies and strands, each as a whole. */
function paintBackToFront(picture: Picture, camera: Camera, brush: Brush): void {
  const { obstacles, bodies, geometry, places } = picture;
  const colors = palette.value;
  const things: { depth: number; paint: () => void }[] = [];
  const put = (at: Vector, paint: () => void): void =>
    void things.push({ depth: dot(at, camera.basis[2]), paint });
  for (const obstacle of obstacles)
    put(obstacle.center, () => brush.solid(obstacle, colors.solid, colors.solid));
  bodies.forEach((body, index) => {
    put(body.center, () =>
      brush.solid(visible(body, camera, bodies.length), seriesColor(index), colors.surface),
    );
  });
  const many = geometry.strands.length > 100;
  geometry.strands.forEach(({ first, count }, index) => {
    const points = Array.from({ length: count }, (_, step) => vectorAt(places, first + step));
    const color = many && index % 2 ? colors.strandTip : colors.strand;
    put(points[count >> 1], () =>
      brush.lines(joined(points), color, strandWidth(picture), many ? 0.7 : 1),
    );
  });
  for (const { paint } of things.sort((a, b) => a.depth - b.depth)) paint();
}

export class CanvasPainter implements Painter {
  constructor(readonly canvas = document.createElement("canvas")) {}

  paint(picture: Picture, camera: Camera): void {
    const { geometry, places, ground } = picture;
    const colors = palette.value;
    const brush = new Brush(sizedContext(this.canvas, camera.width, camera.height), camera);
    brush.lines(camera.flat ? paperGrid(camera) : floorGrid(picture, camera), colors.grid, 1);
    if (ground && camera.flat) {
      const { point, normal } = ground;
      const along: Vector = [normal[1], -normal[0], 0];
      const far =
        Math.hypot(...add(point, camera.center, -1)) +
        (camera.width + camera.height) / camera.pixelsPerUnit;
      const edge: Segment = [add(point, along, -far), add(point, along, far)];
      brush.polygon(
        [...edge, add(edge[1], normal, -far), add(edge[0], normal, -far)],
        colors.solid,
        0.5,
      );
      brush.lines([edge], colors.muted, 1.5);
    }
    brush.lines(wallEdges(picture), colors.muted, 1.5);
    picture.trails.forEach((trail, index) =>
      brush.lines(joined(trail), seriesColor(index), 1.5, 0.55),
    );
    brush.lines(
      springLines(picture, camera),
      colors.muted,
      picture.springs.length > 100 ? 0.75 : 1.5,
    );
    paintBackToFront(picture, camera, brush);
    const radius = dotRadius(picture, camera);
    geometry.masses.forEach((node, index) => {
      const color = seriesColor(
        picture.trails.length > 0 && geometry.pinned.size === 0 ? index : 0,
      );
      brush.disc(vectorAt(places, node), radius, color, colors.surface);
    });
    if (picture.pull) {
      brush.lines([picture.pull], seriesColor(1), 1.5);
      brush.disc(picture.pull[1], 5, seriesColor(1), colors.surface);
    }
    if (geometry.pinned.size > 60) return;
    for (const node of geometry.pinned) {
      brush.disc(vectorAt(places, node), Math.min(radius, 4), colors.text, colors.surface);
    }
  }

  dispose(): void {
    this.canvas.remove();
  }
}
