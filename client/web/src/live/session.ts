// A session on the server, as the page follows and drives it.
import { Code } from "@connectrpc/connect";
import { batch, computed, signal } from "@preact/signals";
import { codeOf, explain, sessions, sleep } from "../api/client";
import { follow } from "../api/follow";
import type { Reading } from "../api/source";
import { ChunkJoiner, type Row, runScene, sampled } from "../api/table";
import { Bindings } from "../draw/bindings";

import type { Scene } from "@api/scene_pb";
import { type Session, SessionState, type WatchSessionResponse } from "@api/session_service_pb";
import { roundDown } from "../text";
import { type Selection, selectColumns } from "./columns";
import { History } from "./history";
import { type Layout, layOut } from "./layout";

const MOST_DRAWN_PARTICLES = 40_000;
const OVERTIME_TICK_MILLISECONDS = 25;

/** What is fixed once the first frame has come. */
export interface LiveLayout extends Layout {
  history: History;
}

/** Real time, unless the run would then be over in a blink or take minutes. */
function naturalSpeed(span: number, drawn: boolean): number {
  return span === 0 || (span >= (drawn ? 2 : 4) && span <= 60) ? 1 : roundDown(span / 8);
}

export class LiveSession {
  readonly layout = signal<LiveLayout | undefined>(undefined);
  readonly frame = signal<Row | undefined>(undefined);
  readonly state = signal(SessionState.UNSPECIFIED);
  readonly failure = signal("");
  readonly warnings = signal<string[]>([]);
  readonly speed = signal(1);
  /** The connection is down, and is being tried again. */
  readonly lost = signal(false);
  /** Why the session can no longer be followed. */
  readonly closed = signal("");
  /** Why the last command was refused. */
  readonly refusal = signal("");
  /** The server plays only as far as `until`. Past it, this page steps the session. */
  readonly overtime = signal(false);
  readonly playing = computed(
    () => this.state.value === SessionState.PLAYING || this.overtime.value,
  );
  /** Whether it stands at or past the scene's `until`. */
  readonly atEnd = computed(() => {
    const { until, start } = this.reading.model;
    if (until === undefined) return false;
    return (this.time - until) * this.direction >= -1e-12 * Math.abs(until - start);
  });

  /** The parameters that this page has set. */
  readonly touched = new Set<string>();
  readonly direction: number;
  readonly naturalSpeed: number;
  readonly selection: Selection;

  private readonly stop = new AbortController();
  private readonly unsent = new Map<string, number>();
  private unshown: Row | undefined;
  private noted = false;
  private sending: Promise<string> | undefined;

  /** `scene` is the session's own, and `reading` that of its source. */
  constructor(
    readonly name: string,
    readonly scene: Scene,
    readonly reading: Reading,
  ) {
    const { start, until = start } = reading.model;
    this.direction = until < start ? -1 : 1;
    const drawn = scene.strands.length + scene.bodies.length + scene.particles.length > 0;
    this.speed.value = this.naturalSpeed = naturalSpeed(Math.abs(until - start), drawn);
    this.selection = selectColumns(scene, reading.model, MOST_DRAWN_PARTICLES);
    this.watch().catch((error: unknown) => {
      this.overtime.value = false;
      this.lost.value = false;
      this.closed.value =
        codeOf(error) === Code.NotFound
          ? "This session is gone: it was deleted, or the server restarted without `--data`."
          : explain(error);
    });
  }

  get time(): number {
    return this.frame.value?.[0] ?? this.reading.model.start;
  }

  /** Stops following it. The session stays as it is. */
  close(): void {
    this.overtime.value = false;
    this.stop.abort();
  }

  async play(): Promise<void> {
    if (this.atEnd.value) void this.playOvertime();
    else await this.command(sessions.playSession({ name: this.name, speed: this.speed.value }));
  }

  async pause(): Promise<void> {
    this.overtime.value = false;
    await this.command(sessions.pauseSession({ name: this.name }));
  }

  /** Goes on if it has only run out of time, so that a change has an effect to see. */
  wake(): void {
    if (this.state.value === SessionState.ENDED && this.atEnd.value) void this.play();
  }

  async setSpeed(speed: number): Promise<void> {
    this.speed.value = speed;
    if (this.state.value === SessionState.PLAYING) await this.play();
  }

  /** Takes one step of the integrator. */
  async step(): Promise<void> {
    if (this.playing.value) await this.pause();
    await this.command(this.advance({ case: "steps", value: 1n }));
  }

  /** Rewinds or steps to `time`, and pauses there. */
  async seek(time: number): Promise<void> {
    if (this.playing.value) await this.pause();
    const { name } = this;
    await this.command(
      sessions.getSession({ name }).then(async ({ session }) => {
        if ((time - (session?.time ?? time)) * this.direction > 0) {
          await this.advance({ case: "to", value: time });
        } else {
          await sessions.rewindSession({ name, to: time });
        }
      }),
    );
  }

  /** Plays again from the start, with the `parameters` given. */
  async restart(parameters: Record<string, number>): Promise<void> {
    await this.seek(this.reading.model.start);
    if (Object.keys(parameters).length > 0) this.refusal.value = await this.set(parameters);
    await this.command(sessions.playSession({ name: this.name, speed: this.speed.value }));
  }

