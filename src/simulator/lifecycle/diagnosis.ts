import { flawOf, isOpen, isPricedOut } from "../allocation.ts";
import { roomFor } from "../quota.ts";
import type { Pool } from "../rows.ts";
import type { HistoryMessage } from "../types.ts";
import type { World } from "../world.ts";

export const ALL_BLACKLISTED: HistoryMessage = {
  subType: "allLaunchSpecsTemporarilyBlacklisted",
  description: "Several attempts to launch instances have failed. No launch specification can be used for now.",
};

export type Obstacle = "price" | "capacity" | "quota";

/** What keeps a Spot instance from launching in any of these sound pools, if anything does. */
export function obstacleOf(world: World, pools: readonly Pool[]): Obstacle | undefined {
  if (pools.length === 0) return undefined;
  if (pools.every((pool) => isPricedOut(world, pool))) return "price";
  const open = pools.filter((pool) => isOpen(world, pool));
  if (open.length === 0) return "capacity";
  return open.some(({ machine }) => roomFor(world, machine.instanceType) > 0) ? undefined : "quota";
}

/** A bad specification or price is accepted, and shows only in history: hashicorp/terraform#12038. */
export function diagnose(world: World, pools: Pool[], obstacle: Obstacle | undefined): HistoryMessage[] {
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
  } else if (obstacle === "quota") {
    add("spotInstanceCountLimitExceeded", "Max spot instance count exceeded");
  } else if (obstacle === "capacity" && world.behaviour.shortageShowsAs === "error") {
    // Only the description tells this from a bad request: terraform-provider-aws#26493, c6fc/npk#70.
    add("spotFleetRequestConfigurationInvalid", "There is no Spot capacity available that matches your request.");
  } else if (obstacle === "price") {
    add("fleetProgressHalted", "The maximum price of every launch specification is below the Spot price.");
    // terraform-provider-aws#3080.
    if (world.behaviour.lowPriceShowsAs === "error") {
      add("spotFleetRequestConfigurationInvalid", "Your Spot request price is lower than the Spot price.");
    }
  }
  return [...problems.values()];
}
