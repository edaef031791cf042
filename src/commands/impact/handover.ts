// How old instances give way to new ones, in words, and what that means when Spot has none to give.
import { isFulfilled } from "../../core/fleet/life.ts";
import { instancesIn, type Takeover, unitsIn } from "../../core/rollout/forecast.ts";
import { limitsFor } from "../../core/rollout/situation.ts";
import type { Reason } from "../../model/reason.ts";
import { type Policy, type PoolSettings, poolsOf, type Spec } from "../../spec/index.ts";
import type { Running } from "./running.ts";

export function handoverNotes(takeover: Takeover, policy: Policy, id: string | undefined): string[] {
  const { wanted, old, manner, oldTarget } = takeover;
  const count = instancesIn(old);
  if (manner === "refresh" && count === 0)
    return ["No running instance is outdated by this edit, so none is replaced."];
  if (!policy.terminatesInstances)
    return [`${id} is cancelled once the new instances are ready. Its instances keep running, and are still billed.`];
  if (count === 0) return [`${id} has no running instance to protect, and is cancelled.`];

  const { surge, unavailable } = limitsFor(wanted.total, takeover.surge, takeover.unavailable);
  const subject = manner === "refresh" ? "The fleet keeps its id. Outdated instances are" : "Old instances are";
  if (manner === "old-whole" || manner === "new-whole")
    return [`${id} serves until what replaces it is ready. Then it is cancelled, and its instances are terminated.`];
  const isAllAtOnce = surge >= wanted.total && unavailable === 0 && oldTarget > 1;
  return [
    unavailable > 0
      ? `${subject} terminated up to ${unavailable} ${unavailable === 1 ? "unit" : "units"} ahead of ready new ones (rollout.max_unavailable). If Spot has none to give, that capacity stays missing.`
      : `${subject} terminated only as new ones are ready. If Spot has none to give, they stay and the change fails (rollout.max_unavailable is 0).`,
    ...(isAllAtOnce ? ["All new instances launch at once. Set rollout.max_surge to go in batches."] : []),
  ];
}

/** AWS does not say whether a pool is empty. A fleet that cannot fill itself from it is the one sign. */
export function shortageWarnings(takeover: Takeover, spec: Spec, serving: Running | undefined): Reason[] {
  const { wanted, old, current, manner } = takeover;
  const { observed, timeline } = serving?.fleet ?? {};
  if (!serving || !observed || isFulfilled(serving.fleet) || !timeline?.error?.cause?.isShortage) return [];
  const keyOf = (pool: PoolSettings): string => [pool.instance_type, pool.subnet_id, pool.availability_zone].join();
  const tried = new Set(poolsOf(serving.spec).map(keyOf));
  if (poolsOf(spec).some((pool) => !tried.has(keyOf(pool))) || wanted.total <= unitsIn([...old, ...current])) return [];

  const { unavailable } = limitsFor(wanted.total, takeover.surge, takeover.unavailable);
  const outcome =
    unavailable >= wanted.total
      ? "rollout.max_unavailable lets every old instance go all the same, which may leave none."
      : manner === "batches" || manner === "refresh"
        ? `Add pools, or raise rollout.max_unavailable (now ${unavailable}): at 100% the change is applied even if nothing launches.`
        : "The change fails unless it all launches. Choose other pools.";
  const message = `${serving.fleet.id} has only ${observed.fulfilled} of ${observed.target} units (${timeline.error.cause.message.replace(/\.$/, "")}), and the new instances come from the same pools. ${outcome}`;
  return [{ reason: "NoSpotCapacity", message }];
}
