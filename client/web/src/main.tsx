import { type JSX, render } from "preact";
import { useErrorBoundary, useState } from "preact/hooks";
import { explain, setToken, token, tokenRefused } from "./api/client";
import { reload, route, type Route } from "./router";
import { KeysDialog, TokenDialog } from "./screens/dialogs";
import { Gallery } from "./screens/gallery";
import { JobScreen } from "./screens/job";
import { JobList, SessionList } from "./screens/lists";
import { Unavailable } from "./screens/unavailable";
import { Studio } from "./studio/studio";
import { dark, toggleTheme } from "./theme";
import { Button, IconButton, Toast } from "./ui/controls";
import { useKeys } from "./ui/hooks";
import icon from "./ui/icon.svg";

const PLACES = { "": "Examples", sessions: "Sessions", jobs: "Jobs" };

function Screen({ at }: { at: Route }): JSX.Element {
  const [fault] = useErrorBoundary() as [unknown, unknown];
  if (fault) return <Unavailable cause={`The page has a fault: ${explain(fault)}`} />;
  const [kind, id] = at.path;
  if (!kind) return <Gallery />;
  if (kind === "jobs") return id ? <JobScreen name={`jobs/${id}`} /> : <JobList />;
  if (kind === "sessions" && !id) return <SessionList />;
  if (["sessions", "examples", "new"].includes(kind)) return <Studio route={at} />;
  return <Unavailable cause="There is no such page." />;
}

function App(): JSX.Element {
  const [keysShown, showKeys] = useState(false);
  useKeys({ "?": () => showKeys(true) });
  const at = route.value;
  const signOut = (): void => {
    setToken("");
    reload();
  };
  return (
    <>
      <header class="bar">
        <a class="brand" href="#/" aria-label="hooke">
          <img src={icon} alt="" />
          <span>hooke</span>
        </a>
        <nav>
          {Object.entries(PLACES).map(([path, label]) => (
            <a href={`#/${path}`} aria-current={at.path.join("/") === path ? "page" : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <span class="spacer" />
        {token.value && <Button label="Sign out" kind="link" onClick={signOut} />}
        <IconButton icon="keys" label="Keys" kind="quiet wide" onClick={() => showKeys(true)} />
        <IconButton
          icon={dark.value ? "sun" : "moon"}
          label={dark.value ? "Light theme" : "Dark theme"}
          kind="quiet"
          onClick={toggleTheme}
        />
      </header>
      <main>
        <Screen key={at} at={at} />
      </main>
      {keysShown && <KeysDialog onClose={() => showKeys(false)} />}
      {tokenRefused.value && <TokenDialog />}
      <Toast />
    </>
  );
}

render(<App />, document.getElementById("app") ?? document.body);
