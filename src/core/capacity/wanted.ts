import { isResizable } from "../../model/backend.ts";
import { CAPACITY_FIELDS, type Capacity, type CapacitySource, capacityOf } from "../../model/capacity.ts";
import { isOutgoing, type Serving } from "../../model/fleet.ts";
import { type Resource, servingOf } from "../../model/resource.ts";
import type { Rollout } from "../../model/rollout.ts";
import { isHeld } from "../fleet/writes.ts";
import type { Goal } from "../goal.ts";
import { areEntrusted } from "../scaling/bounds.ts";
import { earliest } from "../timing.ts";
import type { Clock } from "../world.ts";
import { timetableOf, within } from "./timetable.ts";

export interface WantedCapacity extends Capacity {
  /** Who sets `total`. */
  source: CapacitySource;
  /** On-Demand units that come on top, for missing Spot capacity. */
  cover: number;
  /** The most cover that the policy allows. */
  maxCover: number;
  /** The Spot units that the cover stands in for are left out of the serving fleet's target. */
  isLull: boolean;
  /** When the answer may change with no new observation. */
  changesAt?: number;
}

/** The one source of how much capacity a goal's fleets should have. */
export function wantedCapacity(resource: Resource, goal: Goal, world: Clock): WantedCapacity {
  const { spec, policy } = goal;
  const serving = servingOf(resource);
  const isCovered = serving !== undefined && serving.applied.cover > 0;
  const isIgnored = (part: keyof Capacity): boolean => policy.ignored.includes(CAPACITY_FIELDS[part]);

  const theirs = ownersCapacity(resource, world);
  const { total, source, until } = strongestSource(resource, goal, theirs, world);
  // EC2 refuses more On-Demand capacity than the total, which someone else may have lowered.
  const onDemand = Math.min(total, (theirs && isIgnored("onDemand") ? theirs : capacityOf(spec)).onDemand);

  const hasRival = isIgnored("onDemand") || (isIgnored("total") && !policy.autoscaling);
  const fallback = world.traits(spec).takesCover && (isCovered || !hasRival) ? policy.fallback : undefined;
  const maxCover = Math.min(fallback?.maxUnits ?? 0, total - onDemand);
  const { units = 0, trend, lullFrom, lullUntil } = resource.cover ?? {};
  const changesAt = earliest(until, fallback && trend && trend.since + fallback.afterMs, lullFrom, lullUntil);
  const isLull = lullUntil !== undefined && source === "autoscaler";
  return { total, onDemand, source, cover: Math.min(units, maxCover), maxCover, isLull, changesAt };
}

/** Someone wants the spending to stop, so the instances are ended whatever the fleet's excess policy. */
export function isStopped({ source, total }: WantedCapacity): boolean {
  return source === "override" && total === 0;
}

function strongestSource(
  resource: Resource,
  { spec, policy }: Goal,
  theirs: Capacity | undefined,
  world: Clock,
): { total: number; source: CapacitySource; until?: number } {
  const declared = capacityOf(spec).total;
  if (isResizable(world.traits(spec))) {
    const { override } = resource;
    if (override) return { total: override.total, source: "override", until: override.until };
    const { bounds, total, next } = timetableOf(policy, world.now);
    if (bounds) {
      const asked = theirs?.total ?? declared;
      const kept = areEntrusted(bounds, resource, policy) ? asked : within(bounds, asked);
      return { total: kept, source: "autoscaler", until: next?.at };
    }
    if (total !== undefined) return { total, source: "schedule", until: next?.at };
  }
  if (!theirs || !policy.ignored.includes(CAPACITY_FIELDS.total)) return { total: declared, source: "spec" };
  const serving = servingOf(resource);
  const isOurs = serving !== undefined && (serving.applied.cover > 0 || !serving.observed);
  // What is kept through an override or a truce is only another owner's if the spec says that there is one.
  const isDeclared = theirs.total === declared && policy.conceded?.includes(CAPACITY_FIELDS.total) === true;
  return { total: theirs.total, source: isOurs || isDeclared ? "spec" : "external" };
}

/** What someone else has given the fleet, or it had before we set numbers of our own. */
function ownersCapacity(resource: Resource, world: Clock): Capacity | undefined {
  const { external, rollout } = resource;
  const serving = servingOf(resource);
  return (
    external ?? (serving ? runningCapacity(serving, rollout, world) : (rollout?.external ?? formerCapacity(resource)))
  );
}

/** The live numbers are not believed while they are our own, or these would pass for someone else's wish. */
function runningCapacity(fleet: Serving, rollout: Rollout | undefined, world: Clock): Capacity {
  const { applied, observed } = fleet;
  if (applied.cover > 0) return applied.capacity ?? capacityOf(world.spec(applied.spec));
  if (isHeld(fleet) && rollout?.external) return rollout.external;
  return observed
    ? { total: observed.target, onDemand: observed.onDemandTarget }
    : capacityOf(world.spec(applied.spec));
}

/** A delete that is taken back leaves no serving fleet, but the one that served is still known. */
function formerCapacity({ fleets }: Resource): Capacity | undefined {
  const { observed } = fleets.filter(isOutgoing).findLast((fleet) => fleet.inService) ?? {};
  return observed && { total: observed.target, onDemand: observed.onDemandTarget };
}
