// A picture on the page, with the pointer and the keys that move the camera and pull things.
import { Bounds, Camera } from "./camera";
import { CanvasPainter } from "./canvas_painter";
import type { Geometry, Picture } from "./geometry";
import type { Painter } from "./scenery";
import { type Vector, vectorAt } from "./vector";

const REACH_PIXELS = { mouse: 16, touch: 30 };
const FEW_STRANDS = 20;
const KEY_PIXELS = 20;
const ARROWS: Record<string, [number, number] | undefined> = {
  ArrowLeft: [-KEY_PIXELS, 0],
  ArrowRight: [KEY_PIXELS, 0],
  ArrowUp: [0, -KEY_PIXELS],
  ArrowDown: [0, KEY_PIXELS],
};

export interface Hand {
  grab(node: number, place: Vector): void;
  move(place: Vector): void;
  release(): void;
}

export interface StageOptions {
  hand?: Hand;
  /** What to keep in view. Without it, the view grows to hold all that has been shown. */
  bounds?: Bounds;
  /** A small picture that takes no input and needs no WebGL. */
  bare?: boolean;
}

export class Stage {
  private readonly camera: Camera;
  private readonly listeners = new AbortController();
  private readonly resizes = new ResizeObserver(() => this.redraw());
  private readonly pointers = new Map<number, [number, number]>();
  private painter: Painter = new CanvasPainter();
  private seen = new Bounds();
  private picture: Picture | undefined;
  private held: { node: number; place: Vector } | undefined;
  private request = 0;

  constructor(
    private readonly host: HTMLElement,
    private readonly geometry: Geometry,
    private readonly options: StageOptions,
  ) {
    this.camera = new Camera(geometry.flat, geometry.up);
    this.resetView();
    host.append(this.painter.canvas);
    this.resizes.observe(host);
    if (options.bare) return;
    this.listen();
    // Without WebGL, the plain painter stays.
    if (!geometry.flat) this.useWebgl().catch(() => undefined);
  }

  show(picture: Picture): void {
    this.picture = picture;
    this.redraw();
  }

  /** Fits the view to the present picture. */
  resetView(): void {
    this.seen = new Bounds();
    this.camera.reset();
    // A mane fills little of the box around it.
    if (this.geometry.strands.length > FEW_STRANDS && !this.camera.flat) this.camera.magnify(1.3);
    this.redraw();
  }

  dispose(): void {
    this.release();
    this.listeners.abort();
    this.resizes.disconnect();
    cancelAnimationFrame(this.request);
    this.painter.dispose();
  }

  private async useWebgl(): Promise<void> {
    const { WebglPainter } = await import("./webgl_painter");
    if (this.listeners.signal.aborted) return;
    const painter = new WebglPainter();
    this.painter.dispose();
    this.painter = painter;
    this.host.append(painter.canvas);
    this.redraw();
  }

  private redraw(): void {
    this.request ||= requestAnimationFrame(() => {
      this.request = 0;
      this.draw();
    });
  }

  private draw(): void {
    const { camera, picture, held, host } = this;
    if (!picture || host.clientWidth === 0 || host.clientHeight === 0) return;
    [camera.width, camera.height] = [host.clientWidth, host.clientHeight];
    // The view holds still under the hand.
    if (!held) {
      // Hair often starts standing on end, and would stay small in a view that remembered it.
      const forgets = this.geometry.strands.length > FEW_STRANDS;
      if (forgets) this.seen = new Bounds();
      this.seen.includePicture(picture, true);
      const { bounds } = this.options;
      if (!camera.fit(bounds ?? this.seen, bounds ? 1 : forgets ? 0.1 : 0.2)) this.redraw();
    }
    const pull: Picture["pull"] = held && [vectorAt(picture.places, held.node), held.place];
    this.painter.paint({ ...picture, pull }, camera);
  }

