import type { Spec } from "../spec/index.ts";
import type { ResourceRecord, Slot } from "../store/record.ts";
import { type Decision, decide } from "./decide.ts";
import { appliedOf, liveSettings, observedOf } from "./slot.ts";
import type { Pass } from "./world.ts";

/** What we are working towards: the desired spec or, while that one is known to fail, the applied one. */
export interface Goal {
  hash: string;
  spec: Spec;
  generation: number;
  /** The desired generation has failed, and this goal only keeps the old fleet alive. */
  standIn: boolean;
}

export function isBlocked({ failure, desired }: ResourceRecord, now: number): boolean {
  return failure?.generation === desired.generation && (failure.retryAt ?? Number.POSITIVE_INFINITY) > now;
}

export function goalOf({ record, world, now }: Pass): Goal | undefined {
  const { desired, serving } = record;
  if (!isBlocked(record, now)) {
    return { hash: desired.spec, spec: world.spec(desired.spec), generation: desired.generation, standIn: false };
  }
  return (
    serving && { hash: serving.spec, spec: world.spec(serving.spec), generation: serving.generation, standIn: true }
  );
}

export function isTainted(record: ResourceRecord, slot: Slot): boolean {
  return slot.generation < (record.taintedAt ?? 0);
}

export function decideFor(
  { record, world, now }: Pass,
  slot: Slot | undefined,
  goal: Goal,
  spec: Spec = goal.spec,
): Decision {
  if (!slot) return decide({ spec, fallback: 0, tainted: false }, undefined, { life: "gone", steady: false });
  const applied = appliedOf(record, slot, world.spec);
  const sighting = slot.id === undefined ? undefined : world.sightings.get(slot.id);
  const desired = {
    spec,
    fallback: slot.fallbackTrend?.wanted ?? 0,
    tainted: !goal.standIn && isTainted(record, slot),
  };
  const observed = observedOf(slot, applied.spec, sighting ? liveSettings(sighting) : undefined, now);
  // The failed generation's own retries are already making new fleets.
  return decide(
    desired,
    applied,
    goal.standIn && observed.life === "stuck" ? { ...observed, life: "running" } : observed,
  );
}
