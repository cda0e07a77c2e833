// A scene as the user edits it: text and data files. Only the server's reader interprets them.
import type { ModelDescription, NamedValues } from "@api/results_pb";
import type { DataColumn, Scene } from "@api/scene_pb";
import type { SceneProblem } from "@api/scene_service_pb";
import { csvLine } from "../text";
import { scenes } from "./client";

export interface Attachment {
  name: string;
  content: Uint8Array;
}

export interface Source {
  text: string;
  attachments: Attachment[];
  /** Stands for a missing `name`, such as the name of its file. */
  label?: string;
}

/** A valid scene. */
export interface Reading {
  scene: Scene;
  model: ModelDescription;
  liveScene: Scene;
}

export type Verdict =
  { reading: Reading; problem?: undefined } | { reading?: undefined; problem: SceneProblem };

export async function readSource(source: Source, signal?: AbortSignal): Promise<Verdict> {
  const text = new TextEncoder().encode(source.text);
  const { scene, model, liveScene, problem } = await scenes.readScene(
    { text, attachments: source.attachments },
    { signal },
  );
  if (problem) return { problem };
  if (!scene || !model || !liveScene) throw new Error("The server's answer lacks the scene.");
  return { reading: { scene, model, liveScene } };
}

/** The same for a source that should have no fault. */
export async function requireReading(source: Source, signal?: AbortSignal): Promise<Reading> {
  const { reading, problem } = await readSource(source, signal);
  if (problem) throw new Error(problem.message);
  return reading;
}

function csvOf(data: DataColumn[]): Uint8Array {
  const lines = data.some((column) => column.name) ? [csvLine(data.map(({ name }) => name))] : [];
  data[0].values.forEach((_, row) => {
    const cells = data.map(({ cells, values }) => {
      if (cells.length > 0) return cells[row];
      return Number.isNaN(values[row]) ? "NA" : values[row];
    });
    lines.push(csvLine(cells));
  });
  return new TextEncoder().encode(lines.join(""));
}

function attachmentsOf(scene: Scene): Attachment[] {
  const holders = [...scene.tables, ...scene.events.map(({ at }) => at), scene.optimize?.fit];
  const files = new Map<string, DataColumn[]>();
  for (const holder of holders) {
    if (holder?.file && holder.data.length > 0) files.set(holder.file, holder.data);
  }
  return [...files].map(([name, data]) => ({ name, content: csvOf(data) }));
}

export type Values = Pick<NamedValues, "name" | "values"> &
  Partial<Pick<NamedValues, "shape" | "firstIndex" | "experiment">>;

/** The source of a scene that a session or a job holds, with new `values` for its parameters. */
export async function sourceOf(scene: Scene, values: Values[] = []): Promise<Source> {
  const attachments = attachmentsOf(scene);
  if (scene.sourceText && values.length === 0) return { text: scene.sourceText, attachments };
  return { text: (await scenes.writeScene({ scene, values })).text, attachments };
}
