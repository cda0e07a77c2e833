// Paints 3D scenes with three.js. Places are made relative to the camera's centre and radius first,
// so that single precision serves an orbit as well as a hair.
import * as three from "three";
import { LineMaterial } from "three/addons/lines/LineMaterial.js";
import { LineSegments2 } from "three/addons/lines/LineSegments2.js";
import { LineSegmentsGeometry } from "three/addons/lines/LineSegmentsGeometry.js";
import { palette, seriesColor } from "../theme";
import { type Camera, EYE_DISTANCE } from "./camera";
import type { Picture, Solid } from "./geometry";
import {
  boxEdges,
  dotRadius,
  floorGrid,
  joined,
  type Painter,
  type Segment,
  sphereRings,
  springLines,
  strandWidth,
  visible,
  wallEdges,
} from "./scenery";
import { scale, type Vector, vectorAt } from "./vector";

const MOST_OUTLINED_BODIES = 30;

/** Segments of one width, collected anew for each frame. Those of width 1 are far cheaper. */
class Lines {
  private ends = new Float32Array(0);
  private colors = new Float32Array(0);
  private count = 0;
  private grown = true;
  readonly object: three.LineSegments | LineSegments2;

  constructor(linewidth: number) {
    this.object =
      linewidth === 1
        ? new three.LineSegments(undefined, new three.LineBasicMaterial({ vertexColors: true }))
        : new LineSegments2(undefined, new LineMaterial({ linewidth, vertexColors: true }));
    this.object.frustumCulled = false;
  }

  /** Adds one end of a segment. */
  addEnd(point: Vector, color: three.Color, { center, radius }: Camera): void {
    if (3 * this.count === this.ends.length) {
      [this.ends, this.colors] = [this.ends, this.colors].map((old) => {
        const larger = new Float32Array(Math.max(600, 2 * old.length));
        larger.set(old);
        return larger;
      });
      this.grown = true;
    }
    const at = 3 * this.count++;
    for (let axis = 0; axis < 3; axis++)
      this.ends[at + axis] = (point[axis] - center[axis]) / radius;
    color.toArray(this.colors, at);
  }

  add(segments: readonly Segment[], style: three.ColorRepresentation, camera: Camera): void {
    const color = new three.Color(style);
    for (const segment of segments) for (const end of segment) this.addEnd(end, color, camera);
  }

  upload(): void {
    const { object, ends, colors } = this;
    object.visible = this.count > 0;
    if (!object.visible) return;
    if (this.grown) {
      object.geometry.dispose();
      object.geometry =
        object instanceof LineSegments2
          ? new LineSegmentsGeometry().setPositions(ends).setColors(colors)
          : new three.BufferGeometry()
              .setAttribute("position", new three.BufferAttribute(ends, 3))
              .setAttribute("color", new three.BufferAttribute(colors, 3));
    }
    if (object instanceof LineSegments2) object.geometry.instanceCount = this.count / 2;
    else object.geometry.setDrawRange(0, this.count);
    for (const attribute of Object.values(object.geometry.attributes)) attribute.needsUpdate = true;
    [this.count, this.grown] = [0, false];
  }

  dispose(): void {
    this.object.geometry.dispose();
  }
}

/** Copies of one shape of size 1, collected anew for each frame. */
class Solids {
  private mesh: three.InstancedMesh | undefined;
  private solids: [Solid, string][] = [];
  private readonly material: three.Material;

  constructor(
    private readonly shape: three.BufferGeometry,
    private readonly parent: three.Object3D,
    flatShading = false,
  ) {
    this.material = new three.MeshLambertMaterial({ flatShading });
  }

  add(solid: Solid, color: string): void {
    this.solids.push([solid, color]);
  }

  upload(camera: Camera): void {
    const { solids } = this;
    this.solids = [];
    if (solids.length !== (this.mesh?.count ?? 0)) {
      this.mesh?.removeFromParent().dispose();
      this.mesh = new three.InstancedMesh(this.shape, this.material, solids.length);
      this.mesh.frustumCulled = false;
      this.parent.add(this.mesh);
    }
    const { mesh } = this;
    if (!mesh) return;
    const pose = new three.Object3D();
    const middle = new three.Vector3(...camera.center);
    const color = new three.Color();
    solids.forEach(([{ center, turn, size }, style], index) => {
      pose.position
        .set(...center)
        .sub(middle)
        .divideScalar(camera.radius);
      pose.quaternion.set(turn[1], turn[2], turn[3], turn[0]);
      pose.scale.set(...size).divideScalar(camera.radius);
      pose.updateMatrix();
      mesh.setMatrixAt(index, pose.matrix);
      mesh.setColorAt(index, color.set(style));
    });
    mesh.instanceMatrix.needsUpdate = true;
    if (mesh.instanceColor) mesh.instanceColor.needsUpdate = true;
  }

  dispose(): void {
    this.shape.dispose();
  }
}

export class WebglPainter implements Painter {
  readonly canvas: HTMLCanvasElement;
  // A video is recorded by copying the canvas, which must therefore keep its picture.
  private readonly renderer = new three.WebGLRenderer({
    antialias: true,
    preserveDrawingBuffer: true,
  });
  private readonly world = new three.Scene();
  private readonly eye = new three.PerspectiveCamera(30, 1, 0.05, 100);
  private readonly thin = new Lines(1);
  private readonly medium = new Lines(1.6);
  private readonly thick = new Lines(3);
  private readonly shapes = {
    sphere: new Solids(new three.SphereGeometry(0.5, 40, 24), this.world),
    box: new Solids(new three.BoxGeometry(), this.world),
    marker: new Solids(new three.ConeGeometry(0.5, 1, 4).rotateZ(-Math.PI / 2), this.world, true),
    dot: new Solids(new three.SphereGeometry(0.5, 12, 8), this.world),
  };

