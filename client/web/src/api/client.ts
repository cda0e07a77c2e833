// The server's four services, over gRPC-Web, with the token that the user gave.
import { Code, ConnectError, createClient, type Interceptor } from "@connectrpc/connect";
import { createGrpcWebTransport } from "@connectrpc/connect-web";
import { signal } from "@preact/signals";
import { JobService } from "@api/job_service_pb";
import { SceneService } from "@api/scene_service_pb";
import { SessionService } from "@api/session_service_pb";
import { SimulationService } from "@api/simulation_service_pb";
import { viewerKey } from "./key";

const TOKEN_KEY = "hooke.token";

/** It lasts as long as the tab, and is never part of a link. */
export const token = signal(sessionStorage.getItem(TOKEN_KEY) ?? "");

/** Whether the server has refused `token`. */
export const tokenRefused = signal(false);

export function setToken(value: string): void {
  sessionStorage.setItem(TOKEN_KEY, value);
  token.value = value;
  tokenRefused.value = false;
}

const withToken: Interceptor = (next) => (request) => {
  if (token.peek()) request.header.set("Authorization", `Bearer ${token.peek()}`);
  const key = viewerKey();
  if (key) request.header.set("Hooke-Viewer-Key", key);
  return next(request);
};

// Relative to the page, so that a proxy may serve both under a prefix.
const options = { baseUrl: new URL(".", location.href).href, interceptors: [withToken] };
const transport = createGrpcWebTransport(options);

export const scenes = createClient(SceneService, transport);
export const simulations = createClient(SimulationService, transport);
export const sessions = createClient(SessionService, transport);
export const jobs = createClient(JobService, transport);

/** For a small call that must outlive the page. */
export const partingSessions = createClient(
  SessionService,
  createGrpcWebTransport({
    ...options,
    fetch: (input, init) => fetch(input, { ...init, keepalive: true }),
  }),
);

export function codeOf(error: unknown): Code {
  return ConnectError.from(error).code;
}

/** Whether the call broke on the way, so that trying again may help. */
export function isLost(error: unknown): boolean {
  const { code, cause, rawMessage } = ConnectError.from(error);
  if (code === Code.Unavailable || code === Code.DeadlineExceeded) return true;
  // A failed fetch is a TypeError, and a stream that was cut short lacks its end.
  return cause instanceof TypeError || /^(missing trailer|premature)/.test(rawMessage);
}

/** A sentence for the user. A refused token also brings up the form that asks for another. */
export function explain(error: unknown): string {
  const { code, rawMessage } = ConnectError.from(error);
  if (code === Code.Unauthenticated) tokenRefused.value = true;
  if (code !== Code.Unavailable && isLost(error)) {
    return "The server does not answer. Is hooke-server, or `hooke view`, still running?";
  }
  if (rawMessage === "HTTP 413") return "The scene and its data are past the limit on a request.";
  if (rawMessage === "HTTP 403") {
    return "The server refuses this page's address. Its `--http-host` allows another name.";
  }
  return rawMessage;
}

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** The part of `sessions/ID` or `jobs/ID` that people see. */
export function idOf(name: string): string {
  return name.slice(name.indexOf("/") + 1);
}
