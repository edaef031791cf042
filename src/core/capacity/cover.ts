// The On-Demand fallback. Its cover belongs to the resource, so a new fleet starts with it.
import type { Cover } from "../../model/capacity.ts";
import { isLive, type LiveFleet } from "../../model/fleet.ts";
import type { Resource } from "../../model/resource.ts";
import { hasStarted } from "../fleet/life.ts";
import { appliedGoal, type Goal, launchGoal, newestGoal, newestPolicy } from "../goal.ts";
import type { World } from "../world.ts";
import { type WantedCapacity, wantedCapacity } from "./wanted.ts";

/** Follows the fleet that is shortest of Spot capacity. */
export function adjustCover(resource: Resource, world: World): Resource {
  const { fallback } = newestPolicy(resource, world);
  if (!fallback) return { ...resource, cover: undefined };
  const needs = resource.fleets
    .filter(isLive)
    .filter(hasStarted)
    .map((fleet) => spotShortfall(fleet, wantedCapacity(resource, goalOf(resource, fleet, world), world)));
  if (needs.length === 0) return resource;
  return { ...resource, cover: nextCover(resource.cover, Math.max(...needs), fallback.afterMs, world.now) };
}

/**
 * The cover moves, either way, only once the need has differed from it for the whole of `afterMs`. So it does not
 * flap, and On-Demand capacity goes only when Spot is back.
 */
export function nextCover(cover: Cover | undefined, needed: number, afterMs: number, now: number): Cover {
  const { units = 0, trend } = cover ?? {};
  const direction = needed > units ? "up" : "down";
  const since = trend?.direction === direction ? trend.since : now;
  return needed === units || now >= since + afterMs ? { units: needed } : { units, trend: { direction, since } };
}

/** A fleet gets no cover for another's shortfall, and keeps what it has until the resource's cover falls. */
export function coverFor(fleet: LiveFleet | undefined, wanted: WantedCapacity): number {
  if (!fleet) return wanted.cover;
  const needed = hasStarted(fleet) ? spotShortfall(fleet, wanted) : 0;
  return Math.min(wanted.cover, Math.max(fleet.applied.cover, needed));
}

function goalOf(resource: Resource, fleet: LiveFleet, world: World): Goal {
  if (fleet.role === "serving") return appliedGoal(resource, fleet, world);
  return launchGoal(resource, world) ?? newestGoal(resource, world);
}

function spotShortfall({ observed }: LiveFleet, { total, onDemand, maxCover }: WantedCapacity): number {
  if (!observed) return 0;
  // EC2 is not short of capacity that nobody is asking it for, as after a scale-down behind our back.
  const asked = Math.min(total - onDemand, observed.target - observed.onDemandTarget);
  const missing = asked - (observed.fulfilled - observed.onDemandFulfilled);
  // Fractional weights add up with rounding errors.
  return Math.min(maxCover, Math.max(0, Math.ceil(missing - 1e-6)));
}
