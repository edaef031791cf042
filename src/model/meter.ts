// The part of a resource's usage that is still in its record. It changes only when the instances do, so a fleet at
// rest costs no write, and it is written with the record, so nothing is counted twice.
import { blueprintsOf, own, type Spec, same } from "../spec/index.ts";
import type { Pool } from "./observation.ts";
import { type Tags, tagValue } from "./tags.ts";
import { type Counts, HOUR_MS, poolKey, type Span } from "./usage.ts";

export interface Meter {
  /** The hash of the spec whose tags it goes by. */
  spec: string;
  /** What has run since then. */
  since: number;
  counts: Counts;
  /** What ran earlier in the same hour. */
  earlier?: Span;
}

export function countsOf(pools: readonly Pool[]): Counts {
  const counts: Record<string, number> = {};
  for (const pool of pools) counts[poolKey(pool)] = (counts[poolKey(pool)] ?? 0) + pool.count;
  return counts;
}

export function spansOf({ earlier, since, counts }: Meter, now: number): Span[] {
  return [...(earlier ? [earlier] : []), { from: since, to: Math.max(since, now), counts }];
}

/** Changes within one hour are merged, so that however busy a fleet is, it files one entry an hour. */
export function canMerge({ earlier, since }: Meter, now: number): boolean {
  return Math.floor((earlier?.from ?? since) / HOUR_MS) >= Math.floor(now / HOUR_MS);
}

export function merged(meter: Meter, counts: Counts, now: number): Meter {
  if (same(counts, meter.counts)) return meter;
  const [from, to] = [meter.earlier?.from ?? meter.since, Math.max(meter.since, now)];
  if (from === to) return { ...meter, counts };
  const means: Record<string, number> = {};
  for (const span of spansOf(meter, now)) {
    const share = (span.to - span.from) / (to - from);
    for (const [pool, count] of Object.entries(span.counts))
      means[pool] = Number(((own(means, pool) ?? 0) + count * share).toFixed(4));
  }
  return { spec: meter.spec, since: to, counts, earlier: { from, to, counts: means } };
}

/** The resource's own, and below them those that every one of its instances gets. */
export function reportedTags(spec: Spec): Tags {
  const [first = {}, ...others] = blueprintsOf(spec).map(({ tags = {} }) => tags);
  const shared = Object.entries(first).filter(([key, value]) => others.every((tags) => tagValue(tags, key) === value));
  return { ...Object.fromEntries(shared), ...spec.tags };
}
