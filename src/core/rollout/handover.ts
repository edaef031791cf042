// How a new fleet's trial ends: it takes over, but only if that loses no capacity, or it is given up.
import { type Candidate, hasBeenReady, type Serving, type Successor } from "../../model/fleet.ts";
import { isAlive, isDead } from "../../model/observation.ts";
import type { Cause } from "../../model/reason.ts";
import { candidateOf, note, type Resource, servingOf, withFleet } from "../../model/resource.ts";
import { targetGroupsOf } from "../../spec/index.ts";
import { assessFleet } from "../assess.ts";
import { failNewFleet } from "../failures.ts";
import { earlyEndCause, isOverdue, timeoutCause } from "../fleet/deadline.ts";
import { hasCapacity, isFulfilled, lifeOf } from "../fleet/life.ts";
import { alignmentOf } from "../fleet/patch.ts";
import { newestPolicy } from "../goal.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { retire } from "./retire.ts";

export function promoteCandidate(resource: Resource, world: World): Resource {
  const candidate = candidateOf(resource);
  if (candidate?.state !== "launching") return resource;
  const old = servingOf(resource);
  const isProven = hasProvenItself(resource, candidate, world);
  if (!isProven && old && (hasCapacityToLose(old) || canGoBack(resource, old, candidate, world))) return resource;

  const { health: _, since, ...fleet } = candidate;
  const state = isProven && old ? ({ state: "ready" } as const) : ({ state: "launching", since } as const);
  const promoted = withFleet(old ? retire(resource, old, world) : resource, { ...fleet, role: "serving", ...state });
  return isAlive(old?.observed) ? note(promoted, "Promoted", `${fleet.id} takes over from ${old?.id}.`) : promoted;
}

export function failHopelessFleet(resource: Resource, world: World): Resource {
  const candidate = candidateOf(resource);
  if (candidate) {
    const cause = whyHopeless(resource, candidate, world);
    return cause ? failNewFleet(resource, candidate, cause, world.now) : resource;
  }
  const serving = servingOf(resource);
  return serving && wasRefused(serving)
    ? failNewFleet(resource, serving, earlyEndCause(serving, world), world.now)
    : resource;
}

/** EC2 can accept a request and then cancel it at once, as for a quota. Healing would only repeat that. */
function wasRefused({ state, purpose, observed, timeline }: Serving): boolean {
  const hasLived = timeline.wasActive || state === "scheduled" || observed?.instanceId !== undefined;
  return isDead(observed) && observed?.state !== "vanished" && !hasLived && purpose !== "heal";
}

/** It has the wanted settings and capacity, and where the old fleet is to be drained, healthy targets. */
function hasProvenItself(resource: Resource, fleet: Successor, world: World): boolean {
  const assessment = assessFleet(resource, fleet, world);
  const { spec, policy } = assessment.desired;
  const { health } = fleet;
  const mustBeHealthy = policy.drainMs !== undefined && targetGroupsOf(spec).length > 0;
  const isHealthy = health !== undefined && !health.problem && world.now < health.at + TIMING.staleRead;
  return alignmentOf(fleet, assessment).is === "in-line" && isFulfilled(fleet) && (isHealthy || !mustBeHealthy);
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
    return { reason: "IdempotentParameterMismatch", message, canPass: true };
  }
  if (fleet.state !== "launching") return undefined;
  if (isDead(fleet.observed)) return earlyEndCause(fleet, world);

  // An error that can pass, such as a lack of Spot capacity, is what the fallback is there to cover.
  const error = isFulfilled(fleet) ? undefined : fleet.timeline.error?.cause;
  if (error && !(error.canPass && newestPolicy(resource, world).fallback)) return error;
  if (isOverdue(resource, fleet, world)) return timeoutCause(resource, fleet, world);

  const old = servingOf(resource);
  const isStillServing = old?.observed?.state === "cancelled_running" && hasCapacity(old);
  if (!old || isStillServing || !canGoBack(resource, old, fleet, world)) return undefined;
  if (!fleet.timeline.error && world.now < fleet.since + TIMING.firstLaunch) return undefined;
  const message = `${old.id} is gone and ${fleet.id} has launched nothing, so the earlier spec is put back first.`;
  return { reason: "ServingFleetLost", message, canPass: true };
}
