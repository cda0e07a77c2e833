// Which of a model's columns to fetch, keep and plot.
import { isHidden } from "../api/table";
import type { ModelDescription } from "@api/results_pb";
import type { Scene } from "@api/scene_pb";

const FEW_STATES = 3000;

export interface Selection {
  /** Empty for all columns. */
  patterns: string[];
  /** One strand in this many is fetched. */
  stride: number;
}

/**
 * Of a large model with strands, the places alone. Of a very large one, only those of the strands
 * whose numbers end in zeros, so that at most about `mostParticles` are fetched.
 */
export function selectColumns(
  scene: Scene,
  model: ModelDescription,
  mostParticles: number,
): Selection {
  if (scene.strands.length === 0 || model.stateCount <= FEW_STATES) {
    return { patterns: [], stride: 1 };
  }
  const counted = scene.strands.filter(({ count }) => count);
  const flat = !model.states.some((state) => /\.v?z\b|\bvz\b/.test(state));
  let zeros = "";
  let particles = Number(model.stateCount) / (flat ? 4 : 6);
  for (; counted.length > 0 && particles > mostParticles; particles /= 10) zeros += "0";
  const patterns = scene.strands.flatMap(({ name, count }) =>
    (flat ? ["x", "y"] : ["x", "y", "z"]).map(
      (axis) => `${name}[*${count ? `${zeros}][*` : ""}].${axis}`,
    ),
  );
  const stem = (name: string): string => name.split(/[.['\s]/)[0];
  const strands = new Set(scene.strands.map(({ name }) => name));
  // Driven bodies have columns, but no states.
  const bodies = scene.bodies.map(({ name, count }) => name + (count ? "[" : "."));
  const others = [...model.states, ...bodies, ...scene.outputs.map(({ name }) => name)];
  for (const name of new Set(others.filter((other) => !strands.has(stem(other))))) {
    const [, head, mark] = /^([^.[]*)([.[]?)/.exec(name) ?? [];
    patterns.push(mark ? `${head}${mark}*` : head);
  }
  return { patterns, stride: 10 ** zeros.length };
}

/** The columns that a person may want to see. */
export function shownColumns(columns: readonly string[]): string[] {
  return columns.filter((name) => name !== "t" && !isHidden(name));
}

/** The rate of a state: `x'` for `x`, and `a.vx` for `a.x`. */
export function rateOf(name: string, columns: readonly string[]): string | undefined {
  const candidates = [`${name}'`, name.replace(/\.([xyz])$/, ".v$1")];
  return candidates.find((candidate) => candidate !== name && columns.includes(candidate));
}

/** What is worth plotting first. Of an array that is its middle, and of a strand its tip. */
export function firstChoices(columns: readonly string[], scene: Scene): string[] {
  const shown = shownColumns(columns);
  const outputs = new Set(scene.outputs.map(({ name }) => name));
  const conserved = new Set([...scene.conserved, "energy"]);
  const changing = shown.filter((name) => outputs.has(name) && !conserved.has(name));
  const places = shown.filter((name) => /\.[xyz]$/.test(name));
  if (places.length > 0) {
    const stems = scene.strands.map(({ name }) => `${name}[`);
    const tip = places.findLast((name) => stems.some((stem) => name.startsWith(stem)));
    if (tip) return [tip];
    if (changing.length > 0) return changing.slice(0, 3);
    const moving = scene.bodies.find(({ driven }) => !driven)?.name;
    const last = places[places.length - 1].slice(0, -2);
    const owner = shown.includes(`${moving}.x`) ? moving : last;
    return places.filter((name) => name.slice(0, -2) === owner);
  }
  const discrete = new Set(scene.discrete.map(({ name }) => name));
  const states = shown.filter((name) => !outputs.has(name) && !discrete.has(name));
  const lowest = states.filter((name) => !name.endsWith("'"));
  const single = lowest.filter((name) => !name.includes("["));
  if (single.length > 0) return single.slice(0, 3);
  if (lowest.length > 4) return [lowest[lowest.length >> 1]];
  return lowest.length > 0 ? lowest : shown.slice(0, 1);
}

/** The two axes of the first phase plot, if there are two columns. */
export function firstPhase(columns: readonly string[], scene: Scene): [string, string] | undefined {
  const shown = shownColumns(columns);
  const choices = firstChoices(columns, scene);
  if (choices.length > 1 && !rateOf(choices[0], shown)) return [choices[0], choices[1]];
  const across = choices.at(0)?.replace(/\.[yz]$/, ".x");
  if (across && across !== choices[0] && shown.includes(across)) return [across, choices[0]];
  // Things fall along the last axis.
  if (choices.at(0)?.endsWith(".x")) choices.reverse();
  const x = [...choices, ...shown].find((name, index) => index < 50 && rateOf(name, shown));
  const rate = x && rateOf(x, shown);
  if (x && rate) return [x, rate];
  const [first, second] = new Set([...choices, ...shown.slice(0, 2)]);
  return second ? [first, second] : undefined;
}