  /**
   * Sets parameters or states. Changes that come faster than the server answers are merged, and the
   * newest value of each name wins. Resolves to the reason for a refusal, or to "".
   */
  set(changes: Record<string, number>): Promise<string> {
    for (const [name, value] of Object.entries(changes)) this.unsent.set(name, value);
    return (this.sending ??= this.sendChanges());
  }

  private async sendChanges(): Promise<string> {
    let refusal = "";
    do {
      const changes = [...this.unsent].map(([name, value]) => ({ name, values: [value] }));
      this.unsent.clear();
      refusal = await sessions.setSession({ name: this.name, changes }).then(
        () => "",
        (error: unknown) => explain(error).replace(/^changes: /, ""),
      );
    } while (this.unsent.size > 0);
    this.sending = undefined;
    return refusal;
  }

  private async advance(
    goal: { case: "steps"; value: bigint } | { case: "to" | "by"; value: number },
  ): Promise<Session | undefined> {
    let session: Session | undefined;
    const request = { name: this.name, goal, columns: ["t"] };
    for await (const message of sessions.stepSession(request)) session = message.session;
    return session;
  }

  private async playOvertime(): Promise<void> {
    if (this.overtime.value) return;
    this.overtime.value = true;
    const { dt } = this.reading.model;
    let owed = 0;
    let last = performance.now();
    const tick = async (): Promise<void> => {
      const now = performance.now();
      owed += (Math.min(now - last, 250) / 1000) * this.speed.value;
      last = now;
      // Whole steps, so that the clock does not change the trajectory.
      const steps = dt === undefined ? 1 : Math.floor(owed / dt);
      const by = dt === undefined ? owed : steps * dt;
      owed -= by;
      if (by > 0) {
        const session = await this.advance(
          dt === undefined ? { case: "by", value: by } : { case: "steps", value: BigInt(steps) },
        );
        if (session?.state === SessionState.ENDED) this.overtime.value = false;
      }
      await sleep(OVERTIME_TICK_MILLISECONDS - (performance.now() - now));
    };
    while (this.overtime.peek()) {
      if (!(await this.command(tick()))) this.overtime.value = false;
    }
  }

  private async command(call: Promise<unknown>): Promise<boolean> {
    try {
      await call;
      this.refusal.value = "";
      return true;
    } catch (error) {
      // A failed simulation is explained by the session's state.
      if (codeOf(error) !== Code.Aborted) this.refusal.value = explain(error);
      return false;
    }
  }

  private async watch(): Promise<void> {
    const { name } = this;
    const constants = await Bindings.constantsFor(this.scene, this.reading, this.stop.signal);
    let joiner = new ChunkJoiner();
    await follow<WatchSessionResponse>(
      {
        open: (signal) =>
          sessions.watchSession({ name, columns: this.selection.patterns }, { signal }),
        probe: (timeoutMs) => sessions.getSession({ name }, { timeoutMs }),
        setLost: (lost) => {
          this.lost.value = lost;
          this.refusal.value = "";
        },
        receive: (message, first) => {
          if (first) joiner = new ChunkJoiner();
          batch(() => {
            for (const row of joiner.add(message.samples)) {
              (this.layout.value ??= this.layOut(joiner.columns, row, constants)).history.add(row);
              this.show(row);
            }
            this.note(message);
          });
        },
      },
      this.stop.signal,
    );
  }

  /** Frames that come faster than the screen shows them go only to the history. */
  private show(row: Row): void {
    if (!this.unshown) {
      requestAnimationFrame(() => {
        this.frame.value = this.unshown;
        this.unshown = undefined;
      });
    }
    this.unshown = row;
    this.frame.value ??= row;
  }

  private note({ session, warnings }: WatchSessionResponse): void {
    if (warnings.length > 0) this.warn(warnings);
    if (!session) return;
    if (session.note && !this.noted) this.warn([session.note]);
    this.noted = true;
    this.state.value = session.state;
    this.failure.value = session.failure;
    if (session.speed > 0) this.speed.value = session.speed;
  }

  warn(warnings: string[]): void {
    this.warnings.value = [...new Set([...this.warnings.value, ...warnings])].slice(-3);
  }

  private layOut(columns: string[], first: Row, constants: Bindings | undefined): LiveLayout {
    const history = new History(columns, this.direction);
    if (history.whole && first[0] !== this.reading.model.start) void this.recall(history, first);
    return { ...layOut(this.scene, columns, first, constants), history };
  }

  /**
   * Fills in the plots for someone who comes late, by running the scene again. That is the session's
   * past only if nobody changed it, which shows in whether the run arrives at the same frame.
   */
  private async recall(history: History, first: Row): Promise<void> {
    const scene = sampled(this.scene, this.reading.model.start, first[0], 600);
    const options = {
      columns: this.selection.patterns,
      signal: this.stop.signal,
      patienceMs: 5000,
    };
    const rows = await runScene(scene, options).then(
      ({ table }) => table.rows,
      (): Row[] => [],
    );
    const last = rows.at(-1);
    const agrees = (value: number, column: number): boolean => {
      const size = rows.reduce((most, row) => Math.max(most, Math.abs(row[column]) || 0), 0);
      return (
        Object.is(value, first[column]) || Math.abs(value - first[column]) <= 1e-4 * size + 1e-12
      );
    };
    if (last?.[0] !== first[0] || !last.every(agrees) || history.rows[0] !== first) return;
    history.prepend(rows);
    this.frame.value = this.frame.value?.slice();
  }
}
