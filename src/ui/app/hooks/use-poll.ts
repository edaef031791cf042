import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../client/errors.ts";

const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 30_000;

export interface Poll<T> {
  /** The last good answer: it stays while later reads fail. */
  data?: T;
  loadedAt?: number;
  error?: string;
  refresh(): void;
}

/** Reads again and again, one read at a time, and not at all while the tab is hidden. */
export function usePoll<T>(load: (previous: T | undefined) => Promise<T>, intervalMs: (data: T) => number): Poll<T> {
  const [state, setState] = useState<Omit<Poll<T>, "refresh">>({});
  const [restarts, setRestarts] = useState(0);
  const latest = useRef({ load, intervalMs, data: state.data });
  latest.current = { load, intervalMs, data: state.data };
  const refresh = (): void => setRestarts((count) => count + 1);

  useEffect(() => {
    document.addEventListener("visibilitychange", refresh);
    return () => document.removeEventListener("visibilitychange", refresh);
  }, []);

  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let stopped = false;
    const read = async (failures: number): Promise<void> => {
      if (document.hidden) return;
      try {
        const data = await latest.current.load(latest.current.data);
        if (stopped) return;
        setState({ data, loadedAt: Date.now() });
        timer = setTimeout(read, latest.current.intervalMs(data), 0);
      } catch (error) {
        if (stopped) return;
        setState((before) => ({ ...before, error: messageOf(error) }));
        timer = setTimeout(read, Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS), failures + 1);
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