  private listen(): void {
    const on = <Type extends keyof HTMLElementEventMap>(
      type: Type,
      handle: (event: HTMLElementEventMap[Type]) => void,
    ): void =>
      this.host.addEventListener(type, handle, { signal: this.listeners.signal, passive: false });
    on("pointerdown", (event) => {
      this.host.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, this.pixelOf(event));
      const node =
        this.pointers.size === 1 && event.button === 0 ? this.handleAt(event) : undefined;
      if (node === undefined) this.release();
      else this.grab(node);
    });
    on("pointermove", (event) => this.movePointer(event));
    on("lostpointercapture", (event) => {
      this.pointers.delete(event.pointerId);
      this.release();
    });
    on("wheel", (event) => {
      event.preventDefault();
      this.camera.magnify(
        Math.exp(-Math.sign(event.deltaY) * Math.min(0.2, Math.abs(event.deltaY) / 300)),
      );
      this.redraw();
    });
    on("dblclick", () => this.resetView());
    on("blur", () => this.release());
    on("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !this.press(event)) return;
      event.preventDefault();
      this.redraw();
    });
  }

  /** Returns whether the key means something here. */
  private press({ key, shiftKey }: KeyboardEvent): boolean {
    const arrow = ARROWS[key];
    const { handles } = this.geometry;
    if (arrow && this.held) {
      const [left, top] = this.camera.project(this.held.place);
      this.pullTo(left + arrow[0], top + arrow[1]);
    } else if (arrow) this.drag(arrow[0], arrow[1], shiftKey);
    else if (key === "+" || key === "=") this.camera.magnify(1.2);
    else if (key === "-") this.camera.magnify(1 / 1.2);
    else if (key === "0") this.resetView();
    else if (key === "Escape") this.release();
    else if (key === "g" && handles.length > 0) {
      const next = this.held ? handles.indexOf(this.held.node) - 1 : -1;
      this.grab(handles.at(next) ?? 0);
    } else return false;
    return true;
  }

  private movePointer(event: PointerEvent): void {
    const [left, top] = this.pixelOf(event);
    const last = this.pointers.get(event.pointerId);
    if (!last) {
      this.host.style.cursor = this.handleAt(event) === undefined ? "" : "grab";
      return;
    }
    this.pointers.set(event.pointerId, [left, top]);
    const other = [...this.pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (this.held) this.pullTo(left, top);
    else if (other) {
      const gap = ([x, y]: number[]): number => Math.hypot(x - other[0], y - other[1], 1);
      this.camera.magnify(gap([left, top]) / gap(last));
      this.camera.pan((left - last[0]) / 2, (top - last[1]) / 2);
    } else this.drag(left - last[0], top - last[1], event.shiftKey || event.buttons !== 1);
    this.redraw();
  }

  private drag(right: number, down: number, pan: boolean): void {
    if (pan || this.camera.flat) this.camera.pan(right, down);
    else this.camera.turn(right, down);
  }

  private pixelOf({ clientX, clientY }: PointerEvent): [number, number] {
    const { left, top } = this.host.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /** The nearest node within reach that can be pulled. Of equally near ones, the front one. */
  private handleAt(event: PointerEvent): number | undefined {
    if (!this.options.hand || !this.picture) return undefined;
    const [left, top] = this.pixelOf(event);
    const reach = event.pointerType === "touch" ? REACH_PIXELS.touch : REACH_PIXELS.mouse;
    let [best, least]: [number | undefined, number] = [undefined, Infinity];
    for (const node of this.geometry.handles) {
      const [x, y, nearness] = this.camera.project(vectorAt(this.picture.places, node));
      const distance = Math.hypot(x - left, y - top);
      const score = distance - (50 * nearness) / this.camera.pixelsPerUnit;
      if (distance < reach && score < least) [best, least] = [node, score];
    }
    return best;
  }

  private grab(node: number): void {
    this.release();
    if (!this.options.hand || !this.picture) return;
    this.held = { node, place: vectorAt(this.picture.places, node) };
    this.options.hand.grab(node, this.held.place);
    this.host.dataset.held = this.geometry.nodes[node].name;
  }

  private pullTo(left: number, top: number): void {
    if (!this.held) return;
    this.held.place = this.camera.unproject(left, top, this.held.place);
    this.options.hand?.move(this.held.place);
  }

  private release(): void {
    if (!this.held) return;
    this.held = undefined;
    this.options.hand?.release();
    delete this.host.dataset.held;
    this.redraw();
  }
}
