// Keeps a stream open for as long as it is wanted, across lost connections.
import { isLost, sleep } from "./client";

const QUIET_MILLISECONDS = 5000;
const LONGEST_RETRY_MILLISECONDS = 4000;

export interface Follower<Message> {
  open: (signal: AbortSignal) => AsyncIterable<Message>;
  /** A cheap call, which tells a quiet stream from a dead one. */
  probe: (timeoutMs: number) => Promise<unknown>;
  /** `first` marks the first message of each connection. */
  receive: (message: Message, first: boolean) => void;
  setLost: (lost: boolean) => void;
}

function untilVisible(stop: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (!document.hidden) resolve();
    else
      document.addEventListener("visibilitychange", () => resolve(), { once: true, signal: stop });
  });
}

/**
 * Resolves when the stream ends or `stop` aborts, and rejects with an error that the server sent.
 * A browser gives one server six connections for all its tabs, so a hidden tab lets go of its own.
 */
export async function follow<Message>(
  follower: Follower<Message>,
  stop: AbortSignal,
): Promise<void> {
  let retry = 250;
  while (!stop.aborted) {
    await untilVisible(stop);
    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    stop.addEventListener("abort", abort, { signal: attempt.signal });
    document.addEventListener("visibilitychange", abort, { signal: attempt.signal });
    let heard = false;
    const watchdog = setInterval(() => {
      if (!heard) {
        follower.probe(2 * QUIET_MILLISECONDS).catch((error: unknown) => {
          if (heard || attempt.signal.aborted || !isLost(error)) return;
          follower.setLost(true);
          abort();
        });
      }
      heard = false;
    }, QUIET_MILLISECONDS);
    try {
      let first = true;
      for await (const message of follower.open(attempt.signal)) {
        if (attempt.signal.aborted) break;
        if (first) follower.setLost(false);
        follower.receive(message, first);
        [first, heard, retry] = [false, true, 250];
      }
      if (!attempt.signal.aborted) return;
    } catch (error) {
      if (attempt.signal.aborted) continue;
      if (!isLost(error)) throw error;
      follower.setLost(true);
      await sleep(retry);
      retry = Math.min(2 * retry, LONGEST_RETRY_MILLISECONDS);
    } finally {
      clearInterval(watchdog);
      abort();
    }
  }
}
