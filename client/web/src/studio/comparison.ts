// Runs one scene under several methods, and beside them the truth.
import type { Scene } from "@api/scene_pb";
import { AssignmentSchema, IntegratorSchema, SceneSchema } from "@api/scene_pb";
import { clone, create } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { codeOf } from "../api/client";
import type { Reading } from "../api/source";
import { runScene, sampled, Table } from "../api/table";

const SAMPLES = 500;
const EXACT = "_viewexact";
const PATIENCE_MILLISECONDS = 60_000;

export function withMethod(scene: Scene, method: string, dt: string): Scene {
  const copy = clone(SceneSchema, scene);
  copy.sourceText = "";
  copy.integrator ??= create(IntegratorSchema);
  copy.integrator.dt = dt;
  if (method !== "tableau") Object.assign(copy.integrator, { method, tableau: undefined });
  return copy;
}

export interface Track {
  times: number[];
  values: (number | null)[];
}

async function track(
  scene: Scene,
  { model }: Reading,
  column: string,
  signal: AbortSignal,
): Promise<Track> {
  const run = sampled(scene, model.start, model.until ?? model.start, SAMPLES);
  // Why a method was refused or failed is in its row of the comparison's table.
  const table = await runScene(run, {
    columns: [column],
    signal,
    patienceMs: PATIENCE_MILLISECONDS,
  }).then(
    (outcome) => outcome.table,
    (error: unknown) => {
      if (codeOf(error) !== Code.InvalidArgument) throw error;
      return new Table([]);
    },
  );
  return { times: table.times(), values: table.series(column) };
}

export interface Tracks {
  /** `exact`, or how the reference was made. */
  truthName: string;
  truth: Track;
  methods: (Track & { method: string })[];
}

export async function trackMethods(
  reading: Reading,
  methods: string[],
  dt: string,
  column: string,
  signal: AbortSignal,
): Promise<Tracks> {
  const { scene } = reading;
  const exact = scene.exact.find(({ name }) => name === column);
  const fine = withMethod(scene, "auto", "");
  if (exact) fine.outputs.push(create(AssignmentSchema, { name: EXACT, value: exact.value }));
  else Object.assign(fine.integrator ?? {}, { rtol: "1e-12", precision: "" });
  const tracks: Tracks = {
    truthName: exact ? "exact" : "auto, rtol 1e-12",
    truth: await track(fine, reading, exact ? EXACT : column, signal),
    methods: [],
  };
  // One at a time: a browser gives a server only six connections.
  for (const method of methods) {
    tracks.methods.push({
      method,
      ...(await track(withMethod(scene, method, dt), reading, column, signal)),
    });
  }
  return tracks;
}
