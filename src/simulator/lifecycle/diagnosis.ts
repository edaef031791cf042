import { flawOf, isAtSpotQuota, isPricedOut } from "../allocation.ts";
import type { Pool } from "../rows.ts";
import type { HistoryMessage } from "../types.ts";
import type { World } from "../world.ts";

export const ALL_BLACKLISTED: HistoryMessage = {
  subType: "allLaunchSpecsTemporarilyBlacklisted",
  description: "Several attempts to launch instances have failed. No launch specification can be used for now.",
};

/** A bad specification or price is accepted, and shows only in history: hashicorp/terraform#12038. */
export function diagnose(world: World, pools: Pool[], shortOfSpot: boolean): HistoryMessage[] {
  const sound = pools.filter((pool) => !flawOf(world, pool));
  const problems = new Map<string, HistoryMessage>();
  const add = (subType: string, description: string): void => void problems.set(description, { subType, description });
  for (const pool of pools) {
    const name = `${pool.machine.instanceType}, ${pool.machine.imageId}, Linux/UNIX`;
    const flaw = flawOf(world, pool);
    if (flaw)
      add("launchSpecTemporarilyBlacklisted", `Repeated errors processing the specification "${name}": ${flaw}`);
    else if (isPricedOut(world, pool)) add("launchSpecUnusable", `${name}: the maximum price is below the Spot price`);
  }
  if (pools.length === 0) {
    add("spotFleetRequestConfigurationInvalid", "No instance type meets the instance requirements.");
  } else if (sound.length === 0) {
    add(ALL_BLACKLISTED.subType, ALL_BLACKLISTED.description);
  } else if (shortOfSpot) {
    if (isAtSpotQuota(world)) add("spotInstanceCountLimitExceeded", "Max spot instance count exceeded");
    if (sound.every((pool) => isPricedOut(world, pool))) {
      add("fleetProgressHalted", "The maximum price of every launch specification is below the Spot price.");
    }
  }
  return [...problems.values()];
}
