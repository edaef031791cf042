// The phase is never stored: it follows from the fleets' states, and from what has been read back.
import { type Candidate, isOutgoing, type Serving } from "../../model/fleet.ts";
import { isAlive, isDead } from "../../model/observation.ts";
import { isAtRest, type Phase } from "../../model/phase.ts";
import type { Backoff } from "../../model/reason.ts";
import { candidateOf, isBlocked, type Resource, servingOf } from "../../model/resource.ts";
import { TIMING } from "../timing.ts";

const TRIES_TO_OBSERVE = 3;

export function phaseOf(resource: Resource): Phase {
  if (resource.deleting) return "deleting";
  if (cannotObserve(resource)) return "failed";
  const work = workOf(resource);
  if (work) return resource.paused ? "pending" : work;
  const serving = servingOf(resource);
  if (!serving || isBlocked(resource)) return "failed";
  if (serving.state === "ended") return "ended";
  return serving.problem || isDead(serving.observed) ? "failed" : "active";
}

export function hasSettled(resource: Resource): boolean {
  return resource.settled.generation === resource.desired.generation && isAtRest(phaseOf(resource));
}

/** The newest generation and the serving fleet have been read back, and no retry or resize has begun since. */
export function isUpToDate(resource: Resource): boolean {
  const { settled, desired, failure, resizing } = resource;
  return (
    !resizing &&
    settled.generation === desired.generation &&
    settled.token === servingOf(resource)?.token &&
    failure?.state !== "retrying"
  );
}

export function isRollingOut({ rollout }: Resource): boolean {
  return rollout !== undefined;
}

/** A rollout and a delete read back only to keep tags and counts true, so a failure of that must not stop them. */
export function canDoWithoutInstances(resource: Resource): boolean {
  return isRollingOut(resource) || resource.deleting !== undefined;
}

/** Short of capacity for long enough to raise the alarm. */
export function isLastinglyShort(resource: Resource, now: number): boolean {
  const serving = servingOf(resource);
  if (!serving || serving.state === "ended" || resource.deleting) return false;
  return now >= (serving.timeline.shortSince ?? now) + TIMING.lastingShortfall;
}

/** Why the workflow could not read EC2, or our own documents, when it last tried. */
export function outageOf({ backoffs }: Resource): Backoff | undefined {
  return backoffs.observe ?? backoffs.readBack;
}

export function cannotObserve(resource: Resource): boolean {
  return (outageOf(resource)?.attempts ?? 0) >= TRIES_TO_OBSERVE;
}

function workOf(resource: Resource): Phase | undefined {
  const { desired, validatedGeneration, settled } = resource;
  const [serving, candidate] = [servingOf(resource), candidateOf(resource)];
  if (validatedGeneration < desired.generation) return "pending";
  if (candidate) return arrivalOf(resource, candidate);
  const isWaiting = serving && !serving.problem && !isDead(serving.observed);
  if (isWaiting && serving.state === "launching") return arrivalOf(resource, serving);
  if (isWaiting && serving.state === "updating") return "updating";
  if (isUpToDate(resource)) return undefined;

  // What is left is to clear up and read back, or to begin.
  if (serving && serving.token !== settled.token) return arrivalOf(resource, serving);
  if (isBlocked(resource) && resource.fleets.some(isOutgoing)) return serving ? "replacing" : "creating";
  if (serving?.refresh || serving?.applied.hold || resource.resizing) return "updating";
  return serving && hasTakenEdit(resource, serving) ? "updating" : "pending";
}

function arrivalOf({ fleets }: Resource, fleet: Candidate | Serving): Phase {
  const another = fleets.filter((other) => other !== fleet);
  const takesOver = another.some((other) => other.role === "serving" && isAlive(other.observed));
  return fleet.purpose === "replace" || takesOver ? "replacing" : "creating";
}

function hasTakenEdit({ desired, taintedAt = 0 }: Resource, { applied, generation }: Serving): boolean {
  return applied.spec === desired.spec && generation < desired.generation && generation >= taintedAt;
}
