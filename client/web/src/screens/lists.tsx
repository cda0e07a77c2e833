// The server's sessions, and its jobs.
import { JobState } from "@api/job_service_pb";
import { SessionState } from "@api/session_service_pb";
import { type Timestamp, timestampDate } from "@bufbuild/protobuf/wkt";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { idOf, jobs, sessions } from "../api/client";
import { formatNumber, printable } from "../text";
import { Badge, Button, IconButton, Notice, Waiting } from "../ui/controls";
import { useLoaded, useTitle } from "../ui/hooks";

const REFRESH_MILLISECONDS = 2000;
const PAGE = 100;

interface Entry {
  name: string;
  label: string;
  state: string;
  figure: number;
  createTime?: Timestamp;
}

interface ListProps {
  title: string;
  /** What `Entry.figure` is. */
  figure: string;
  advice: string;
  page: (pageToken: string, signal: AbortSignal) => Promise<[Entry[], string]>;
  remove: (name: string) => Promise<unknown>;
}

function List({ title, figure, advice, page, remove }: ListProps): JSX.Element {
  useTitle(title);
  const [round, setRound] = useState(0);
  const [shown, setShown] = useState(PAGE);
  const { value, error, busy } = useLoaded(
    async (signal) => {
      const all: Entry[] = [];
      let next = "";
      do {
        const [entries, token] = await page(next, signal);
        all.push(...entries);
        next = token;
      } while (next);
      return all.reverse();
    },
    [round],
  );
  useEffect(() => {
    if (busy) return;
    const timer = setTimeout(
      () => setRound(round + 1),
      REFRESH_MILLISECONDS * (1 + (value?.length ?? 0) / 1000),
    );
    return () => clearTimeout(timer);
  }, [busy, value, error]);
  const drop = async ({ name, label }: Entry): Promise<void> => {
    if (!confirm(`Delete ${printable(label) || name} for good?`)) return;
    await remove(name);
    setRound(round + 1);
  };
  return (
    <div class="page narrow">
      <h1>{title}</h1>
      {error && <Notice kind="error">{error}</Notice>}
      {!value && !error && <Waiting label="Loading" />}
      {value?.length === 0 && (
        <div class="card empty">
          <h2>No {title.toLowerCase()} yet</h2>
          <p>{advice}</p>
          <a class="button primary" href="#/">
            Browse the examples
          </a>
        </div>
      )}
      {value && value.length > 0 && (
        <div class="card table">
          <table>
            <thead>
              <tr>
                <th>Scene</th>
                <th>State</th>
                <th class="number">{figure}</th>
                <th class="wide">Created</th>
                <th class="wide">Id</th>
                <td />
              </tr>
            </thead>
            <tbody>
              {value.slice(0, shown).map((entry) => (
                <tr key={entry.name}>
                  <th scope="row">
                    <a href={`#/${entry.name}`}>{printable(entry.label) || "Untitled scene"}</a>
                  </th>
                  <td>
                    <Badge state={entry.state} />
                  </td>
                  <td class="number">{formatNumber(entry.figure)}</td>
                  <td class="wide muted">
                    {entry.createTime &&
                      timestampDate(entry.createTime).toLocaleString(undefined, {
                        dateStyle: "medium",
                        timeStyle: "short",
                      })}
                  </td>
                  <td class="wide muted">
                    <code>{idOf(entry.name)}</code>
                  </td>
                  <td class="number">
                    <IconButton
                      icon="trash"
                      kind="quiet"
                      label={`Delete ${entry.label}`}
                      onClick={() => drop(entry)}
                    />
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {value && value.length > shown && (
        <Button label="Show older ones" onClick={() => setShown(shown + PAGE)} />
      )}
    </div>
  );
}

export function SessionList(): JSX.Element {
  return (
    <List
      title="Sessions"
      figure="Time"
      advice="Each scene that you run becomes a session, which others can watch and change."
      page={async (pageToken, signal) => {
        const page = await sessions.listSessions({ pageToken, pageSize: 1000 }, { signal });
        return [
          page.sessions.map((session) => ({
            ...session,
            state: SessionState[session.state],
            figure: session.time,
          })),
          page.nextPageToken,
        ];
      }}
      remove={(name) => sessions.deleteSession({ name })}
    />
  );
}

export function JobList(): JSX.Element {
  return (
    <List
      title="Jobs"
      figure="Cost"
      advice="Open a scene that is tagged optimize or fit, and press that button."
      page={async (pageToken, signal) => {
        const page = await jobs.listJobs({ pageToken, pageSize: 1000 }, { signal });
        return [
          page.jobs.map((job) => ({
            ...job,
            state: JobState[job.state],
            figure: job.best?.cost ?? NaN,
          })),
          page.nextPageToken,
        ];
      }}
      remove={(name) => jobs.deleteJob({ name })}
    />
  );
}
