// No service says for how long an instance has been healthy, so we keep count for those that are not warm yet.
import { groupBy } from "../../lib/collections.ts";
import type { Warming } from "../../model/rollout.ts";

export interface Vitals {
  id: string;
  launchedAt: number;
  healthy: boolean;
}

export function nextWarming(
  { seenThrough, cohorts }: Warming,
  instances: readonly Vitals[],
  warmupMs: number,
  now: number,
): Warming {
  const known = new Map(cohorts.flatMap(({ since, ids }) => ids.map((id) => [id, since ?? now] as const)));
  const cold = instances.flatMap(({ id, launchedAt, healthy }): { id: string; since?: number }[] => {
    if (!healthy) return [{ id }];
    const isNew = launchedAt > seenThrough || launchedAt > now - warmupMs;
    const since = known.get(id) ?? (isNew ? now : undefined);
    return since !== undefined && now < since + warmupMs ? [{ id, since }] : [];
  });
  return {
    seenThrough: instances.reduce((latest, { launchedAt }) => Math.max(latest, launchedAt), seenThrough),
    cohorts: [...groupBy(cold, ({ since }) => String(since)).values()].map((some) => ({
      since: some[0]?.since,
      ids: some.map(({ id }) => id).sort(),
    })),
  };
}

/** When the next of them will be warm. */
export function warmAt(warming: Warming | undefined, warmupMs: number): (number | undefined)[] {
  return (warming?.cohorts ?? []).map(({ since }) => since && since + warmupMs);
}
