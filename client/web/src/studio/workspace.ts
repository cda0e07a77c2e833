// A scene that is being edited, and the session that was last started from it.
import { batch, computed, signal } from "@preact/signals";
import { explain, jobs, partingSessions, scenes, sessions } from "../api/client";
import { readSource, requireReading, type Source, sourceOf, type Verdict } from "../api/source";
import { LiveSession } from "../live/session";
import { go, rename, type Route } from "../router";
import { prefersStill } from "../theme";

const CHECK_DELAY_MILLISECONDS = 300;

const BLANK = `# A mass on a spring, with a little friction. Change it, and press Run.
name: my scene
parameters: {k: 4, c: 0.3}
equations:
  - x'' = -k*x - c*x'
initial: {x: 1}
time: {until: 20}
`;

let handedOver: Source | undefined;

/** Shows `source` in a new workspace. */
export function openSource(source: Source): void {
  handedOver = source;
  go("new");
}

export class Workspace {
  readonly source = signal<Source | undefined>(undefined);
  /** Of `source`, or while that is being checked, of an earlier one. */
  readonly verdict = signal<Verdict | undefined>(undefined);
  readonly session = signal<LiveSession | undefined>(undefined);
  readonly starting = signal(false);
  /** Why it could not be opened, checked or started. */
  readonly error = signal("");
  /** Whether the session was started from another source. */
  readonly edited = computed(() => this.session.value && this.source.value !== this.started.value);
  /** A session that this page made is its own to replace, until its link has been given out. */
  private own = false;
  private readonly started = signal<Source | undefined>(undefined);
  private checking = new AbortController();
  private closed = false;

  constructor(route: Route) {
    this.starting.value = true;
    this.open(route)
      .catch((error: unknown) => (this.error.value = explain(error)))
      .finally(() => (this.starting.value = false));
    addEventListener("pagehide", this.leave);
  }

  close(): void {
    this.closed = true;
    this.leave();
    removeEventListener("pagehide", this.leave);
    this.checking.abort();
    this.session.value?.close();
  }

  share(): void {
    this.own = false;
  }

  edit(change: Partial<Source>): void {
    const source = { text: "", attachments: [], ...this.source.value, ...change };
    this.source.value = source;
    this.keepDraft(source.text);
    this.checking.abort();
    const { signal } = (this.checking = new AbortController());
    const check = async (): Promise<void> => {
      try {
        this.verdict.value = await readSource(source, signal);
        this.error.value = "";
      } catch (error) {
        if (!signal.aborted) this.error.value = explain(error);
      }
    };
    setTimeout(() => signal.aborted || void check(), CHECK_DELAY_MILLISECONDS);
  }

  /** Starts a session from the source as it is now. Returns whether it did. */
  async run(): Promise<boolean> {
    const source = this.source.value;
    if (!source) return false;
    this.starting.value = true;
    try {
      const verdict = await readSource(source);
      if (this.source.value === source) this.verdict.value = verdict;
      const { reading } = verdict;
      if (!reading || this.closed) return false;
      reading.liveScene.name ||= source.label ?? "";
      const { session, warnings } = await sessions.createSession({ scene: reading.liveScene });
      if (!session || this.closed) return false;
      const live = new LiveSession(session.name, reading.liveScene, reading);
      live.warn([...reading.model.warnings, ...warnings]);
      this.replaceSession(live, source);
      if (!prefersStill()) await live.play();
      return true;
    } catch (error) {
      this.error.value = explain(error);
      return false;
    } finally {
      this.starting.value = false;
    }
  }

  /** Writes the values of parameters such as `k` and `rest[1]` into the text, and runs that. */
  async keep(parameters: Record<string, number>): Promise<void> {
    if (!this.source.value) return;
    const { scene } = await requireReading(this.source.value);
    const values = Object.entries(parameters).map(([name, value]) => ({ name, values: [value] }));
    this.edit({ text: (await scenes.writeScene({ scene, values })).text });
    await this.run();
  }

  async optimize(): Promise<void> {
    if (!this.source.value) return;
    const { scene } = await requireReading(this.source.value);
    scene.name ||= this.source.value.label ?? "";
    go((await jobs.submitJobs({ scenes: [scene] })).jobs[0].name);
  }

  private async open({ path: [kind, id], play }: Route): Promise<void> {
    if (kind === "sessions") return this.join(`sessions/${id}`, play);
    let source: Source = handedOver ?? { text: this.draft() ?? BLANK, attachments: [] };
    handedOver = undefined;
    if (kind === "examples") {
      const example = (await scenes.listExamples({})).examples.find(({ name }) => name === id);
      if (!example) throw new Error(`There is no example named ${id}.`);
      source = { text: example.text, attachments: example.attachments, label: id };
    }
    this.source.value = source;
    await this.run();
  }

  private async join(name: string, play: boolean): Promise<void> {
    const { scene } = await sessions.getSession({ name, withScene: true });
    if (!scene) throw new Error("The server did not send the session's scene.");
    const source = { ...(await sourceOf(scene)), label: scene.name };
    const reading = await requireReading(source);
    if (this.closed) return;
    rename(name);
    const session = new LiveSession(name, scene, reading);
    batch(() => {
      this.source.value = this.started.value = source;
      this.verdict.value = { reading };
      this.session.value = session;
    });
    const draft = this.draft();
    if (draft !== null && draft !== source.text) this.edit({ text: draft });
    if (play && !prefersStill()) await session.play();
  }

  private replaceSession(session: LiveSession, source: Source): void {
    const last = this.session.value;
    last?.close();
    if (last && this.own) sessions.deleteSession({ name: last.name }).catch(() => undefined);
    this.own = true;
    sessionStorage.removeItem(location.hash);
    rename(session.name);
    batch(() => {
      this.session.value = session;
      this.started.value = source;
      this.error.value = "";
    });
  }

  /** A scene without an end would otherwise play on for nobody. */
  private readonly leave = (): void => {
    const session = this.session.value;
    if (!this.own || !session?.playing.value || session.reading.model.until !== undefined) return;
    partingSessions.pauseSession({ name: session.name }).catch(() => undefined);
  };

  /** Edits that were not run outlast a reload, under the screen's address. */
  private keepDraft(text: string): void {
    try {
      sessionStorage.setItem(location.hash, text);
    } catch {
      sessionStorage.removeItem(location.hash); // It is too long, and an older one would mislead.
    }
  }

  private draft(): string | null {
    return sessionStorage.getItem(location.hash);
  }
}
