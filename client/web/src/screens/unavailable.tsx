import type { JSX } from "preact";
import { reload } from "../router";
import { Button, Prose } from "../ui/controls";

/** In place of a screen that could not be loaded. */
export function Unavailable({ cause }: { cause: string }): JSX.Element {
  return (
    <div class="empty" role="alert">
      <h1>This cannot be shown</h1>
      <p>
        <Prose>{cause}</Prose>
      </p>
      <div class="actions">
        <Button label="Try again" kind="primary" onClick={reload} />
        <a class="button" href="#/">
          Examples
        </a>
      </div>
    </div>
  );
}
