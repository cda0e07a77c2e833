// One optimization: its cost as it falls, and then its result.
import { type CostPoint, type Job, JobState, type WatchJobResponse } from "@api/job_service_pb";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { jobs } from "../api/client";
import { follow } from "../api/follow";
import { requireReading, sourceOf } from "../api/source";
import { Chart } from "../figures/chart";
import { shoot } from "../live/film";
import { openSource } from "../studio/workspace";
import { formatNumber, printable } from "../text";
import { seriesColor } from "../theme";
import { Badge, Button, Notice, Waiting } from "../ui/controls";
import { useLoaded, useTitle } from "../ui/hooks";
import { BeforeAndAfter, FitCharts, Parameters } from "./job_result";
import { Unavailable } from "./unavailable";

const FILM = { patienceMs: 20_000, mostValues: 2e6 };

interface Progress {
  job?: Job;
  history: CostPoint[];
  lost: boolean;
  error?: string;
}

function useProgress(name: string): Progress {
  const [progress, setProgress] = useState<Progress>({ history: [], lost: false });
  const { error } = useLoaded(
    (stop) =>
      follow<WatchJobResponse>(
        {
          open: (signal) => jobs.watchJob({ name }, { signal }),
          probe: (timeoutMs) => jobs.getJob({ name }, { timeoutMs }),
          setLost: (lost) => setProgress((last) => ({ ...last, lost })),
          receive: ({ job, history }, first) =>
            setProgress((last) => ({
              job,
              history: first ? history : [...last.history, ...history],
              lost: false,
            })),
        },
        stop,
      ),
    [name],
  );
  return { ...progress, error };
}

function CostCurve({ history }: { history: CostPoint[] }): JSX.Element {
  const y = history.map(({ cost }) => cost);
  const x = history.map(({ iteration }) => Number(iteration));
  const log = y.every((cost) => cost >= 0) && y[0] > 20 * y[y.length - 1];
  return (
    <section class="card">
      <header>
        <h2>Cost</h2>
        <span class="muted">by iteration</span>
      </header>
      <Chart
        title={`The cost over ${history.length} points`}
        curves={[{ label: "cost", x, y, color: seriesColor(0), style: "led" }]}
        log={log}
      />
    </section>
  );
}

export function JobScreen({ name }: { name: string }): JSX.Element {
  const { job, history, lost, error } = useProgress(name);
  useTitle(printable(job?.label ?? "") || "Job");
  const over = job !== undefined && job.state !== JobState.QUEUED && job.state !== JobState.RUNNING;
  const best = job?.best;
  const before = useLoaded(
    async (signal) => {
      if (!job) return undefined;
      const { scene } = await jobs.getJob({ name, withScene: true }, { signal });
      return scene && requireReading(await sourceOf(scene), signal);
    },
    [job === undefined],
  );
  const scene = before.value?.scene;
  // A value that each experiment has for itself has no place in a scene.
  const shared = best?.parameters.filter(({ experiment }) => !experiment) ?? [];
  const films = useLoaded(
    async (signal) => {
      if (!over || !before.value || shared.length === 0 || scene?.optimize?.fit?.by)
        return undefined;
      const after = await requireReading(await sourceOf(before.value.scene, shared), signal);
      return Promise.all(
        [before.value, after].map((reading) => shoot(reading, { ...FILM, signal })),
      );
    },
    [over, before.value],
  );

  if (error) return <Unavailable cause={error} />;
  if (!job)
    return <Waiting label={lost ? "The server does not answer. Trying again" : "Opening"} />;
  const facts = {
    Cost: formatNumber(best?.cost ?? NaN, 5),
    Iterations: String(best?.iterations ?? 0),
    Evaluations: String(best?.evaluations ?? 0),
    Converged: !over ? "…" : best?.converged ? "yes" : "no",
  };
  const trouble = before.error ?? films.error;
  return (
    <div class="page job">
      <div class="heading">
        <h1>{printable(job.label) || "Untitled scene"}</h1>
        <Badge state={JobState[job.state]} />
        <span class="spacer" />
        {!over && <Button icon="stop" label="Cancel" onClick={() => jobs.cancelJob({ name })} />}
        {over && scene && shared.length > 0 && (
          <Button
            icon="play"
            label="Open the result"
            kind="primary"
            onClick={async () =>
              openSource({ ...(await sourceOf(scene, shared)), label: job.label })
            }
          />
        )}
      </div>
      {lost && (
        <Notice kind="warning" title="The connection is lost.">
          The page keeps trying. The job does not need it.
        </Notice>
      )}
      {job.failure && (
        <Notice kind="error" title="The job failed:">
          {job.failure}
        </Notice>
      )}
      {best?.warnings.map((warning) => (
        <Notice kind="warning" title="Warning:">
          {warning}
        </Notice>
      ))}
      <dl class="facts">
        {Object.entries(facts).map(([term, value]) => (
          <div class="card" title={term === "Converged" ? best?.stopReason : undefined}>
            <dt>{term}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {best && (
        <div class="pair">
          <CostCurve history={history} />
          <Parameters best={best} start={before.value?.model.parameters ?? []} />
        </div>
      )}
      {best && best.series.length > 0 && <FitCharts series={best.series} films={films.value} />}
      {films.value && (best?.series.length === 0 || films.value[0].layout.geometry) && (
        <BeforeAndAfter films={films.value} />
      )}
      {over && films.busy && <Waiting label="Running it before and after" />}
      {trouble && (
        <Notice kind="warning" title="The motion cannot be shown:">
          {trouble}
        </Notice>
      )}
    </div>
  );
}
