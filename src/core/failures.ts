// How a failure is recorded, and what it gives up.
import type { Candidate, Serving } from "../model/fleet.ts";
import { isAlive } from "../model/observation.ts";
import type { Cause, Reason } from "../model/reason.ts";
import {
  candidateOf,
  liveFleetWith,
  type Resource,
  servingOf,
  type Upkeep,
  warn,
  withBackoff,
  withFleet,
} from "../model/resource.ts";
import type { TaskFor } from "../model/task.ts";
import { backoffAfter, type Pace } from "./backoff.ts";
import { inState } from "./fleet/readiness.ts";
import { discard } from "./rollout/retire.ts";
import { cannotObserve, isRollingOut } from "./status/phase.ts";
import type { World } from "./world.ts";

/** Blocks the desired generation, so that the applied spec is the goal again. One that can pass is retried later. */
export function failGeneration(resource: Resource, cause: Cause, now: number): Resource {
  const backoff = backoffAfter(resource.failure, cause, now, "slow");
  const failure = { ...backoff, retryAt: cause.canPass ? backoff.retryAt : undefined, state: "blocked" } as const;
  const retry = cause.canPass
    ? `It is tried again at ${new Date(backoff.retryAt).toISOString()}.`
    : "Fix the cause and apply again.";
  // Old and new swap, so they must be counted again.
  const rollout = resource.rollout && { ...resource.rollout, progress: undefined };
  return warn({ ...resource, failure, rollout }, "Failed", `${cause.reason}: ${cause.message} ${retry}`);
}

/** Not before the resource has settled as `failed`, so that whoever waits for this generation gets their answer. */
export function retryTime({ failure, settled, desired }: Resource): number | undefined {
  return failure?.state === "blocked" && settled.generation === desired.generation ? failure.retryAt : undefined;
}

export function retryWhenDue(resource: Resource, { now }: World): Resource {
  const { failure } = resource;
  const isDue = failure && now >= (retryTime(resource) ?? Number.POSITIVE_INFINITY);
  return isDue ? { ...resource, failure: { ...failure, state: "retrying" } } : resource;
}

export function failUpkeep(
  resource: Resource,
  upkeep: Upkeep,
  cause: Reason,
  now: number,
  pace: Pace = "quick",
): Resource {
  const failed = withBackoff(resource, upkeep, backoffAfter(resource.backoffs[upkeep], cause, now, pace));
  return warn(failed, "Failed", `${cause.reason}: ${cause.message} It is tried again later.`);
}

/** The fleet goes with its instances, as soon as whatever served before can do without them. */
export function failNewFleet(resource: Resource, fleet: Candidate | Serving, cause: Cause, now: number): Resource {
  const rest = discard(resource, fleet, now);
  if (fleet.purpose !== "heal") return failGeneration(rest, cause, now);
  return failUpkeep(rest, "recreate", cause, now, isAlive(servingOf(rest)?.observed) ? "slow" : "quick");
}

/** A step for the candidate has failed. A candidate that has since been promoted, or given up, is left alone. */
export function failCandidate(resource: Resource, { token }: { token: string }, cause: Cause, now: number): Resource {
  const candidate = candidateOf(resource);
  return candidate?.token === token ? failNewFleet(resource, candidate, cause, now) : resource;
}

/** The fleet goes last, so that one which EC2 will not cancel does not keep the others from their turn. */
export function failCancel(resource: Resource, { token }: { token: string }, cause: Cause, now: number): Resource {
  const fleets = resource.fleets.toSorted((a, b) => Number(a.token === token) - Number(b.token === token));
  return failUpkeep({ ...resource, fleets }, "cancel", cause, now);
}

/** The spec does not pass today's rules. It counts as validated, so that the applied spec is still kept alive. */
export function failValidation(resource: Resource, cause: Cause, now: number): Resource {
  return failGeneration({ ...resource, validatedGeneration: resource.desired.generation }, cause, now);
}

/** A failed edit blocks its generation, which undoes whatever part of it went through. A failed repair backs off. */
export function failModify(
  resource: Resource,
  { token, patch }: TaskFor<"Modify">,
  cause: Cause,
  now: number,
): Resource {
  const fleet = liveFleetWith(resource, token);
  if (!fleet) return resource;
  if (fleet.role === "retiring")
    return failUpkeep(withFleet(resource, { ...fleet, writes: { ...fleet.writes, tries: 0 } }), "drain", cause, now);
  if (fleet.role === "candidate") return failNewFleet(resource, fleet, cause, now);
  const stopped = fleet.state === "updating" ? inState(fleet, { state: "ready" }) : fleet;
  const rest = withFleet(resource, { ...stopped, writes: { ...fleet.writes, tries: 0 } });
  const isRepair = patch.target.spec === fleet.applied.spec;
  return isRepair ? failUpkeep(rest, "repair", cause, now) : failGeneration(rest, cause, now);
}

/** Nothing can be decided. After a few tries the resource is `failed`, and is left to the scan. */
export function failToObserve(
  resource: Resource,
  upkeep: "observe" | "readBack",
  cause: Reason,
  now: number,
): Resource {
  // A rollout can go on without the instances: they are read only to keep their tags.
  if (upkeep === "readBack" && isRollingOut(resource)) return failUpkeep(resource, "tag", cause, now);
  const failed = failUpkeep(resource, upkeep, cause, now);
  if (!cannotObserve(failed)) return failed;
  const { desired, deleting, settled } = failed;
  // Whoever waits for this generation has their answer, though nothing has been read back.
  return { ...failed, lease: undefined, settled: deleting ? settled : { generation: desired.generation } };
}
