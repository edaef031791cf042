import { CAPACITY_FIELDS, type Capacity, capacityOf } from "../../model/capacity.ts";
import { isOutgoing, type Serving } from "../../model/fleet.ts";
import { type Resource, servingOf } from "../../model/resource.ts";
import type { Rollout } from "../../model/rollout.ts";
import type { Goal } from "../goal.ts";
import type { World } from "../world.ts";

export interface WantedCapacity extends Capacity {
  /** Who sets `total`. `external` is whoever owns an ignored field, such as an autoscaler. */
  source: "spec" | "external";
  /** On-Demand units that come on top, for missing Spot capacity. */
  cover: number;
  /** The most cover that the policy allows. */
  maxCover: number;
  /** When the answer may change with no new observation. */
  changesAt?: number;
}

/** The one source of how much capacity a goal's fleets should have. */
export function wantedCapacity(resource: Resource, { spec, policy }: Goal, world: World): WantedCapacity {
  const declared = capacityOf(spec);
  const serving = servingOf(resource);
  const isCovered = serving !== undefined && serving.applied.cover > 0;
  const isIgnored = (part: keyof Capacity): boolean => policy.ignored.includes(CAPACITY_FIELDS[part]);

  const running = serving
    ? runningCapacity(serving, resource.rollout, world)
    : (resource.rollout?.external ?? formerCapacity(resource));
  const total = running && isIgnored("total") ? running.total : declared.total;
  // EC2 refuses more On-Demand capacity than the total, which someone else may have lowered.
  const onDemand = Math.min(total, running && isIgnored("onDemand") ? running.onDemand : declared.onDemand);
  const source = running && isIgnored("total") && !isCovered ? "external" : "spec";

  const mayCover = world.traits(spec).takesCover && (isCovered || !(isIgnored("total") || isIgnored("onDemand")));
  const fallback = mayCover ? policy.fallback : undefined;
  const maxCover = Math.min(fallback?.maxUnits ?? 0, total - onDemand);
  const { units = 0, trend } = resource.cover ?? {};
  const changesAt = fallback && trend && trend.since + fallback.afterMs;
  return { total, onDemand, source, cover: Math.min(units, maxCover), maxCover, changesAt };
}

/** The live numbers are not believed while they are our own, or these would pass for someone else's wish. */
function runningCapacity(
  { applied, hold, observed }: Serving,
  rollout: Rollout | undefined,
  world: World,
): Capacity | undefined {
  if (applied.cover > 0) return capacityOf(world.spec(applied.spec));
  if ((hold || applied.hold) && rollout?.external) return rollout.external;
  return observed && { total: observed.target, onDemand: observed.onDemandTarget };
}

/** A delete that is taken back leaves no serving fleet, but the one that served is still known. */
function formerCapacity({ fleets }: Resource): Capacity | undefined {
  const { observed } = fleets.filter(isOutgoing).findLast((fleet) => fleet.inService) ?? {};
  return observed && { total: observed.target, onDemand: observed.onDemandTarget };
}
