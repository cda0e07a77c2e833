import { SessionState } from "@api/session_service_pb";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { LiveSession } from "../live/session";
import { Notice, Waiting } from "../ui/controls";
import { LiveFigures } from "./live_figures";
import { Transport } from "./transport";

function Troubles({ session }: { session: LiveSession }): JSX.Element {
  const { closed, lost, failure, refusal, warnings } = session;
  return (
    <>
      {closed.value && (
        <Notice kind="error">{closed.value} Run starts a new one from the scene.</Notice>
      )}
      {lost.value && (
        <Notice kind="warning" title="The connection is lost.">
          The page keeps trying, and goes on when the server is back. Your scene's text is safe
          here.
        </Notice>
      )}
      {session.state.value === SessionState.FAILED && (
        <Notice kind="error" title="The run failed:">
          {failure.value.replace(/\.?$/, ".")} It stands at its last good state: rewind it, or
          change the scene.
        </Notice>
      )}
      {refusal.value && !lost.value && (
        <Notice kind="error" onClose={() => (refusal.value = "")}>
          {refusal.value}
        </Notice>
      )}
      {warnings.value.map((warning) => (
        <Notice
          kind="warning"
          title="Warning:"
          onClose={() => (warnings.value = warnings.value.filter((other) => other !== warning))}
        >
          {warning}
        </Notice>
      ))}
    </>
  );
}

export function LivePane({
  session,
  onShare,
}: {
  session: LiveSession;
  onShare: () => void;
}): JSX.Element {
  const area = useRef<HTMLDivElement>(null);
  const layout = session.layout.value;
  return (
    <>
      <Transport session={session} area={area} onShare={onShare} />
      <Troubles session={session} />
      <div class="figures" ref={area}>
        {layout && <LiveFigures session={session} layout={layout} />}
        {!layout && !session.closed.value && <Waiting label="Waiting for the first frame" />}
      </div>
    </>
  );
}
