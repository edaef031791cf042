// Questions about one fleet, answered from its slot.
import { isFleetSpec, type Spec } from "../spec/index.ts";
import type { SpecLookup } from "../store/documents.ts";
import { attemptsOf, type Identity, type Seen, type Slot } from "../store/record.ts";
import type { Applied, Observed } from "./decide.ts";
import { ownershipTags } from "./ownership.ts";
import { type Settings, settingsOf, withFallback } from "./settings.ts";
import { TIMING } from "./timing.ts";
import type { Sighting } from "./world.ts";

export function isAlive(seen: Seen | undefined): boolean {
  return seen?.state === "submitted" || seen?.state === "active" || seen?.state === "modifying";
}

export function isDead(seen: Seen | undefined): boolean {
  return seen !== undefined && !isAlive(seen);
}

/** The capacity that the user asked for, or that an autoscaler set. */
export function wantedCapacity(slot: Slot): number {
  return Math.max(0, (slot.seen?.target ?? 0) - slot.fallback);
}

export function isFulfilled(slot: Slot | undefined): boolean {
  if (!slot?.seen || !isAlive(slot.seen) || slot.seen.state === "submitted") return false;
  // Fractional weights add up with rounding errors.
  return slot.seen.fulfilled + 1e-6 >= wantedCapacity(slot);
}

function isOneTime(spec: Spec): boolean {
  return isFleetSpec(spec) ? spec.fleet_type === "request" : spec.spot_type === "one-time";
}

export function hasExpired(spec: Spec, now: number): boolean {
  return spec.valid_until !== undefined && Date.parse(spec.valid_until) <= now;
}

export function startsAt(spec: Spec): number {
  return spec.valid_from === undefined ? 0 : Date.parse(spec.valid_from);
}

export function terminatesInstances(spec: Spec): boolean {
  return isFleetSpec(spec) ? spec.terminate_instances_on_delete : true;
}

export function liveSettings(sighting: Pick<Sighting, "spec" | "tags">): Settings {
  return { ...settingsOf(sighting.spec), tags: sighting.tags };
}

export function appliedOf(owner: Identity, slot: Slot, spec: SpecLookup): Applied {
  return {
    spec: spec(slot.spec),
    fallback: slot.fallback,
    rootDevices: slot.rootDevices,
    ownership: ownershipTags(owner, slot.token),
    attempts: attemptsOf(slot).map((attempt) => withFallback(settingsOf(spec(attempt.spec)), attempt.fallback)),
    unread: slot.unread,
  };
}

export function observedOf(slot: Slot, applied: Spec, live: Settings | undefined, now: number): Observed {
  const { seen } = slot;
  const remembered = seen && {
    ...settingsOf(applied),
    target_capacity: seen.target,
    on_demand_target_capacity: seen.onDemandTarget,
  };
  return {
    life: lifeOf(slot, applied, now),
    settings: live ?? remembered,
    steady: live !== undefined && seen?.state === "active",
  };
}

function lifeOf(slot: Slot, applied: Spec, now: number): Observed["life"] {
  const { seen } = slot;
  if (isDead(seen)) return isOneTime(applied) || hasExpired(applied, now + TIMING.staleRead) ? "ended" : "gone";
  if (slot.firstFulfilledAt === undefined || isFulfilled(slot)) return "running";
  if (isOneTime(applied)) {
    // AWS does not say what state a spent one-time fleet is in, so an empty one counts, once that is no stale read.
    return seen?.fulfilled === 0 && now >= slot.firstFulfilledAt + TIMING.staleRead ? "ended" : "running";
  }
  return slot.errorSince !== undefined && now >= slot.errorSince + TIMING.stuckInError ? "stuck" : "running";
}
