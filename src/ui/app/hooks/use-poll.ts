import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../client/errors.ts";

const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 30_000;
/** A stack that hangs gives no error until a timeout half a minute away. */
const PATIENCE_MS = 4000;
const REMEMBERED = 20;

interface Answer<T> {
  /** The last good answer: it stays while later reads fail. */
  data?: T;
  askedAt?: number;
  loadedAt?: number;
}

export interface Poll<T> extends Answer<T> {
  /** The last read failed, or this one is overdue. */
  error?: string;
  /** False from a failure, a hidden tab or an earlier visit until the next answer. */
  isLive: boolean;
  refresh(): void;
}

interface Options {
  /** Under this key the last answer outlasts the page, so that coming back during an outage still shows it. */
  remember?: string;
  patienceMs?: number;
}

const remembered = new Map<string, Answer<unknown>>();

function keep(key: string, answer: Answer<unknown>): void {
  remembered.delete(key);
  remembered.set(key, answer);
  for (const oldest of [...remembered.keys()].slice(0, -REMEMBERED)) remembered.delete(oldest);
}

/** Reads again and again, one read at a time, and not at all while the tab is hidden. */
export function usePoll<T>(
  load: (previous: T | undefined) => Promise<T>,
  intervalMs: (data: T) => number,
  { remember, patienceMs = PATIENCE_MS }: Options = {},
): Poll<T> {
  const [state, setState] = useState<Omit<Poll<T>, "refresh">>(() => ({
    ...(remembered.get(remember ?? "") as Answer<T> | undefined),
    isLive: false,
  }));
  const [restarts, setRestarts] = useState(0);
  const latest = useRef({ load, intervalMs, data: state.data });
  latest.current = { load, intervalMs, data: state.data };
  const refresh = (): void => setRestarts((count) => count + 1);
  const interrupt = (error?: string): void =>
    setState((before) => ({ ...before, isLive: false, error: error ?? before.error }));

  useEffect(() => {
    document.addEventListener("visibilitychange", refresh);
    return () => document.removeEventListener("visibilitychange", refresh);
  }, []);

  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let stopped = false;
    const after = (ms: number, next: () => unknown): void => {
      clearTimeout(timer);
      timer = setTimeout(next, ms);
    };
    const read = async (failures: number): Promise<void> => {
      if (document.hidden) return interrupt();
      after(patienceMs, () => interrupt(`The stack has not answered within ${patienceMs / 1000} seconds.`));
      try {
        const answer = {
          askedAt: Date.now(),
          data: await latest.current.load(latest.current.data),
          loadedAt: Date.now(),
        };
        if (stopped) return;
        if (remember) keep(remember, answer);
        setState({ ...answer, isLive: true });
        after(latest.current.intervalMs(answer.data), () => read(0));
      } catch (error) {
        if (stopped) return;
        interrupt(messageOf(error));
        after(Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS), () => read(failures + 1));
      }
    };
    void read(0);
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, [restarts]);

  return { ...state, refresh };
}
