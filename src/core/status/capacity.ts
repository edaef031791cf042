// How much capacity is wanted, who says so, and what will change that.
import { sum } from "../../lib/collections.ts";
import type { CapacitySource, Override } from "../../model/capacity.ts";
import { hasId } from "../../model/fleet.ts";
import type { Resource } from "../../model/resource.ts";
import type { Bounds } from "../../spec/index.ts";
import { expireOverride } from "../capacity/override.ts";
import { type Scheduled, timetableOf } from "../capacity/timetable.ts";
import { wantedCapacity } from "../capacity/wanted.ts";
import { type Goal, launchGoal, newestGoal } from "../goal.ts";
import type { Clock } from "../world.ts";

export interface CapacityStatus {
  wanted: number;
  source: CapacitySource;
  running: number;
  /** Known while a rollout reads the instances' health. Else, if interruption notices leave it short, what they leave. */
  ready?: number;
  next?: Scheduled & { at: number; source: CapacitySource };
  bounds?: Bounds;
  override?: Override;
}

export function capacityStatus(stored: Resource, clock: Clock): CapacityStatus {
  const resource = expireOverride(stored, clock);
  const { override, deleting, fleets, rollout } = resource;
  const goal = goalOf(resource, clock);
  const { total, source } = wantedCapacity(resource, goal, clock);
  const running = sum(fleets.filter(hasId).map(({ observed }) => observed?.fulfilled ?? 0));
  return {
    wanted: deleting ? 0 : total,
    source,
    running: Number(running.toFixed(6)),
    ready: rollout?.progress?.ready ?? resource.underNotice?.unitsLeft,
    next: deleting ? undefined : nextChange(resource, goal, source, clock),
    bounds: timetableOf(goal.policy, clock.now).bounds,
    override,
  };
}

function goalOf(resource: Resource, clock: Clock): Goal {
  return launchGoal(resource, clock) ?? newestGoal(resource, clock);
}

function nextChange(
  resource: Resource,
  { policy }: Goal,
  source: CapacitySource,
  clock: Clock,
): CapacityStatus["next"] {
  if (!resource.override) {
    const { next } = timetableOf(policy, clock.now);
    return next && { ...next, source };
  }
  const { until: at } = resource.override;
  if (at === undefined) return undefined;
  const then = { ...clock, now: at };
  const after = expireOverride(resource, then);
  const { bounds } = timetableOf(policy, at);
  const wanted = wantedCapacity(after, goalOf(after, then), then);
  return { at, source: wanted.source, bounds, total: bounds ? undefined : wanted.total };
}
