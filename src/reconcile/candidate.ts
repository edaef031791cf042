// Makes a new fleet, and lets it take over only when that loses no capacity.
import type { Spec } from "../spec/index.ts";
import { note } from "../store/draft.ts";
import type { Slot } from "../store/record.ts";
import type { Decision } from "./decide.ts";
import { discard, drainOf, failNewFleet, retireServing } from "./failures.ts";
import { trackFallback } from "./fallback.ts";
import { decideFor, type Goal } from "./goal.ts";
import { align } from "./in-place.ts";
import { takeSettings } from "./settings.ts";
import { isAlive, isDead, isFulfilled } from "./slot.ts";
import { earliest, healAfter, heldUntil, nextPoll, TIMING } from "./timing.ts";
import { beginWaiting, earlyEndCause, errorCause, isOverdue, pollTime, timeoutCause } from "./waiting.ts";
import type { Pass, Progress } from "./world.ts";

/** `again`: the record changed so that the question must be asked anew. */
export function tendCandidate(pass: Pass, goal: Goal, decision: Decision): Progress | "again" {
  const { record, now } = pass;
  const phase = decision.action === "replace" ? "replacing" : "creating";
  if (record.candidate && !canBecome(pass, record.candidate, goal)) supersede(pass, record.candidate);

  const slot = record.candidate;
  if (!slot) return startCandidate(pass, goal, decision, phase);
  if (!slot.built) return { phase, step: "BuildLaunchSpecs" };
  if (!slot.id && !slot.tokenMismatch) return { phase, step: "RequestWithRetry" };
  if (!slot.id) {
    const calledAt = slot.calledAt ?? now;
    if (now < calledAt + TIMING.lostCall) return { phase, wakeAt: nextPoll(now, calledAt) };
    const message = "EC2 says that the client token is in use, but lists no fleet that has it.";
    failNewFleet(pass, slot, { reason: "IdempotentParameterMismatch", message, canPass: true });
    return "again";
  }
  if (hasCapacityToLose(record.serving)) return proveCandidate(pass, slot, goal, decision);
  promote(pass, slot, goal);
  return "again";
}

export function supersede(pass: Pass, slot: Slot): void {
  if (slot.id) note(pass, "Superseded", `${slot.id} is no longer needed.`);
  discard(pass, slot);
}

/** A fleet that is already requested is kept if in-place changes can make it the one that is wanted now. */
function canBecome(pass: Pass, slot: Slot, goal: Goal): boolean {
  const requested = slot.id !== undefined || slot.calls.length > 0;
  if (!requested) return slot.spec === goal.hash && slot.generation === goal.generation;
  return decideFor(pass, { ...slot, seen: undefined }, goal).action !== "replace";
}

function hasCapacityToLose(slot: Slot | undefined): boolean {
  if (!slot || !isAlive(slot.seen)) return false;
  return (slot.seen?.fulfilled ?? 0) > 0 || (slot.ready === true && !slot.trouble?.fatal);
}

function startCandidate(pass: Pass, goal: Goal, decision: Decision, phase: Progress["phase"]): Progress {
  const { record, now, world } = pass;
  const { desired, serving } = record;
  const purpose = !decision.edited ? "heal" : decision.action === "replace" ? "replace" : "create";

  const held = purpose === "heal" ? heldUntil(record.backoffs.heal, now) : undefined;
  if (held !== undefined) {
    const soon = held - now <= TIMING.staleRead;
    return { phase: soon ? phase : isAlive(serving?.seen) ? "active" : "failed", wakeAt: held };
  }
  if (desired.hurried && now < desired.at + TIMING.burst) return { phase, wakeAt: desired.at + TIMING.burst };
  const unresolved = record.retiring.find((fleet) => !fleet.id && fleet.generation === goal.generation);
  // An earlier try for this generation may have made a fleet. Its token leads to that one; no other may be used.
  if (unresolved && unresolved.spec !== goal.hash) return { phase };
  record.retiring = record.retiring.filter((fleet) => fleet !== unresolved);

  if (purpose === "heal" && record.drift) record.backoffs.heal = healAfter(record.backoffs.heal, record.drift, now);
  const { generation, hash: spec } = goal;
  const attempt = unresolved
    ? { token: unresolved.token, calls: ["earlier"], calledAt: unresolved.calledAt }
    : { token: world.freshToken, calls: [] };
  record.candidate = { ...attempt, generation, spec, fallback: 0, purpose, rootDevices: {} };
  const forcing = decision.changes.filter((change) => change.forces_replacement).map((change) => change.path);
  if (decision.action === "replace") {
    const why =
      purpose === "heal"
        ? "it is stuck in error"
        : forcing.length > 0
          ? `of ${forcing.slice(0, 5).join(", ")}`
          : "it is tainted";
    note(pass, "Replacing", `Replacing ${serving?.id} because ${why}. It serves until the new one is fulfilled.`);
  }
  record.candidate.borrowed = borrowedSettings(goal.spec, decision.launch);
  return { phase, step: "BuildLaunchSpecs" };
}

function borrowedSettings(spec: Spec, launch: Spec): Slot["borrowed"] {
  if (launch === spec) return undefined;
  const names: readonly string[] = spec.ignore_changes;
  return Object.fromEntries(Object.entries(launch).filter(([name]) => names.includes(name)));
}

function proveCandidate(pass: Pass, slot: Slot, goal: Goal, decision: Decision): Progress | "again" {
  const { now } = pass;
  const phase = "replacing";
  beginWaiting(pass, slot, goal, "create");
  const cause = isDead(slot.seen) ? earlyEndCause(pass, slot) : errorCause(pass, slot);
  const fallbackAt = trackFallback(slot, goal.spec, now);
  // An error that can pass, such as a lack of Spot capacity, is what the fallback is there to cover.
  const mayBeCovered = cause?.canPass === true && !isDead(slot.seen) && slot.fallbackTrend !== undefined;
  if (cause && !mayBeCovered && !isFulfilled(slot)) {
    failNewFleet(pass, slot, cause);
    return "again";
  }

  // An autoscaler may have moved the old fleet on since the new one was requested.
  const live = takeSettings(
    goal.spec,
    decision.launch,
    goal.spec.ignore_changes.filter((name) => name.endsWith("capacity")),
  );
  const stillIgnored = goal.spec.ignore_changes.filter((name) => !name.endsWith("capacity"));
  const alignment = align(
    pass,
    slot,
    goal,
    decideFor(pass, slot, goal, { ...live, ignore_changes: stillIgnored, drift_policy: "heal" } as Spec),
  );
  const fulfilled = alignment === "in-line" && isFulfilled(slot);
  const healthy = drainOf(goal.spec, goal.spec) === undefined || now < (slot.healthyAt ?? 0) + TIMING.staleRead;
  if (fulfilled && healthy) {
    promote(pass, slot, goal);
    return "again";
  }
  if (isOverdue(slot, now)) {
    failNewFleet(pass, slot, timeoutCause(pass, slot));
    return "again";
  }
  if (alignment === "modify") return { phase, step: "Modify" };
  return fulfilled ? { phase, step: "Drain" } : { phase, wakeAt: earliest(pollTime(pass, slot), fallbackAt) };
}

function promote(pass: Pass, slot: Slot, goal: Goal): void {
  const { record, world } = pass;
  const old = record.serving;
  if (old) {
    retireServing(pass, old, goal.spec, world.spec(old.spec));
    if (isAlive(old.seen)) note(pass, "Promoted", `${slot.id} takes over from ${old.id}.`);
  }
  slot.note = undefined;
  record.serving = slot;
  record.candidate = undefined;
}
