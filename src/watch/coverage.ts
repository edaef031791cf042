// What one scan adds to the account of when EC2 was last read for everyone.
import type { ScanState } from "../store/scan-state.ts";

const MAX_MISSED = 100;

export interface Reach {
  startedAt: number;
  /** A read that a whole page of resources depends on has failed. */
  isBlind: boolean;
  /** `KIND/NAME` of each resource that failed by itself. */
  missed: readonly string[];
  /** It ran out of time, and the next scan goes on from there. */
  isCutShort: boolean;
}

export function coverageAfter(
  previous: ScanState,
  reach: Reach,
): Pick<ScanState, "readAt" | "failedAt" | "missed" | "begunAt"> {
  const { readAt, failedAt = 0, resumeAfter } = previous;
  const begunAt = (resumeAfter && previous.begunAt) || reach.startedAt;
  const again = Object.fromEntries(reach.missed.map((key) => [key, previous.missed?.[key] ?? readAt ?? 0]));
  const missed = { ...((resumeAfter || reach.isBlind || reach.isCutShort) && previous.missed), ...again };
  const hasFailed = reach.isBlind || Object.keys(missed).length > MAX_MISSED;
  const isWhole = !hasFailed && !reach.isCutShort && failedAt < begunAt;
  return {
    readAt: isWhole ? begunAt : readAt,
    failedAt: hasFailed ? reach.startedAt : previous.failedAt,
    missed: hasFailed ? previous.missed : Object.keys(missed).length > 0 ? missed : undefined,
    begunAt: reach.isCutShort ? begunAt : undefined,
  };
}
