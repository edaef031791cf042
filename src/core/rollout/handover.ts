// How a new fleet's trial ends: it takes over, but only if that loses no capacity, or it is given up.
import { type Candidate, hasBeenReady, runningOf, type Serving, type Successor } from "../../model/fleet.ts";
import { isAlive, isDead } from "../../model/observation.ts";
import type { Cause } from "../../model/reason.ts";
import { candidateOf, isBlocked, note, type Resource, servingOf, withFleet } from "../../model/resource.ts";
import { hasExpired } from "../../spec/index.ts";
import { failGeneration, failNewFleet } from "../failures.ts";
import { earlyEndCause, isBatchOverdue } from "../fleet/deadline.ts";
import { faultOf, hasCapacity, isFulfilled, lifeOf } from "../fleet/life.ts";
import { isPastItsPeak, mayHaveRun } from "../fleet/one-time.ts";
import { probationFor } from "../fleet/probation.ts";
import { newestPolicy } from "../goal.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { hasHandedOver, needsHealth } from "./needs.ts";
import { retire } from "./retire.ts";
import { alarmCause, rolloutFailure } from "./verdict.ts";

export function promoteCandidate(resource: Resource, world: World): Resource {
  const candidate = candidateOf(resource);
  if (candidate?.state !== "launching") return resource;
  const old = servingOf(resource);
  const isProven = hasHandedOver(resource, world) && !alarmCause(resource, candidate, world);
  const isOnTrial = old && (hasCapacityToLose(old) || canGoBack(resource, old, candidate, world));
  if (isOnTrial && !isProven && !isPastItsPeak(candidate, world)) return resource;

  const state = isProven ? ({ state: "ready" } as const) : ({ state: "launching", since: candidate.since } as const);
  const promoted = withFleet(old ? retire(resource, old, world) : resource, {
    ...runningOf(candidate),
    role: "serving",
    ...state,
    probation: isProven ? undefined : probationFor(resource, candidate, world),
  });
  return isAlive(old?.observed) ? note(promoted, "Promoted", `${candidate.id} takes over from ${old?.id}.`) : promoted;
}

export function failHopelessFleet(resource: Resource, world: World): Resource {
  const candidate = candidateOf(resource);
  if (candidate) {
    const cause = whyHopeless(resource, candidate, world);
    return cause ? failNewFleet(resource, candidate, cause, world.now) : resource;
  }
  const serving = servingOf(resource);
  const refreshFailure = serving && whyRefreshFailed(resource, serving, world);
  if (refreshFailure) return failGeneration(resource, refreshFailure, world.now);
  return serving && wasRefused(serving, world)
    ? failNewFleet(resource, serving, earlyEndCause(serving, world), world.now)
    : resource;
}

/** Going back cannot fail in turn: there is nothing further back. */
function whyRefreshFailed(resource: Resource, fleet: Serving, world: World): Cause | undefined {
  if (!fleet.refresh || isBlocked(resource) || fleet.applied.spec === fleet.refresh.from) return undefined;
  return rolloutFailure(resource, fleet, world.health !== undefined && isBatchOverdue(resource, fleet, world), world);
}

/** EC2 can accept a request and then cancel it at once, as for a quota. Healing would only repeat that. */
function wasRefused(fleet: Serving, world: World): boolean {
  const { state, purpose, observed, timeline, applied } = fleet;
  if (!isDead(observed) || observed?.state === "vanished" || purpose === "heal") return false;
  const hasLived = timeline.wasActive || state === "scheduled" || observed?.instanceId !== undefined;
  return !hasLived && !mayHaveRun(fleet, world) && !hasExpired(world.spec(applied.spec), world.now);
}

function hasCapacityToLose(old: Serving): boolean {
  return isAlive(old.observed) && (hasCapacity(old) || (hasBeenReady(old) && !old.problem));
}

/** The old fleet was lost during the replacement. Its settings are known to work, and the new ones have launched nothing. */
function canGoBack(resource: Resource, old: Serving, fleet: Successor, world: World): boolean {
  const isLost = hasBeenReady(old) && lifeOf(old, world) === "gone";
  return isLost && fleet.purpose === "replace" && !hasCapacity(fleet) && newestPolicy(resource, world).heals;
}

function whyHopeless(resource: Resource, fleet: Candidate, world: World): Cause | undefined {
  if (fleet.state === "tokenInUse" && world.now >= fleet.calledAt + TIMING.lostCall) {
    const message = "EC2 says that the client token is in use, but lists no fleet that has it.";
    return { reason: "IdempotentParameterMismatch", message, canPass: true, isUnknown: true };
  }
  if (fleet.state !== "launching") return undefined;
  if (isDead(fleet.observed)) return earlyEndCause(fleet, world);

  // A shortage, such as a quota that is released late, gets until the deadline. The fallback may cover other errors too.
  const error = isFulfilled(fleet) ? undefined : faultOf(fleet)?.cause;
  if (error && !(error.canPass && newestPolicy(resource, world).fallback)) return error;
  const canJudge = world.health !== undefined || !needsHealth(resource, world);
  const failure = rolloutFailure(resource, fleet, canJudge && isBatchOverdue(resource, fleet, world), world);
  if (failure) return failure;

  const old = servingOf(resource);
  const isStillServing = old?.observed?.state === "cancelled_running" && hasCapacity(old);
  if (!old || isStillServing || !canGoBack(resource, old, fleet, world)) return undefined;
  if (!fleet.timeline.error && world.now < fleet.since + TIMING.firstLaunch) return undefined;
  const message = `${old.id} is gone and ${fleet.id} has launched nothing, so the earlier spec is put back first.`;
  return { reason: "ServingFleetLost", message, canPass: true };
}
