// A scaling policy counts from the capacity that runs, and only ever raises a target. Cover leaves the missing Spot units
// in the target as well, which hides every smaller rise. So under a policy, EC2 is asked for those units only now and then.
import { type Cover, SLACK } from "../../model/capacity.ts";
import { isYielding } from "../../model/fleet.ts";
import { candidateOf, isOverridden, type Resource, servingOf } from "../../model/resource.ts";
import { newestPolicy } from "../goal.ts";
import { TIMING } from "../timing.ts";
import type { Clock } from "../world.ts";

/** `asks`: the fleet's target has the missing Spot units in it, and is not being changed. */
export type Standing = "must-ask" | "asks" | "may-lull";

/** `cover` follows the resource's own. */
export function withLull(resource: Resource, cover: Cover, world: Clock): Cover {
  return nextLull(resource.cover, cover, standingOf(resource, cover, world), world.now);
}

export function nextLull(before: Cover | undefined, cover: Cover, standing: Standing, now: number): Cover {
  if (standing === "must-ask" || before?.units !== cover.units || cover.trend?.direction === "down") return cover;
  const { lullUntil, lullFrom = now + TIMING.askForSpot } = before;
  if (lullUntil !== undefined) return now < lullUntil ? { ...cover, lullUntil } : cover;
  if (standing !== "asks") return cover;
  return now < lullFrom ? { ...cover, lullFrom } : { ...cover, lullUntil: now + TIMING.lull };
}

function standingOf(resource: Resource, { units }: Cover, world: Clock): Standing {
  const { observed, applied, hold, refresh } = servingOf(resource) ?? {};
  const hasPolicies = Boolean(newestPolicy(resource, world).autoscaling?.policies.length);
  const isCovered = units > 0 && applied?.cover === units && observed !== undefined;
  if (!hasPolicies || !isCovered || observed.onDemandFulfilled + SLACK < observed.onDemandTarget) return "must-ask";
  if (isOverridden(resource) || candidateOf(resource) || refresh || resource.fleets.some(isYielding)) return "must-ask";
  return hold || applied.hold || applied.capacity?.unasked ? "may-lull" : "asks";
}
