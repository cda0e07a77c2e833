// A whole run, kept to be replayed.
import type { Scene } from "@api/scene_pb";
import type { Reading } from "../api/source";
import { type Outcome, runScene, sampled } from "../api/table";
import { selectColumns } from "./columns";
import { type Layout, layOut } from "./layout";

const MOST_PARTICLES = 8000;

export interface Film extends Outcome {
  scene: Scene;
  layout: Layout;
}

/** As much of the run as comes within `patienceMs`, in at most about `mostValues` numbers. */
export async function shoot(
  { liveScene: scene, model }: Reading,
  options: { patienceMs: number; mostValues: number; signal: AbortSignal },
): Promise<Film> {
  const { patterns, stride } = selectColumns(scene, model, MOST_PARTICLES);
  const frames = options.mostValues / (Number(model.stateCount) / stride + 1);
  const { start, until = start + 5 } = model;
  const run = sampled(scene, start, until, Math.round(Math.max(12, Math.min(400, frames))));
  const { table, failure } = await runScene(run, { ...options, columns: patterns });
  if (table.rows.length === 0) throw new Error(failure ?? "The run gave no sample in time.");
  return { scene, table, failure, layout: layOut(scene, table.columns, table.rows[0]) };
}
