// The examples, each with a picture of its own run.
import type { Example } from "@api/scene_service_pb";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { explain, scenes } from "../api/client";
import { requireReading } from "../api/source";
import { FilmView, useLoop } from "../figures/film_view";
import { type Film, shoot } from "../live/film";
import { openSource } from "../studio/workspace";
import { prefersStill } from "../theme";
import { Button, Icon, toast, Waiting } from "../ui/controls";
import { chooseFiles, sourceFromFiles } from "../ui/files";
import { useLoaded, useTitle } from "../ui/hooks";
import { Unavailable } from "./unavailable";

/** By the example's text. They outlast the screen. */
const films = new Map<string, Film>();

/** The first sentence of the comment that the file starts with. */
function summaryOf({ text }: Example): string {
  const comment = (/^(?:#.*\n)+/.exec(text)?.[0] ?? "").replace(/^# ?/gm, "").replace(/\s+/g, " ");
  return (/^.*?\.(?= |$)/.exec(comment)?.[0] ?? comment).replaceAll("`", "");
}

function tagsOf({ scene }: Example): string[] {
  if (!scene) return [];
  const { strands, bodies, particles, networks, events, optimize, lagrangian, equations } = scene;
  const tags = {
    strands: strands.length > 0,
    bodies: bodies.length > 0,
    particles: particles.length > 0,
    Lagrangian: lagrangian !== "",
    equations: equations.length > 0 && lagrangian === "",
    network: networks.length > 0,
    events: events.length > 0,
    [optimize?.fit ? "fit" : "optimize"]: optimize !== undefined,
  };
  return Object.keys(tags).filter((tag) => tags[tag]);
}

function Card({ example, film }: { example: Example; film?: Film }): JSX.Element {
  const [lively, setLively] = useState(false);
  const [share] = useLoop(lively && !prefersStill(), 1);
  const [on, off] = [() => setLively(true), () => setLively(false)];
  return (
    <a
      class="card example"
      href={`#/examples/${encodeURIComponent(example.name)}`}
      onPointerEnter={on}
      onPointerLeave={off}
      onFocus={on}
      onBlur={off}
    >
      <div class="thumbnail" aria-hidden="true">
        {film && <FilmView film={film} share={lively ? share : 1} bare />}
      </div>
      <h2>{(example.scene?.name || example.name).replaceAll("_", " ")}</h2>
      <p>{summaryOf(example)}</p>
      <div class="tags">
        {tagsOf(example).map((tag) => (
          <span>{tag}</span>
        ))}
      </div>
    </a>
  );
}

/** Runs the examples one after another, and those with strands, which take longest, last. */
function useFilms(examples: Example[] | undefined): void {
  const [, setCount] = useState(0);
  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    const weight = ({ scene }: Example): number => scene?.strands.length ?? 0;
    void (async () => {
      for (const example of [...(examples ?? [])].sort((a, b) => weight(a) - weight(b))) {
        if (films.has(example.text) || signal.aborted) continue;
        try {
          const reading = await requireReading(example, signal);
          films.set(
            example.text,
            await shoot(reading, { patienceMs: 3000, mostValues: 3e5, signal }),
          );
          setCount(films.size);
        } catch {
          // Its card stays without a picture. Opening it explains what is wrong.
        }
      }
    })();
    return () => stop.abort();
  }, [examples]);
}

/** What is drawn in space comes first. */
async function listExamples(signal: AbortSignal): Promise<Example[]> {
  const rank = ({ scene }: Example): number =>
    [scene?.strands, scene?.bodies, scene?.particles, [0]].findIndex((list) => list?.length);
  return (await scenes.listExamples({}, { signal })).examples.sort((a, b) => rank(a) - rank(b));
}

async function open(files: File[]): Promise<void> {
  if (files.length > 0) openSource(await sourceFromFiles(files));
}

export function Gallery(): JSX.Element {
  useTitle("Examples");
  const { value: examples, error } = useLoaded(listExamples, []);
  useFilms(examples);
  if (error) return <Unavailable cause={error} />;
  const drop = (event: DragEvent): void => {
    event.preventDefault();
    open([...(event.dataTransfer?.files ?? [])]).catch((cause: unknown) => toast(explain(cause)));
  };
  return (
    <div class="page" onDragOver={(event) => event.preventDefault()} onDrop={drop}>
      <div class="hero">
        <div>
          <h1>Type a model. Watch it move.</h1>
          <p>
            Open an example to edit it, pull at it, compare methods on it, or optimize through it.
          </p>
        </div>
        <div class="actions">
          <a class="button primary" href="#/new">
            <Icon name="plus" />
            New scene
          </a>
          <Button
            icon="attach"
            label="Open a file"
            onClick={async () => open(await chooseFiles())}
          />
        </div>
      </div>
      {!examples && <Waiting label="Loading the examples" />}
      {examples?.length === 0 && <p class="muted">This server has no examples installed.</p>}
      <div class="gallery">
        {examples?.map((example) => (
          <Card key={example.name} example={example} film={films.get(example.text)} />
        ))}
      </div>
    </div>
  );
}
