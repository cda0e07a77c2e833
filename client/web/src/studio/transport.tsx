// Play, pause, step, rewind and fork, and the ways to take a run away.
import { SessionState } from "@api/session_service_pb";
import type { JSX, RefObject } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { sessions } from "../api/client";
import { shownColumns } from "../live/columns";
import { Recorder } from "../live/recorder";
import type { LiveSession } from "../live/session";
import { go } from "../router";
import { csvLine, fileStem, formatNumber } from "../text";
import { Badge, IconButton, toast } from "../ui/controls";
import { copyLink, download } from "../ui/files";
import { useKeys } from "../ui/hooks";
import { changedParameters } from "./sliders";

const SPEED_FACTORS = [0.1, 0.25, 0.5, 1, 2, 5, 10];

function saveCsv(session: LiveSession): void {
  const history = session.layout.value?.history;
  if (!history) return;
  const names = ["t", ...shownColumns(history.columns)];
  const positions = names.map((name) => history.find(name));
  const lines = history.rows.map((row) => csvLine(positions.map((position) => row[position])));
  download(
    `${fileStem(session.scene.name)}.csv`,
    new Blob([csvLine(names), ...lines], { type: "text/csv" }),
  );
  if (!history.whole || session.selection.patterns.length > 0) {
    toast(
      `The page keeps ${names.length} columns of so large a model. \`hooke run\` gives them all.`,
    );
  }
}

function RecordButton({
  session,
  area,
}: {
  session: LiveSession;
  area: RefObject<HTMLElement>;
}): JSX.Element {
  const recorder = useRef<Recorder>();
  const [recording, setRecording] = useState(false);
  const finish = async (): Promise<void> => {
    const last = recorder.current;
    recorder.current = undefined;
    setRecording(false);
    const video = await last?.stop();
    if (video) download(`${fileStem(session.scene.name)}.${video.type.split("/")[1]}`, video);
  };
  const start = async (): Promise<void> => {
    if (!area.current) return;
    recorder.current = new Recorder(area.current, () => `t = ${formatNumber(session.time)}`);
    setRecording(true);
    if (!session.playing.value) await session.play();
  };
  // Leaving the screen saves what has been recorded.
  useEffect(() => () => void finish(), []);
  return recording ? (
    <IconButton icon="stop" label="Stop and save the video" kind="recording" onClick={finish} />
  ) : (
    <IconButton icon="record" label="Record a video" onClick={start} />
  );
}

function Timeline({ session }: { session: LiveSession }): JSX.Element {
  const [wish, setWish] = useState<number>();
  const { start, until = start } = session.reading.model;
  const span =
    Math.max(Math.abs(until - start), Math.abs(session.time - start)) * session.direction;
  const share = wish ?? ((session.time - start) / span || 0);
  const seek = async (to: number): Promise<void> => {
    await session.seek(start + to * span);
    setWish((last) => (last === to ? undefined : last));
  };
  return (
    <div class="timeline">
      <input
        type="range"
        aria-label="Time"
        aria-valuetext={formatNumber(start + share * span)}
        min={0}
        max={1}
        step={0.005}
        value={share}
        onInput={(event) => setWish(event.currentTarget.valueAsNumber)}
        onChange={(event) => void seek(event.currentTarget.valueAsNumber)}
      />
      <span class="clock" role="timer">
        t = {formatNumber(wish === undefined ? session.time : start + wish * span)}
      </span>
    </div>
  );
}

interface TransportProps {
  session: LiveSession;
  /** What a video shows. */
  area: RefObject<HTMLElement>;
  onShare: () => void;
}

export function Transport({ session, area, onShare }: TransportProps): JSX.Element {
  const playing = session.playing.value;
  const toggle = (): Promise<void> => (session.playing.value ? session.pause() : session.play());
  const restart = (): Promise<void> => session.restart(changedParameters(session));
  const fork = async (): Promise<void> => {
    const { session: copy } = await sessions.forkSession({ name: session.name });
    if (copy) go(copy.name);
    toast("This is a copy. The original is under Sessions.");
  };
  useKeys({ " ": toggle, ".": () => session.step(), r: restart });
  const speed = session.speed.value;
  const speeds = new Set([speed, ...SPEED_FACTORS.map((factor) => factor * session.naturalSpeed)]);
  return (
    <div class="card transport" role="group" aria-label="Session">
      <div class="buttons">
        <IconButton icon="restart" label="Restart" title="Restart (R)" onClick={restart} />
        <IconButton
          icon={playing ? "pause" : "play"}
          label={playing ? "Pause" : "Play"}
          title={`${playing ? "Pause" : "Play"} (Space)`}
          kind="primary"
          onClick={toggle}
        />
        <IconButton
          icon="step"
          label="Step"
          title="Take one step (.)"
          onClick={() => session.step()}
        />
      </div>
      <Timeline session={session} />
      <Badge
        state={
          session.lost.value
            ? "offline"
            : playing
              ? "playing"
              : SessionState[session.state.value || SessionState.PAUSED]
        }
      />
      <select
        aria-label="Speed"
        title="Simulated seconds per second"
        value={speed}
        onChange={(event) => void session.setSpeed(Number(event.currentTarget.value))}
      >
        {[...speeds]
          .sort((a, b) => a - b)
          .map((value) => (
            <option value={value}>{formatNumber(value)}×</option>
          ))}
      </select>
      <div class="buttons">
        <IconButton icon="fork" label="Fork" title="Fork: go on with a copy" onClick={fork} />
        <RecordButton session={session} area={area} />
        <IconButton icon="table" label="Save a CSV" onClick={() => saveCsv(session)} />
        <IconButton
          icon="link"
          label="Copy the link"
          onClick={() => {
            onShare();
            return copyLink();
          }}
        />
      </div>
    </div>
  );
}
