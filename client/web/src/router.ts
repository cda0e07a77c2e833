// The place in the page is the address's fragment, so every screen has a link.
import { signal } from "@preact/signals";
import { takeKey } from "./api/key";

export interface Route {
  /** Such as `["sessions", "4f2a"]`. */
  path: string[];
  /** Whether the session should start to play, as `hooke view` asks. */
  play: boolean;
}

function current(): Route {
  takeKey();
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const decode = (part: string): string => {
    try {
      return decodeURIComponent(part);
    } catch {
      return part;
    }
  };
  return { path: path.split("/").filter(Boolean).map(decode), play: query === "play" };
}

export const route = signal(current());
addEventListener("hashchange", () => (route.value = current()));

/** Goes to a screen. A session's or a job's name is its path. */
export function go(path: string): void {
  location.hash = `#/${path}`;
}

/** Gives the present screen another address, and leaves it as it is. */
export function rename(path: string): void {
  history.replaceState(null, "", `#/${path}`);
}

/** Shows the screen of the present address afresh. */
export function reload(): void {
  route.value = current();
}
