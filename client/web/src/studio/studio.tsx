// The screen with a scene's text, its running session, and the comparison of methods.
import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Route } from "../router";
import { fileStem, printable } from "../text";
import { Button, IconButton, Notice, Waiting } from "../ui/controls";
import { chooseFiles, download, readFiles } from "../ui/files";
import { useTitle } from "../ui/hooks";
import { Unavailable } from "../screens/unavailable";
import { Editor } from "./editor";
import { LivePane } from "./live_pane";
import { MethodsPane } from "./methods_pane";
import { Sliders } from "./sliders";
import { Workspace } from "./workspace";

/** On a wide screen the scene is always there, and has no tab. */
const TABS = { scene: "Scene", live: "Live", methods: "Methods" };
type Tab = keyof typeof TABS;

export function Studio({ route }: { route: Route }): JSX.Element {
  const workspace = useMemo(() => new Workspace(route), []);
  useEffect(() => () => workspace.close(), []);
  const [tab, setTab] = useState<Tab>("live");
  const [source, session] = [workspace.source.value, workspace.session.value];
  const { reading: valid, problem } = workspace.verdict.value ?? {};
  const reading = valid ?? session?.reading;
  const name = printable(reading?.scene.name || source?.label || "Untitled scene");
  useTitle(name);
  if (!source) {
    return workspace.error.value ? (
      <Unavailable cause={workspace.error.value} />
    ) : (
      <Waiting label="Opening" />
    );
  }

  const run = async (): Promise<void> => {
    if (!workspace.starting.value && (await workspace.run())) setTab("live");
  };
  const attach = async (): Promise<void> => {
    const added = await readFiles(await chooseFiles());
    const kept = source.attachments.filter((old) => !added.some((file) => file.name === old.name));
    workspace.edit({ attachments: [...kept, ...added] });
  };
  const save = (): void => {
    const extension = source.text.trimStart().startsWith("{") ? "json" : "yaml";
    download(`${fileStem(name)}.${extension}`, new Blob([source.text]));
  };
  return (
    <div class="studio" data-tab={tab}>
      <div class="heading">
        <h1 title={name}>{name}</h1>
        {valid?.scene.optimize && (
          <Button
            icon="target"
            label={valid.scene.optimize.fit ? "Fit" : "Optimize"}
            onClick={() => workspace.optimize()}
          />
        )}
      </div>
      <div class="tabs" role="group" aria-label="View">
        {Object.entries(TABS).map(([key, label]) => (
          <button
            type="button"
            class={key}
            aria-pressed={key === tab}
            onClick={() => setTab(key as Tab)}
          >
            {label}
          </button>
        ))}
      </div>
      <div class="side">
        <section class="card source" aria-label="Scene">
          <header>
            <h2>Scene</h2>
            {workspace.edited.value && <span class="muted">edited</span>}
            <span class="spacer" />
            <IconButton icon="attach" label="Attach data files" kind="quiet" onClick={attach} />
            <IconButton icon="save" label="Save the scene" kind="quiet" onClick={save} />
            <Button
              icon="play"
              label="Run"
              title="Start a new session (Ctrl+Enter)"
              kind={workspace.edited.value || !session ? "primary" : ""}
              onClick={run}
            />
          </header>
          <Editor workspace={workspace} onRun={() => void run()} />
        </section>
        {session && tab !== "methods" && (
          <Sliders
            key={session.name}
            session={session}
            onKeep={(values) => workspace.keep(values)}
          />
        )}
      </div>
      <div class="pane">
        {workspace.error.value && (
          <Notice kind="error" onClose={() => (workspace.error.value = "")}>
            {workspace.error.value}
          </Notice>
        )}
        {tab === "methods" && reading && <MethodsPane reading={reading} />}
        {tab !== "methods" && session && (
          <LivePane key={session.name} session={session} onShare={() => workspace.share()} />
        )}
        {!session && workspace.starting.value && <Waiting label="Compiling the scene" />}
        {!session && problem && (
          <Notice kind="info">
            The scene has a fault, which is marked in its text. Mend it, and press Run.
          </Notice>
        )}
      </div>
    </div>
  );
}
