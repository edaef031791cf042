// Brings a fleet that stays into line.
import { sameJson } from "../lib/collections.ts";
import { isFleetSpec, launchesOf, type Spec } from "../spec/index.ts";
import { note } from "../store/draft.ts";
import type { Slot, Target } from "../store/record.ts";
import type { Decision } from "./decide.ts";
import type { Goal } from "./goal.ts";
import { hasWrites, showsWrites } from "./settings.ts";
import { sightingOf } from "./sightings.ts";
import { liveSettings } from "./slot.ts";
import { TIMING } from "./timing.ts";
import type { Pass } from "./world.ts";

/** `busy`: EC2 is changing the fleet, or its reads have not caught up. `modify`: `slot.update` is ready to send. */
export type Alignment = "in-line" | "busy" | "modify";

export function targetOf(slot: Slot, goal: Goal): Target {
  return { spec: goal.hash, fallback: slot.fallbackTrend?.wanted ?? 0 };
}

export function isApplied(slot: Slot, target: Target): boolean {
  return slot.spec === target.spec && slot.fallback === target.fallback && slot.attempts === undefined;
}

/** Whether this read cannot be trusted to show the fleet's settings. */
export function isUnsteady(pass: Pass, slot: Slot): boolean {
  const sighting = sightingOf(pass, slot);
  if (!sighting || slot.seen?.state !== "active" || sighting.seen.state !== "active") return true;
  const { update } = slot;
  if (update?.sentAt === undefined || pass.world.observedAt >= update.sentAt + TIMING.staleRead) return false;
  return !showsWrites(liveSettings(sighting), update.writes, pass.world.spec(update.target.spec));
}

export function align(pass: Pass, slot: Slot, goal: Goal, decision: Decision): Alignment {
  if (isUnsteady(pass, slot)) return "busy";
  const target = targetOf(slot, goal);
  if (hasWrites(decision.writes)) {
    slot.update = { target, writes: decision.writes };
    return "modify";
  }
  slot.modifyCalls = undefined;
  if (slot.strays?.every((stray) => stray.until < pass.world.observedAt)) slot.strays = undefined;
  if (slot.update?.sentAt === undefined) slot.update = undefined;
  // Reads can go back in time, so the distrust of older values starts again from the first good one.
  else if (slot.attempts) slot.update.sentAt = pass.now;
  if (!isApplied(slot, target)) recordApplied(pass, slot, target);
  return "in-line";
}

export function recordApplied(pass: Pass, slot: Slot, target: Target): void {
  const { spec } = pass.world;
  if (!sameJson(launchTagsOf(spec(slot.spec)), launchTagsOf(spec(target.spec)))) {
    if (!isFleetSpec(spec(target.spec))) slot.adoptedThrough = undefined;
    slot.retagUntil = pass.now + TIMING.lostCall;
    slot.retagFrom = [...new Set([...(slot.retagFrom ?? []), slot.spec])];
  }
  if (slot.fallback !== target.fallback) {
    const message =
      target.fallback > 0
        ? `${target.fallback} On-Demand units now cover for missing Spot capacity.`
        : "The On-Demand cover was handed back.";
    note(pass, "OnDemandFallback", message);
  }
  if (slot.spec !== target.spec) {
    slot.unread = undefined;
    // The edit gets its own time to clear an error.
    slot.errorSince &&= pass.now;
  }
  slot.spec = target.spec;
  slot.fallback = target.fallback;
  slot.attempts = undefined;
}

/** The tags that can change on running instances and volumes without a new fleet. */
function launchTagsOf(spec: Spec): unknown {
  return [isFleetSpec(spec) ? null : spec.tags, launchesOf(spec).map((launch) => launch.volume_tags ?? {})];
}
