// Icons, buttons and notices.
import { signal } from "@preact/signals";
import { type ComponentChildren, type JSX, toChildArray } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { explain } from "../api/client";

/** Outlines on a grid of 24. */
const ICONS = {
  attach: "M12 16V4m-5 5 5-5 5 5M5 15v5h14v-5",
  close: "m6 6 12 12M18 6 6 18",
  fit: "M4 9V4h5m6 0h5v5m0 6v5h-5m-6 0H4v-5",
  fork: "M7 4v16m0-5c0-5 10-2 10-8V4m-3 3 3-3 3 3",
  keys: "M3 6h18v12H3zm4 4h.01M12 10h.01M17 10h.01M8 14h8",
  link: "m9.5 14.5 5-5M11 6.5l1.5-1.5a4.5 4.5 0 0 1 6.5 6.5L17.5 13M13 17.5 11.5 19A4.5 4.5 0 0 1 5 12.5L6.5 11",
  moon: "M20 14A8.5 8.5 0 0 1 10 4a8.5 8.5 0 1 0 10 10z",
  pause: "M8 5v14m8-14v14",
  play: "m7 5 12 7-12 7z",
  plus: "M12 5v14M5 12h14",
  record: "M3 7h12v10H3zm12 4 6-3v8l-6-3",
  restart: "M6 5v14m13-14-9 7 9 7z",
  save: "M12 4v12m-5-5 5 5 5-5M5 20h14",
  step: "M18 5v14M5 5l9 7-9 7z",
  stop: "M7 7h10v10H7z",
  sun: "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8zm0-6v2m0 16v2M2 12h2m16 0h2M5 5l1 1m12 12 1 1M5 19l1-1M18 6l1-1",
  table: "M4 5h16v14H4zm0 5h16M10 5v14",
  target: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zm0 5a3 3 0 1 0 0 6 3 3 0 0 0 0-6z",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
};

export type IconName = keyof typeof ICONS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

interface ButtonProps {
  label: string;
  icon?: IconName;
  onClick: () => unknown;
  kind?: string;
  title?: string;
  disabled?: boolean;
}

/** An action that fails is explained in a toast. */
function act(action: () => unknown): () => void {
  return () => void (async () => await action())().catch((error: unknown) => toast(explain(error)));
}

export function Button({ label, icon, onClick, kind = "", ...rest }: ButtonProps): JSX.Element {
  return (
    <button type="button" class={`button ${kind}`} onClick={act(onClick)} {...rest}>
      {icon && <Icon name={icon} />}
      <span>{label}</span>
    </button>
  );
}

export function IconButton({
  label,
  icon,
  onClick,
  kind = "",
  title,
  disabled,
}: ButtonProps & { icon: IconName }): JSX.Element {
  return (
    <button
      type="button"
      class={`button square ${kind}`}
      aria-label={label}
      title={title ?? label}
      disabled={disabled}
      onClick={act(onClick)}
    >
      <Icon name={icon} />
    </button>
  );
}

/** The server's messages quote names and expressions in backticks. */
export function Prose({ children }: { children: ComponentChildren }): JSX.Element {
  const mark = (text: string): ComponentChildren =>
    text.split(/`([^`]*)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part));
  return (
    <>{toChildArray(children).map((child) => (typeof child === "string" ? mark(child) : child))}</>
  );
}

interface NoticeProps {
  kind: "error" | "warning" | "info";
  title?: string;
  children: ComponentChildren;
  onClose?: () => void;
}

export function Notice({ kind, title, children, onClose }: NoticeProps): JSX.Element {
  return (
    <div class={`notice ${kind}`} role={kind === "error" ? "alert" : "status"}>
      <p>
        {title && <strong>{title} </strong>}
        <Prose>{children}</Prose>
      </p>
      {onClose && <IconButton icon="close" label="Dismiss" kind="quiet" onClick={onClose} />}
    </div>
  );
}

export function Waiting({ label }: { label: string }): JSX.Element {
  return (
    <div class="waiting" role="status">
      <i class="spinner" />
      {label}
    </div>
  );
}

/** `state` is the name of a session's or a job's state. */
export function Badge({ state }: { state: string }): JSX.Element {
  return <span class={`badge ${state.toLowerCase()}`}>{state.toLowerCase()}</span>;
}

export function Dialog({
  title,
  children,
  onClose,
}: {
  title: string;
  children: ComponentChildren;
  onClose: () => void;
}): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
      <IconButton icon="close" label="Close" kind="quiet" onClick={() => dialog.current?.close()} />
    </dialog>
  );
}

const message = signal("");
let timer: ReturnType<typeof setTimeout> | undefined;

export function toast(text: string): void {
  message.value = text;
  clearTimeout(timer);
  timer = setTimeout(() => (message.value = ""), 3000 + 40 * text.length);
}

export function Toast(): JSX.Element {
  return (
    <div class="toast" aria-live="polite">
      {message.value && (
        <p>
          <Prose>{message.value}</Prose>
        </p>
      )}
    </div>
  );
}
