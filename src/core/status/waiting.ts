// What the workflow is waiting for.
import { count } from "../../lib/words.ts";
import { type Checkup, isLive, isOutgoing, type LiveFleet } from "../../model/fleet.ts";
import { isAlive, isDead } from "../../model/observation.ts";
import { isAtRest } from "../../model/phase.ts";
import type { Backoff } from "../../model/reason.ts";
import { isBlocked, type Resource } from "../../model/resource.ts";
import { unconfirmedWrite } from "../../model/writes.ts";
import { startsAt } from "../../spec/index.ts";
import { deadlineOf } from "../fleet/deadline.ts";
import { isFulfilled, uncoveredTarget } from "../fleet/life.ts";
import { headOf } from "../rollout/survey.ts";
import type { Clock } from "../world.ts";
import { deleteObstacle } from "./failure.ts";
import { outageOf, phaseOf } from "./phase.ts";
import { sentence } from "./trouble.ts";

export interface Waiting {
  for: "capacity" | "change" | "health" | "drain" | "cancel" | "retry" | "resume" | "start";
  message: string;
  /** When it tries again, begins or gives up. */
  until?: number;
}

/** Undefined at rest, and while a step is at work. */
export function waitingOf(resource: Resource, clock: Clock): Waiting | undefined {
  const { paused, deleting, rollout, lease, failure, backoffs, fleets } = resource;
  const phase = phaseOf(resource);
  if (paused) return isAtRest(phase) ? undefined : { for: "resume", message: "It is paused, with work left to do." };
  const outage = retryOf(outageOf(resource), clock);
  if (outage) return outage;
  if (lease && !lease.resting && !rollout && lease.step !== "WaitForActive" && lease.step !== "ReadBack")
    return undefined;

  const { draining = 0, problem } = rollout?.progress ?? {};
  const head = headOf(resource);
  const retry = Object.values(backoffs)
    .map((backoff) =>
      backoff === backoffs.recreate && head?.state === "ready" && isAlive(head.observed)
        ? undefined
        : retryOf(backoff, clock),
    )
    .find(Boolean);
  if (draining > 0) return { for: "drain", message: `${draining} units are draining.` };
  if (deleting) return retry ?? { for: "cancel", message: deleteObstacle(resource) };
  if (head?.state === "planned" && head.notBefore > clock.now)
    return { for: "retry", message: "A new fleet is requested after a pause.", until: head.notBefore };
  if (head && "roleRefusal" in head && head.roleRefusal) return { for: "retry", message: head.roleRefusal.message };
  const ofHead = head && isLive(head) ? headWaiting(resource, head, problem, clock) : undefined;
  const leaving = fleets.filter(isOutgoing).find(({ state }) => state !== "yielding");
  const cancel: Waiting | undefined = leaving && {
    for: "cancel",
    message: leaving.refusal?.message ?? `EC2 has yet to confirm the end of ${leaving.id}.`,
  };
  return ofHead ?? retry ?? cancel ?? (isBlocked(resource) ? retryOf(failure, clock) : undefined);
}

function headWaiting(
  resource: Resource,
  fleet: LiveFleet,
  problem: string | undefined,
  clock: Clock,
): Waiting | undefined {
  const { id, state, observed } = fleet;
  if (state === "scheduled")
    return { for: "start", message: `${id} starts at valid_from.`, until: startsAt(clock.spec(fleet.applied.spec)) };
  if (isDead(observed)) return undefined;
  const deadline = deadlineOf(resource, fleet, clock);
  const until = deadline !== undefined && deadline > clock.now ? deadline : undefined;
  const isAwaited = state === "launching" || state === "updating" || resource.rollout !== undefined;
  if (isAwaited && unconfirmedWrite(fleet.writes))
    return { for: "change", message: `EC2 has yet to show the change to ${id}.`, until };
  if (isAwaited && !isFulfilled(fleet)) {
    const has = observed ? `has ${observed.fulfilled} of ${uncoveredTarget(fleet)} units` : "is not shown by EC2 yet";
    return { for: "capacity", message: `${id} ${has}.`, until };
  }
  const checkup = fleet.role === "serving" ? fleet.probation?.last : undefined;
  const starting = stillStarting(checkup) ?? "None of its instances is healthy yet.";
  const unhealthy = problem ?? (checkup && (checkup.problems[0] ?? starting));
  return unhealthy ? { for: "health", message: unhealthy, until } : undefined;
}

export function stillStarting(checkup: Checkup | undefined): string | undefined {
  return checkup?.starting ? `It has ${count(checkup.starting, "instance")} still starting.` : undefined;
}

function retryOf(backoff: Backoff | undefined, { now }: Clock): Waiting | undefined {
  if (backoff?.retryAt === undefined) return undefined;
  const until = backoff.retryAt > now ? backoff.retryAt : undefined;
  return { for: "retry", message: sentence(`${backoff.reason}: ${backoff.message}`), until };
}
