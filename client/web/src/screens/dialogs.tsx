import type { JSX } from "preact";
import { setToken, token, tokenRefused } from "../api/client";
import { reload } from "../router";
import { Dialog } from "../ui/controls";

const KEYS = [
  ["Space", "Play or pause"],
  [".", "Take one step"],
  ["R", "Restart"],
  ["Ctrl+Enter", "In the editor: run the scene"],
  ["Arrows", "On the picture: turn it, or with Shift move it"],
  ["+ − 0", "On the picture: zoom in, zoom out, fit"],
  ["G", "On the picture: grab a mass or a strand, then the next. Arrows pull, and Esc lets go"],
  ["?", "Show this list"],
];

export function KeysDialog({ onClose }: { onClose: () => void }): JSX.Element {
  return (
    <Dialog title="Keys" onClose={onClose}>
      <dl class="keys">
        {KEYS.map(([key, meaning]) => (
          <>
            <dt>
              <kbd>{key}</kbd>
            </dt>
            <dd>{meaning}</dd>
          </>
        ))}
      </dl>
    </Dialog>
  );
}

export function TokenDialog(): JSX.Element {
  const submit = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    setToken(event.currentTarget.querySelector("input")?.value.trim() ?? "");
    reload();
  };
  return (
    <Dialog title="This server needs a token" onClose={() => (tokenRefused.value = false)}>
      <form onSubmit={submit}>
        <p class={token.value ? "failure" : "muted"}>
          {token.value
            ? "The server refused that token."
            : "It is the one that the command line reads from HOOKE_TOKEN. It stays in this tab."}
        </p>
        <input
          type="password"
          aria-label="Token"
          placeholder="Token"
          autocomplete="off"
          pattern="\s*[!-~]+\s*"
          title="Letters, digits and punctuation"
          required
        />
        <button class="button primary">Sign in</button>
      </form>
    </Dialog>
  );
}
