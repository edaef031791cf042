// What Application Auto Scaling should hold for each of a resource's fleets.
import { digest } from "../../lib/digest.ts";
import { isResizable } from "../../model/backend.ts";
import { doubledUnits } from "../../model/capacity.ts";
import { isLive, type LiveFleet } from "../../model/fleet.ts";
import { isMovingInstances, isOverridden, type Resource, registrationOf } from "../../model/resource.ts";
import type { TargetSettings } from "../../model/scaling.ts";
import { hasExpired, type ScalingPolicy, type ScheduledAction, same } from "../../spec/index.ts";
import { timetableOf } from "../capacity/timetable.ts";
import { newestPolicy } from "../goal.ts";
import type { Clock } from "../world.ts";
import { areEntrusted } from "./bounds.ts";

export interface WantedScaling {
  target: TargetSettings;
  /** The spec's policies. Absent if it has no `autoscaling`. */
  declared?: ScalingPolicy[];
  /** What was found on another of the resource's fleets. */
  copies: { policies: ScalingPolicy[]; actions: ScheduledAction[] };
  isAdjusted: boolean;
}

export const NOT_SUSPENDED: TargetSettings["suspended"] = { scaleIn: false, scaleOut: false, scheduled: false };

/** Both sides of a rollout scale, so that whichever has the traffic can ask for more. */
export function scalableFleets({ fleets, deleting }: Resource, world: Clock): LiveFleet[] {
  return fleets.filter(isLive).filter(({ role, state, applied }) => {
    if (deleting || role === "retiring" || state === "ended") return false;
    const spec = world.spec(applied.spec);
    return isResizable(world.traits(spec)) && !hasExpired(spec, world.now);
  });
}

/** Undefined for a fleet that should have none. */
export function wantedScaling(resource: Resource, id: string, world: Clock): WantedScaling | undefined {
  const { foundScaling: found } = resource;
  const policy = newestPolicy(resource, world);
  const { bounds } = timetableOf(policy, world.now);
  // Scheduled actions rewrite the bounds, which are the spec's to set once it declares them.
  const own = bounds
    ? { ...bounds, suspended: { ...NOT_SUSPENDED, scheduled: Boolean(found?.actions.length) } }
    : found;
  const fleet = own && scalableFleets(resource, world).find((one) => one.id === id);
  if (!own || !fleet) return undefined;

  const declared = policy.autoscaling?.policies;
  const { policies = [], actions = [] } = found?.id === id ? {} : (found ?? {});
  const makesWay = isOverridden(resource) || isMovingInstances(resource);
  const isPlain = bounds && !makesWay && areEntrusted(bounds, resource, policy);
  const target = isPlain ? settingsOf(own) : adjusted(own, resource, fleet);
  // Someone else's bounds that we have widened are ours to close in again, however long that takes.
  const isStillWide = !bounds && registrationOf(resource, id)?.isAdjusted === true && !same(target, settingsOf(own));
  return {
    target,
    declared,
    copies: { policies: policies.filter(({ name }) => !declared?.some((one) => one.name === name)), actions },
    isAdjusted: makesWay || isStillWide,
  };
}

export function settingsOf({ min, max, suspended }: TargetSettings): TargetSettings {
  return { min, max, suspended };
}

/** An alarm's name says where it was found, which is no reason to write it again. */
export function digestOf(wanted: WantedScaling | undefined): string {
  if (!wanted) return "";
  const policies = wanted.copies.policies.map((one) => ({ ...one, alarms: one.alarms.map((each) => each.definition) }));
  return digest({ ...wanted, copies: { ...wanted.copies, policies } });
}

/**
 * Registering moves the capacity into the bounds at once, and EC2 would end instances undrained. So the bounds always
 * take in the fleet's target, and close in once we have moved that ourselves.
 */
function adjusted({ min, max, suspended }: TargetSettings, resource: Resource, fleet: LiveFleet): TargetSettings {
  const { hold, applied, observed } = fleet;
  const isFrozen = isOverridden(resource);
  const isMoving = isMovingInstances(resource);
  const doubled = doubledUnits(applied);
  const { units: cover = 0, lullUntil } = resource.cover ?? {};
  // A policy would take the missing Spot units in the target for a surplus.
  const asksForSpot = doubled > 0 || (cover > 0 && lullUntil === undefined);
  const targets = [observed?.target, hold && hold.total + hold.cover, resource.override?.total].filter(
    (total) => total !== undefined,
  );
  // EC2 refuses a target below the On-Demand part, which cover adds to.
  const least = applied.cover > 0 ? Math.max(min, observed?.onDemandTarget ?? 0) : min;
  return {
    min: isMoving ? 0 : Math.min(least, ...targets),
    max: Math.max(max + doubled, ...targets),
    suspended: {
      scaleIn: suspended.scaleIn || isFrozen || isMoving || asksForSpot,
      scaleOut: suspended.scaleOut || isFrozen,
      scheduled: suspended.scheduled || isFrozen,
    },
  };
}
