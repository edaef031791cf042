// The On-Demand fallback. Its cover belongs to the resource, so a new fleet starts with it.
import type { Cover } from "../../model/capacity.ts";
import { isLive, type LiveFleet } from "../../model/fleet.ts";
import { type Resource, servingOf } from "../../model/resource.ts";
import type { Policy } from "../../spec/index.ts";
import { assessFleet } from "../assess.ts";
import { hasStarted } from "../fleet/life.ts";
import { appliedGoal, type Goal, launchGoal, newestGoal, newestPolicy } from "../goal.ts";
import type { World } from "../world.ts";
import { withLull } from "./lull.ts";
import { spotShortfall } from "./shortfall.ts";
import { wantedCapacity } from "./wanted.ts";

/** Follows the fleet that is shortest of Spot capacity. */
export function adjustCover(resource: Resource, world: World): Resource {
  const fallback = fallbackOf(resource, world);
  if (!fallback) return { ...resource, cover: undefined };
  const needs = resource.fleets
    .filter(isLive)
    .filter(({ role }) => role !== "retiring")
    .filter(hasStarted)
    .map((fleet) => spotShortfall(fleet, wantedCapacity(resource, goalOf(resource, fleet, world), world)));
  if (needs.length === 0) return resource;
  const cover = nextCover(resource.cover, Math.max(...needs), fallback.afterMs, world.now);
  return { ...resource, cover: withLull(resource, cover, world) };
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

/** The newest spec's or, while the serving fleet has cover and cannot take that spec, its own. */
function fallbackOf(resource: Resource, world: World): Policy["fallback"] {
  const serving = servingOf(resource);
  const isCovered = serving !== undefined && serving.applied.cover > 0;
  return (isCovered ? assessFleet(resource, serving, world).desired.policy : newestPolicy(resource, world)).fallback;
}

function goalOf(resource: Resource, fleet: LiveFleet, world: World): Goal {
  if (fleet.role === "serving") return appliedGoal(resource, fleet, world);
  return launchGoal(resource, world) ?? newestGoal(resource, world);
}
