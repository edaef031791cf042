import { useEffect, useRef } from "preact/hooks";
import type { Explanation } from "../../../api/model.ts";
import type { Versioned } from "../api.ts";
import { explain } from "../api.ts";
import { usePoll } from "../hooks/use-poll.ts";

const INTERVAL_MS = 15_000;
/** It reads the instances' health, and EC2's history, prices and quotas. */
const PATIENCE_MS = 15_000;

export interface Explained {
  /** Absent if the last try failed, or the status has moved on since. */
  explanation?: Explanation;
  at?: number;
  error?: string;
}

/** Asks on opening, at intervals, and when the verdict changes: an old explanation must not stand beside a new status. */
export function useExplanation(current: Versioned | null | undefined): Explained {
  const { level, label, cause } = current?.resource.status.verdict ?? {};
  const about = JSON.stringify([current?.etag, level, label, cause?.reason]);
  // Work under way moves on too often to ask again each time. While it is stuck, this stays the same.
  const progress = level === "busy" ? current?.resource.status.waiting?.message : undefined;
  const { data, loadedAt, error, refresh } = usePoll(
    async () => ({ about, progress, explanation: current ? await explain(current.resource) : undefined }),
    () => INTERVAL_MS,
    { patienceMs: PATIENCE_MS },
  );
  const asked = useRef(about);
  useEffect(() => {
    if (asked.current !== about) refresh();
    asked.current = about;
  }, [about]);
  const holds = !error && data?.about === about && data.progress === progress;
  return holds ? { explanation: data.explanation, at: loadedAt } : { error };
}
