// How a failure is recorded, and what it gives up.
import { type Candidate, hasId, isUnconfirmed, type Serving } from "../model/fleet.ts";
import { isAlive } from "../model/observation.ts";
import type { Backoff, Cause, Reason } from "../model/reason.ts";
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
import { backoffAfter, backoffOrStop, type Pace } from "./backoff.ts";
import { inState, isRepair } from "./fleet/readiness.ts";
import { shortageOf } from "./fleet/shortage.ts";
import { discard } from "./rollout/retire.ts";
import { failsEdit } from "./scaling/needs.ts";
import { canDoWithoutInstances, cannotObserve } from "./status/phase.ts";
import { retriedIfOurs, suspectAfter } from "./templates/loss.ts";
import type { World } from "./world.ts";

/** Blocks the desired generation, so that the applied spec is the goal again. One that can pass is retried later. */
export function failGeneration(resource: Resource, cause: Cause, now: number): Resource {
  const failure = { ...backoffOrStop(resource.failure, cause, now, "slow"), state: "blocked" } as const;
  // Old and new swap, so they must be counted again.
  const rollout = resource.rollout && { ...resource.rollout, progress: undefined };
  return warn({ ...resource, failure, rollout }, "Failed", `${cause.reason}: ${cause.message} ${whatNext(failure)}`);
}

function whatNext({ retryAt }: Backoff): string {
  return retryAt ? `It is tried again at ${new Date(retryAt).toISOString()}.` : "Fix the cause and apply again.";
}

/**
 * Not before the resource has settled as `failed`, so that whoever waits for this generation gets their answer. Nor
 * while EC2 has yet to show the fleet of the last try.
 */
export function retryTime({ failure, settled, desired, fleets }: Resource): number | undefined {
  const isReady = settled.generation === desired.generation && !fleets.some(isUnconfirmed);
  return failure?.state === "blocked" && isReady ? failure.retryAt : undefined;
}

export function retryWhenDue(resource: Resource, { now }: World): Resource {
  const { failure } = resource;
  const isDue = failure && now >= (retryTime(resource) ?? Number.POSITIVE_INFINITY);
  return isDue ? { ...resource, failure: { ...failure, state: "retrying" } } : resource;
}

/** Reading and clearing up cost little and must not be left undone, so they are tried for as long as it takes. */
export function failUpkeep(resource: Resource, upkeep: Upkeep, cause: Reason, now: number): Resource {
  const failed = withBackoff(resource, upkeep, backoffAfter(resource.backoffs[upkeep], cause, now, "quick"));
  return warn(failed, "Failed", `${cause.reason}: ${cause.message} It is tried again later.`);
}

function failHeal(resource: Resource, upkeep: "recreate" | "repair", cause: Cause, now: number, pace: Pace): Resource {
  const backoff = backoffOrStop(resource.backoffs[upkeep], cause, now, pace);
  return warn(
    withBackoff(resource, upkeep, backoff),
    "Failed",
    `${cause.reason}: ${cause.message} ${whatNext(backoff)}`,
  );
}

/** A refused call costs nothing, and its cure, such as a permission, comes with no new submission. So it gets some tries. */
function withSomeTries(cause: Cause): Cause {
  return cause.canPass ? cause : { ...cause, canPass: true, isUnknown: true };
}

/** The fleet goes with its instances, as soon as whatever served before can do without them. */
export function failNewFleet(resource: Resource, fleet: Candidate | Serving, why: Cause, now: number): Resource {
  const rest = discard(suspectAfter(resource, why), fleet, now);
  const findings = hasId(fleet) ? shortageOf(fleet) : [];
  const cause = retriedIfOurs(resource, findings.length > 0 ? { ...why, findings } : why);
  if (fleet.purpose !== "heal") return failGeneration(rest, cause, now);
  const pace = isAlive(servingOf(rest)?.observed) ? "slow" : "quick";
  return failHeal(rest, "recreate", hasId(fleet) ? cause : withSomeTries(cause), now, pace);
}

/** A step for the candidate has failed. A candidate that has since been promoted, or given up, is left alone. */
export function failCandidate(resource: Resource, { token }: { token: string }, cause: Cause, now: number): Resource {
  const candidate = candidateOf(resource);
  if (candidate?.token !== token) return resource;
  return failNewFleet(resource, candidate, cause, now);
}

/** The fleet goes last, so that one which EC2 will not cancel does not keep the others from their turn. */
export function failCancel(resource: Resource, { token }: { token: string }, cause: Cause, now: number): Resource {
  const fleets = resource.fleets.toSorted((a, b) => Number(a.token === token) - Number(b.token === token));
  return failUpkeep({ ...resource, fleets }, "cancel", cause, now);
}

/** It is tried for as long as it is wanted. An edit that needs it has failed meanwhile. */
export function failScaling(resource: Resource, { id }: TaskFor<"SyncScaling">, cause: Cause, now: number): Resource {
  const failed = failUpkeep(resource, "scaling", cause, now);
  if (!failsEdit(failed, id, cause)) return failed;
  return failGeneration({ ...resource, backoffs: failed.backoffs }, { ...cause, isUnknown: true }, now);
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
  const rest = withFleet(suspectAfter(resource, cause), { ...stopped, writes: { ...fleet.writes, tries: 0 } });
  if (!isRepair(resource, fleet, patch)) return failGeneration(rest, retriedIfOurs(resource, cause), now);
  return failHeal(rest, "repair", withSomeTries(cause), now, "quick");
}

/** Nothing can be decided. After a few tries the resource is `failed`, and is left to the scan. */
export function failToObserve(
  resource: Resource,
  upkeep: "observe" | "readBack",
  cause: Reason,
  now: number,
): Resource {
  if (upkeep === "readBack" && canDoWithoutInstances(resource)) return failUpkeep(resource, "tag", cause, now);
  const failed = failUpkeep(resource, upkeep, cause, now);
  if (!cannotObserve(failed)) return failed;
  const { desired, deleting, settled } = failed;
  // Whoever waits for this generation has their answer, though nothing has been read back.
  return { ...failed, lease: undefined, settled: deleting ? settled : { generation: desired.generation } };
}