  /** Throws where there is no WebGL. */
  constructor() {
    this.canvas = this.renderer.domElement;
    const lamp = new three.DirectionalLight(0xffffff, 1.9);
    lamp.position.set(-0.5, 0.9, 0);
    lamp.target.position.set(0, 0, -1);
    this.eye.add(lamp, lamp.target);
    this.world.add(this.eye, new three.AmbientLight(0xffffff, 1.4));
    this.world.add(this.thin.object, this.medium.object, this.thick.object);
  }

  paint(picture: Picture, camera: Camera): void {
    const colors = palette.value;
    const faded = (color: string, share: number): three.Color =>
      new three.Color(color).lerp(new three.Color(colors.surface), share);
    this.thin.add(floorGrid(picture, camera), picture.ground ? colors.solid : colors.grid, camera);
    this.medium.add(wallEdges(picture), colors.muted, camera);
    const springs = picture.springs.length > 100 ? this.thin : this.medium;
    springs.add(springLines(picture, camera), colors.muted, camera);
    picture.trails.forEach((trail, index) => {
      this.medium.add(joined(trail), faded(seriesColor(index), 0.2), camera);
    });
    // Hair lies on an obstacle's surface, where the two would flicker.
    for (const obstacle of picture.obstacles) {
      this.shapes.sphere.add({ ...obstacle, size: scale(obstacle.size, 0.99) }, colors.solid);
    }
    picture.bodies.forEach((actual, index) => {
      const body = visible(actual, camera, picture.bodies.length);
      this.shapes[body.shape].add(body, seriesColor(index));
      if (picture.bodies.length > MOST_OUTLINED_BODIES || body.shape === "marker") return;
      const outline = body.shape === "box" ? boxEdges(body) : sphereRings(body);
      this.medium.add(outline, faded(seriesColor(index), 0.5), camera);
    });
    if (picture.pull) this.thick.add([picture.pull], seriesColor(1), camera);
    this.addStrands(picture, camera);
    this.addDots(picture, camera);
    for (const lines of [this.thin, this.medium, this.thick]) lines.upload();
    for (const solids of Object.values(this.shapes)) solids.upload(camera);
    this.aim(camera);
    this.renderer.setClearColor(colors.surface);
    this.renderer.render(this.world, this.eye);
  }

  dispose(): void {
    for (const part of [this.thin, this.medium, this.thick, ...Object.values(this.shapes)]) {
      part.dispose();
    }
    this.renderer.dispose();
    this.renderer.forceContextLoss();
    this.canvas.remove();
  }

  private addStrands(picture: Picture, camera: Camera): void {
    const width = strandWidth(picture);
    const lines = width === 1 ? this.thin : width < 2 ? this.medium : this.thick;
    const root = new three.Color(palette.value.strand);
    const tip = new three.Color(palette.value.strandTip);
    const color = new three.Color();
    picture.geometry.strands.forEach(({ first, count }, index) => {
      // Lines have no shading, so each strand's own brightness tells it from its neighbours.
      const brightness = width === 1 ? 0.55 + 0.7 * ((index * 0.618) % 1) : 1;
      for (let end = 1; end < 2 * count - 1; end++) {
        color.lerpColors(root, tip, end / (2 * count)).multiplyScalar(brightness);
        lines.addEnd(vectorAt(picture.places, first + (end >> 1)), color, camera);
      }
    });
  }

  private addDots(picture: Picture, camera: Camera): void {
    const { masses, pinned } = picture.geometry;
    const add = (node: number, pixels: number, color: string): void => {
      const size = scale([2, 2, 2], pixels / camera.pixelsPerUnit);
      const center = vectorAt(picture.places, node);
      this.shapes.dot.add({ shape: "sphere", center, turn: [1, 0, 0, 0], size }, color);
    };
    const radius = dotRadius(picture, camera);
    masses.forEach((node, index) => {
      if (!pinned.has(node))
        add(node, radius, seriesColor(picture.trails.length > 0 && pinned.size === 0 ? index : 0));
    });
    if (pinned.size <= 60)
      for (const node of pinned) add(node, Math.min(radius, 4), palette.value.text);
  }

  private aim(camera: Camera): void {
    const { width, height } = camera;
    const size = this.renderer.getSize(new three.Vector2());
    if (
      size.x !== width ||
      size.y !== height ||
      this.renderer.getPixelRatio() !== devicePixelRatio
    ) {
      this.renderer.setDrawingBufferSize(width, height, devicePixelRatio);
    }
    const halfHeight = height / 2 / camera.pixelsPerUnit / camera.radius;
    this.eye.fov = three.MathUtils.radToDeg(2 * Math.atan(halfHeight / EYE_DISTANCE));
    this.eye.aspect = width / height;
    this.eye.updateProjectionMatrix();
    this.eye.position.set(...scale(camera.basis[2], EYE_DISTANCE));
    this.eye.up.set(...camera.basis[1]);
    this.eye.lookAt(0, 0, 0);
  }
}
