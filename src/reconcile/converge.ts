// Moves a wanted resource one step towards its goal.
import { supersede, tendCandidate } from "./candidate.ts";
import { driftReason, recordDrift } from "./drift.ts";
import { failNewFleet } from "./failures.ts";
import { trackFallback } from "./fallback.ts";
import { decideFor, goalOf, isBlocked } from "./goal.ts";
import { isUnsteady, recordApplied } from "./in-place.ts";
import { successorPoll, tendServing, trackTrouble } from "./serving.ts";
import { hasWrites } from "./settings.ts";
import { isDead, observedOf } from "./slot.ts";
import { earliest, nextPoll } from "./timing.ts";
import { earlyEndCause } from "./waiting.ts";
import type { Pass, Progress } from "./world.ts";

// A pass can at most fail one fleet, promote another and look at the result.
const MAX_ROUNDS = 5;

export function converge(pass: Pass): Progress {
  const { record, now } = pass;
  if (record.validatedGeneration < record.desired.generation) return { phase: "pending", step: "Validate" };
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const progress = convergeOnce(pass);
    if (progress === "again") continue;
    if (!isBlocked(record, now)) return progress;
    const phase = progress.phase === "active" || progress.phase === "ended" ? "failed" : progress.phase;
    return { ...progress, phase, wakeAt: earliest(progress.wakeAt, record.failure?.retryAt) };
  }
  throw new Error(`The decision for ${record.kind} ${record.name} does not come to rest.`);
}

function convergeOnce(pass: Pass): Progress | "again" {
  const { record, now, world } = pass;
  const { serving, candidate } = record;
  const goal = goalOf(pass);
  if (!goal) {
    if (candidate) supersede(pass, candidate);
    return { phase: "failed" };
  }
  if (!serving)
    return record.paused ? { phase: "pending" } : tendCandidate(pass, goal, decideFor(pass, undefined, goal));

  // Refused by EC2 after all, as for a quota. Healing would only repeat that.
  if (isDead(serving.seen) && !serving.everActive && serving.purpose !== "heal" && !candidate) {
    failNewFleet(pass, serving, earlyEndCause(pass, serving));
    return "again";
  }

  trackTrouble(pass, serving);
  const fallbackAt = trackFallback(serving, goal.spec, now);
  const decision = decideFor(pass, serving, goal);
  const { life } = observedOf(serving, world.spec(serving.spec), undefined, now);
  const drift = driftReason(serving, life, isUnsteady(pass, serving) ? [] : decision.drift);
  if (drift) recordDrift(pass, drift);

  const needsFleet = decision.action === "create" || decision.action === "replace";
  if (record.paused && (decision.edited || candidate)) return { phase: "pending" };
  if (record.paused && (needsFleet || hasWrites(decision.writes)))
    return { phase: life === "gone" ? "failed" : "active" };
  if (needsFleet) {
    // Until we know whether the old fleet exists, we cannot know what the new one must cover.
    if (serving.missingSince !== undefined && !candidate)
      return { phase: "replacing", wakeAt: nextPoll(now, serving.missingSince) };
    return tendCandidate(pass, goal, decision);
  }
  if (candidate) supersede(pass, candidate);

  if (life === "gone" || life === "ended") {
    if (serving.spec !== goal.hash) recordApplied(pass, serving, { spec: goal.hash, fallback: serving.fallback });
    return { phase: life === "ended" ? "ended" : "failed" };
  }
  const progress = tendServing(pass, serving, goal, decision);
  return { ...progress, wakeAt: earliest(progress.wakeAt, fallbackAt, successorPoll(pass, serving)) };
}
