// Lays the entries of each resource end to end, so that no moment counts twice.
import { groupBy } from "../../lib/collections.ts";
import type { Span, UsageEntry } from "../../model/usage.ts";

export interface Period {
  since: number;
  until: number;
}

export function startOf({ spans }: UsageEntry): number {
  return spans[0]?.from ?? 0;
}

function endOf({ spans }: UsageEntry): number {
  return spans.at(-1)?.to ?? 0;
}

/**
 * By uid, oldest first, and cut to the period. An entry whose record then failed to be written is filed again later,
 * from the same start: the longest is taken, and it ends where the next begins.
 */
export function laidOut(entries: readonly UsageEntry[], { since, until }: Period): Map<string, UsageEntry[]> {
  const lives = [...groupBy(entries, ({ uid }) => uid)].map(([uid, all]) => {
    const sorted = all.toSorted((a, b) => startOf(a) - startOf(b) || endOf(a) - endOf(b));
    const cut = sorted.map((entry, index) => {
      const next = sorted[index + 1];
      return { ...entry, spans: within(entry.spans, since, Math.min(until, next ? startOf(next) : until)) };
    });
    return [uid, cut.filter(({ spans }) => spans.length > 0)] as const;
  });
  return new Map(lives);
}

function within(spans: readonly Span[], since: number, until: number): Span[] {
  return spans
    .map(({ from, to, counts }) => ({ from: Math.max(from, since), to: Math.min(to, until), counts }))
    .filter(({ from, to }) => from < to);
}
