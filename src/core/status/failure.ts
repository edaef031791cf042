import { isOutgoing } from "../../model/fleet.ts";
import { isDead } from "../../model/observation.ts";
import type { Backoff, Reason } from "../../model/reason.ts";
import { type Resource, servingOf } from "../../model/resource.ts";
import type { Policy } from "../../spec/index.ts";
import { outageOf, phaseOf } from "./phase.ts";

export type Failure = Reason & Pick<Backoff, "retryAt">;

/** Why the resource is, or last was, `failed`. During a delete, only the delete's own failure counts. */
export function failureOf(resource: Resource, policy: Policy, now: number): Failure | undefined {
  const { deleting, failure, backoffs, drift } = resource;
  if (deleting) return deleteFailure(resource, policy, now);
  if (failure || phaseOf(resource) !== "failed") return failure;
  const serving = servingOf(resource);
  return outageOf(resource) ?? (isDead(serving?.observed) ? (backoffs.recreate ?? drift) : serving?.problem);
}

/** The time for draining comes on top. */
export function deleteTimeoutMs({ timeoutsMs, drainMs = 0 }: Policy): number {
  return timeoutsMs.delete + drainMs;
}

/** It follows from the clock, so it shows on time even if the workflow cannot run. */
export function deleteFailure(resource: Resource, policy: Policy, now: number): Failure | undefined {
  const { deleting, paused, backoffs } = resource;
  const isOverdue = deleting && (deleting.overdue || (!paused && now >= deleting.since + deleteTimeoutMs(policy)));
  if (!isOverdue) return undefined;
  const message = `The delete timeout of ${policy.timeoutsMs.delete / 1000} s has passed. ${deleteObstacle(resource)} It is still being followed.`;
  return { reason: "Timeout", message, retryAt: (backoffs.cancel ?? outageOf(resource))?.retryAt };
}

export function deleteObstacle(resource: Resource): string {
  const backoff =
    resource.backoffs.cancel ?? outageOf(resource) ?? resource.backoffs.scaling ?? resource.backoffs.templates;
  if (resource.rollout?.progress?.draining && !backoff) return "Its instances are draining.";
  if (backoff) return `${backoff.reason}: ${backoff.message}`;
  return (
    resource.fleets.filter(isOutgoing).find(({ refusal }) => refusal)?.refusal?.message ?? "Waiting for EC2 to confirm."
  );
}
