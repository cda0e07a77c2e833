// A private viewer's link starts its fragment with a key: `#key=SECRET/sessions/ID`. A browser sends
// a fragment to no server, and in no referrer. The key is kept in the tab's storage, which belongs to
// this port alone. A cookie would go to every port of the machine.
const STORED = "hooke.key";

/** Moves the key, if the address has one, into the tab's storage. */
export function takeKey(): void {
  const [, key, place] = /^#key=(\w+)(.*)/.exec(location.hash) ?? [];
  if (!key) return;
  sessionStorage.setItem(STORED, key);
  history.replaceState(null, "", `#${place || "/"}`);
}

/** Null on a server that is not private. */
export function viewerKey(): string | null {
  return sessionStorage.getItem(STORED);
}

/** The link that opens the present screen in another tab. */
export function shareableLink(): string {
  const key = viewerKey();
  return key ? new URL(`#key=${key}${location.hash.slice(1)}`, location.href).href : location.href;
}
