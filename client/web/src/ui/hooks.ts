import { useEffect, useRef, useState } from "preact/hooks";
import { explain, token } from "../api/client";

export interface Loaded<Value> {
  /** It stays while the next one loads. */
  value?: Value;
  error?: string;
  busy: boolean;
}

/** Calls `load` again when `inputs` or the token change, and aborts the call before. */
export function useLoaded<Value>(
  load: (signal: AbortSignal) => Promise<Value>,
  inputs: unknown[],
): Loaded<Value> {
  const [state, setState] = useState<Loaded<Value>>({ busy: true });
  useEffect(() => {
    const stop = new AbortController();
    setState((last) => ({ ...last, busy: true }));
    load(stop.signal).then(
      (value) => stop.signal.aborted || setState({ value, busy: false }),
      (error: unknown) => stop.signal.aborted || setState({ error: explain(error), busy: false }),
    );
    return () => stop.abort();
  }, [...inputs, token.value]);
  return state;
}

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · hooke`), [title]);
}

/** Single keys that work wherever nothing else wants them. */
export function useKeys(actions: Record<string, (() => unknown) | undefined>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useEffect(() => {
    const press = (event: KeyboardEvent): void => {
      const typing = "dialog, select, [contenteditable], input:not([type=range], [type=checkbox])";
      const taken = event.key === " " ? `${typing}, button, [type=checkbox]` : typing;
      const action = latest.current[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target instanceof Element && event.target.closest(taken)) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, []);
}
