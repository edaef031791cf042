import { useEffect, useRef } from "preact/hooks";
import type { Explanation } from "../../../api/model.ts";
import type { Versioned } from "../api.ts";
import { explain } from "../api.ts";
import { usePoll } from "../hooks/use-poll.ts";

const INTERVAL_MS = 15_000;
/** It reads the instances' health, and EC2's history, prices and quotas. */
const PATIENCE_MS = 15_000;

export interface Explained {
  /** Absent if the last try failed, or the verdict has changed since. */
  explanation?: Explanation;
  error?: string;
}

/** Asks on opening, at intervals, and when the verdict changes: an old explanation must not stand beside a new status. */
export function useExplanation(current: Versioned | null | undefined): Explained {
  const { level, label, cause } = current?.resource.status.verdict ?? {};
  const about = JSON.stringify([current?.etag, level, label, cause?.reason]);
  const { data, error, refresh } = usePoll(
    async () => ({ about, explanation: current ? await explain(current.resource) : undefined }),
    () => INTERVAL_MS,
    { patienceMs: PATIENCE_MS },
  );
  const asked = useRef(about);
  useEffect(() => {
    if (asked.current !== about) refresh();
    asked.current = about;
  }, [about]);
  return { explanation: !error && data?.about === about ? data.explanation : undefined, error };
}
