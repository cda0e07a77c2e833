// Pulls a mass or a hair of a session, through the handles that docs/hair.md describes.
import { partingSessions } from "../api/client";
import type { Geometry } from "../draw/geometry";
import type { Hand } from "../draw/stage";
import type { Vector } from "../draw/vector";
import type { LiveSession } from "./session";

/** The grip's stiffness for each kilogram of a strand and each of its particles. */
const GRIP = 1000;

type Changes = Record<string, number>;

export class SessionHand implements Hand {
  private moveTo: ((place: Vector) => Changes) | undefined;
  private letGo: Changes = {};

  constructor(
    private readonly session: LiveSession,
    private readonly geometry: Geometry,
  ) {}

  grab(node: number, place: Vector): void {
    const { name, names } = this.geometry.nodes[node];
    const axes = names.map((column) => column.slice(-1));
    const placed = (prefix: string, at: Vector): Changes =>
      Object.fromEntries(axes.map((axis, index) => [prefix + axis, at[index]]));
    const strand = this.geometry.strands.find(
      ({ first, count }) => first <= node && node < first + count,
    );
    if (strand) {
      // A spring leads it, for a strand that was simply moved would be torn.
      const stiffness = GRIP * this.massOf(name) * strand.count;
      this.moveTo = (at) => ({ ...placed("world.grab_", at), [`${name}.grab`]: stiffness });
      this.letGo = { [`${name}.grab`]: 0 };
      if (!this.session.playing.value) void this.session.play();
    } else {
      const held = { ...placed(`${name}.v`, [0, 0, 0]), [`${name}.pinned`]: 1 };
      this.moveTo = (at) => ({ ...placed(`${name}.`, at), ...held });
      this.letGo = { [`${name}.pinned`]: this.geometry.pinned.has(node) ? 1 : 0 };
      this.session.wake();
    }
    addEventListener("pagehide", this.leave);
    this.move(place);
  }

  move(place: Vector): void {
    if (this.moveTo) this.send(this.moveTo(place));
  }

  release(): void {
    removeEventListener("pagehide", this.leave);
    this.moveTo = undefined;
    this.send(this.letGo);
  }

  /** A page that is closed in the middle of a pull must not leave the session held. */
  private readonly leave = (): void => {
    const changes = Object.entries(this.letGo).map(([name, value]) => ({ name, values: [value] }));
    void partingSessions.setSession({ name: this.session.name, changes });
  };

  private send(changes: Changes): void {
    void this.session.set(changes).then((refusal) => (this.session.refusal.value = refusal));
  }

  /** Where the page cannot know it, 1 kg errs on the side of a firm grip. */
  private massOf(particle: string): number {
    const { scene, layout, frame } = this.session;
    const strand = scene.strands.find(({ name }) => particle.startsWith(`${name}[`));
    return (frame.value && layout.value?.bindings.scalar(strand?.mass ?? "")(frame.value)) || 1;
  }
}
