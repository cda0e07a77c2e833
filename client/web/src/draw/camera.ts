// Where a picture is seen from. Both painters, and the mouse, go through it.
import type { Picture } from "./geometry";
import { add, AXES, cross, dot, ORIGIN, scale, tangents, type Vector, vectorAt } from "./vector";

/** From the eye to the centre, in units of `Camera.radius`. */
export const EYE_DISTANCE = 4.5;

export class Bounds {
  readonly min = [Infinity, Infinity, Infinity];
  readonly max = [-Infinity, -Infinity, -Infinity];

  include(point: Vector, margin = 0): void {
    if (!Number.isFinite(point[0] + point[1] + point[2] + margin)) return;
    for (let axis = 0; axis < 3; axis++) {
      this.min[axis] = Math.min(this.min[axis], point[axis] - margin);
      this.max[axis] = Math.max(this.max[axis], point[axis] + margin);
    }
  }

  /** With `all`, also the trails and what stands around the things that move. */
  includePicture(picture: Picture, all: boolean): void {
    const { places, bodies, springs, obstacles, walls, ground, trails } = picture;
    for (let node = 0; node < places.length / 3; node++) this.include(vectorAt(places, node));
    for (const { center, size, shape } of all ? [...bodies, ...obstacles] : bodies) {
      this.include(center, (shape === "box" ? Math.hypot(...size) : size[0]) / 2);
    }
    if (bodies.length > 0) for (const end of springs.flat()) this.include(end);
    if (!all) return;
    for (const point of trails.flat()) this.include(point);
    if (walls) for (const corner of [walls.min, walls.max]) this.include(corner);
    if (ground) {
      const node = vectorAt(places, 0);
      this.include(add(node, ground.normal, dot(add(ground.point, node, -1), ground.normal)));
    }
  }

  get center(): Vector {
    return this.min[0] <= this.max[0] ? add(vectorAt(this.min, 0), this.size, 0.5) : ORIGIN;
  }

  get size(): Vector {
    return this.min[0] <= this.max[0]
      ? add(vectorAt(this.max, 0), vectorAt(this.min, 0), -1)
      : ORIGIN;
  }
}

export class Camera {
  /** Of the canvas, in CSS pixels. */
  width = 1;
  height = 1;
  /** What is in the middle of the canvas, and how far the nearer edge is from it at a zoom of 1. */
  center: Vector = ORIGIN;
  radius = 0;
  zoom = 1;
  /** The height of the lowest thing in view, along `up`. */
  floor = 0;
  /** To the right, up, and toward the eye. */
  basis: readonly Vector[] = AXES;

  private offset: Vector = ORIGIN;
  private fitted: Vector = ORIGIN;
  private yaw = 0;
  private pitch = 0;

  constructor(
    readonly flat: boolean,
    private readonly up: Vector,
  ) {
    this.reset();
  }

  /** Undoes the user's turning, panning and zooming. */
  reset(): void {
    [this.yaw, this.pitch, this.zoom, this.offset] = [0.5, 0.35, 1, ORIGIN];
    this.turn(0, 0);
  }

  /** Moves `share` of the way to showing all of `bounds`. Returns whether it is there. */
  fit(bounds: Bounds, share: number): boolean {
    const [x, y, z] = bounds.size;
    const side = Math.min(this.width, this.height);
    const reach = this.flat
      ? 0.64 * side * Math.max(x / this.width, y / this.height)
      : Math.max(0.5 * Math.hypot(x, y, z), 0.64 * Math.abs(dot(bounds.size, this.up)));
    const radius = reach > 0 ? reach : 1;
    // Easing from a view of a wholly different size would show nothing for a while.
    if (!(this.radius < 4 * radius && this.radius > radius / 4)) share = 1;
    const way = add(bounds.center, this.fitted, -1);
    const left = Math.hypot(...way, radius - this.radius) * (1 - share);
    this.fitted = add(this.fitted, way, share);
    this.radius += share * (radius - this.radius);
    this.center = add(this.fitted, this.offset);
    this.floor =
      dot(this.fitted, this.up) -
      (Math.abs(dot(bounds.size, this.up)) / 2) * (this.radius / radius);
    return left < 1e-3 * radius;
  }

  /** By so many pixels of dragging. */
  turn(right: number, down: number): void {
    if (this.flat) return;
    this.yaw -= right / 150;
    this.pitch = Math.max(-1.55, Math.min(1.55, this.pitch + down / 150));
    const [east, north] = tangents(this.up);
    const level = add(scale(east, Math.sin(this.yaw)), north, -Math.cos(this.yaw));
    const toward = add(scale(level, Math.cos(this.pitch)), this.up, Math.sin(this.pitch));
    const across = cross(this.up, level);
    this.basis = [across, cross(toward, across), toward];
  }

  pan(right: number, down: number): void {
    const shift = add(scale(this.basis[0], -right), this.basis[1], down);
    this.offset = add(this.offset, shift, 1 / this.pixelsPerUnit);
    this.center = add(this.fitted, this.offset);
  }

  magnify(factor: number): void {
    this.zoom = Math.max(0.1, Math.min(1000, this.zoom * factor));
  }

  /** At the depth of the centre. */
  get pixelsPerUnit(): number {
    return (this.zoom * Math.min(this.width, this.height)) / (2 * this.radius);
  }

  /** Pixels from the left and from the top, and the pixels per unit at that depth. */
  project(point: Vector): Vector {
    const relative = add(point, this.center, -1);
    const [right, up, toward] = this.basis;
    const distance = this.flat ? EYE_DISTANCE : EYE_DISTANCE - dot(relative, toward) / this.radius;
    const factor = (this.pixelsPerUnit * EYE_DISTANCE) / Math.max(distance, 0.05);
    return [
      this.width / 2 + factor * dot(relative, right),
      this.height / 2 - factor * dot(relative, up),
      factor,
    ];
  }

  /** The point under a pixel, as deep as `near`. */
  unproject(left: number, top: number, near: Vector): Vector {
    const [x, y, factor] = this.project(near);
    return add(add(near, this.basis[0], (left - x) / factor), this.basis[1], (y - top) / factor);
  }
}
