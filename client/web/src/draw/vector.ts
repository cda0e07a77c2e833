export type Vector = readonly [number, number, number];
/** w, x, y and z. */
export type Quaternion = readonly [number, number, number, number];

export const ORIGIN: Vector = [0, 0, 0];
export const AXES: readonly Vector[] = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

/** `a + factor * b`. */
export function add(a: Vector, b: Vector, factor = 1): Vector {
  return [a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]];
}

export function scale(a: Vector, factor: number): Vector {
  return add(ORIGIN, a, factor);
}

export function dot(a: Vector, b: Vector): number {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

export function cross(a: Vector, b: Vector): Vector {
  return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
}

export function normalize(a: Vector): Vector {
  return scale(a, 1 / Math.hypot(...a));
}

/** Two unit vectors that make a right-handed frame with the unit vector `normal`. */
export function tangents(normal: Vector): [Vector, Vector] {
  const axis = Math.abs(normal[0]) < 0.9 ? AXES[0] : AXES[1];
  const first = normalize(add(axis, normal, -dot(axis, normal)));
  return [first, cross(normal, first)];
}

export function rotate([w, x, y, z]: Quaternion, a: Vector): Vector {
  const twice = scale(cross([x, y, z], a), 2);
  return add(add(a, twice, w), cross([x, y, z], twice));
}

/** The vector at `index` in a packed array of them. */
export function vectorAt(packed: ArrayLike<number>, index: number): Vector {
  return [packed[3 * index], packed[3 * index + 1], packed[3 * index + 2]];
}
