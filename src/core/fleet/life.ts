// Questions about one fleet, answered from what has been observed of it.
import type { LiveFleet, Timeline } from "../../model/fleet.ts";
import { isDead } from "../../model/observation.ts";
import { hasExpired } from "../../spec/index.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";

/** `ended` ran its course; `gone` did not; `stuck` has worked, and has now been in error and short for long. */
export type Life = "running" | "stuck" | "gone" | "ended";

export function lifeOf(fleet: LiveFleet, world: World): Life {
  const { now } = world;
  const spec = world.spec(fleet.applied.spec);
  const { oneTime } = world.traits(spec);
  const { firstFulfilledAt, error } = fleet.timeline;
  if (isDead(fleet.observed)) return oneTime || hasExpired(spec, now + TIMING.staleRead) ? "ended" : "gone";
  if (firstFulfilledAt === undefined || isFulfilled(fleet)) return "running";
  // AWS does not say what state a spent one-time fleet is in, so an empty one counts, once that is no stale read.
  if (oneTime)
    return fleet.observed?.fulfilled === 0 && now >= firstFulfilledAt + TIMING.staleRead ? "ended" : "running";
  return faultOf(fleet) && error && now >= error.since + TIMING.stuckInError ? "stuck" : "running";
}

/** The error that EC2 reports, unless it is known to be only a shortage, which a new fleet would not cure. */
export function faultOf({ timeline: { error } }: LiveFleet): Timeline["error"] {
  return error?.cause?.isShortage ? undefined : error;
}

export function hasStarted({ observed }: LiveFleet): boolean {
  return observed?.state === "active" || observed?.state === "modifying";
}

/** The target that EC2 shows, less our cover, which only stands in for part of it. */
export function uncoveredTarget({ observed, applied }: LiveFleet): number {
  return Math.max(0, (observed?.target ?? 0) - applied.cover);
}

export function isFulfilled(fleet: LiveFleet): boolean {
  // Fractional weights add up with rounding errors.
  return hasStarted(fleet) && (fleet.observed?.fulfilled ?? 0) + 1e-6 >= uncoveredTarget(fleet);
}

export function hasCapacity({ observed }: Pick<LiveFleet, "observed">): boolean {
  return (observed?.fulfilled ?? 0) > 0;
}
