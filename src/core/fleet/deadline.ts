// Deadlines, and the reasons a fleet is not ready by them.
import type { LiveFleet } from "../../model/fleet.ts";
import { isAlive, isDead, type Observed } from "../../model/observation.ts";
import type { Cause } from "../../model/reason.ts";
import type { Resource } from "../../model/resource.ts";
import { unconfirmedWrite } from "../../model/writes.ts";
import { startsAt } from "../../spec/index.ts";
import { budgetShortfall } from "../budget/allowance.ts";
import { newestPolicy } from "../goal.ts";
import { nextPoll, TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { isFulfilled, lacksCapacity, uncoveredTarget } from "./life.ts";

type Clock = Pick<World, "spec" | "now">;

/** Each submission gets the whole of its timeout, counted from `valid_from` if that is later. Nothing else extends it. */
function waitOf(resource: Resource, fleet: LiveFleet, world: Clock): { start: number; timeoutMs: number } | undefined {
  const { timeoutsMs, rollout } = newestPolicy(resource, world);
  const { batch } = resource.rollout ?? {};
  const earliestStart = Math.max(resource.desired.at, startsAt(world.spec(fleet.applied.spec)));
  if (fleet.role === "candidate") {
    const since = batch?.token === fleet.token ? batch.waitingSince : fleet.since;
    return since === undefined
      ? undefined
      : { start: Math.max(since, earliestStart), timeoutMs: rollout.readyTimeoutMs };
  }
  if (fleet.state === "updating")
    return { start: Math.max(fleet.since, resource.desired.at), timeoutMs: timeoutsMs.update };
  return fleet.state === "launching"
    ? { start: Math.max(fleet.since, earliestStart), timeoutMs: timeoutsMs.create }
    : undefined;
}

/** The same for a batch within the serving fleet. */
function isRefreshOverdue(resource: Resource, fleet: LiveFleet, world: Clock): boolean {
  const { batch } = resource.rollout ?? {};
  if (batch?.token !== fleet.token || batch.waitingSince === undefined) return false;
  return (
    world.now >=
    Math.max(batch.waitingSince, resource.desired.at) + newestPolicy(resource, world).rollout.readyTimeoutMs
  );
}

export function deadlineOf(resource: Resource, fleet: LiveFleet, world: Clock): number | undefined {
  const wait = waitOf(resource, fleet, world);
  return wait && wait.start + wait.timeoutMs;
}

export function isOverdue(resource: Resource, fleet: LiveFleet, world: Clock): boolean {
  return world.now >= (deadlineOf(resource, fleet, world) ?? Number.POSITIVE_INFINITY);
}

/** Undefined once the deadline has passed. */
export function pollTime(resource: Resource, fleet: LiveFleet, world: Clock): number | undefined {
  const wait = waitOf(resource, fleet, world);
  if (!wait || isOverdue(resource, fleet, world)) return undefined;
  return wait.start > world.now ? wait.start : Math.min(nextPoll(world.now, wait.start), wait.start + wait.timeoutMs);
}

/** Whether the fleet's history is worth a call, given what a read has just shown. */
export function needsExplaining(resource: Resource, fleet: LiveFleet, read: Observed, world: Clock): boolean {
  const isExplained = fleet.role === "serving" && fleet.problem !== undefined;
  const diedEarly = fleet.state === "launching" && isDead(read);
  // A new fleet is short for a while as a matter of course.
  const isDue = fleet.state === "ready" || world.now >= (fleet.timeline.shortSince ?? world.now) + TIMING.historyLag;
  const isShort = isDue && fleet.role !== "retiring" && isAlive(read) && lacksCapacity({ ...fleet, observed: read });
  const isLate = isOverdue(resource, fleet, world) && !isExplained && !isDead(read);
  return read.activity === "error" || diedEarly || isShort || isLate;
}

/** The fleet's batch has had its time, so it matters what became of the instances that it launched. */
export function isBatchOverdue(resource: Resource, fleet: LiveFleet, world: Clock): boolean {
  if (fleet.role === "candidate") return isOverdue(resource, fleet, world);
  return fleet.role === "serving" && fleet.refresh !== undefined && isRefreshOverdue(resource, fleet, world);
}

export function timeoutCause(resource: Resource, fleet: LiveFleet, world: World): Cause {
  const { id, observed, writes } = fleet;
  const reached = observed
    ? `is ${observed.reportedState} with ${observed.fulfilled} of ${uncoveredTarget(fleet)} units`
    : "is still unknown to EC2";
  const health = (fleet.role === "candidate" && fleet.unhealthy) || resource.rollout?.progress?.problem;
  const reasons = [writes.lastError, budgetShortfall(fleet), world.observations.get(id)?.cause];
  const why = [health, ...reasons.map((one) => one?.message)].filter(Boolean);
  if (why.length === 0 && isFulfilled(fleet))
    why.push(unconfirmedWrite(writes) ? "EC2 does not show the change yet." : "Its instances are not all ready.");
  const seconds =
    (waitOf(resource, fleet, world)?.timeoutMs ?? newestPolicy(resource, world).rollout.readyTimeoutMs) / 1000;
  const message = [`After ${seconds} s, ${id} ${reached}.`, ...why].join(" ").replace(/\.?$/, ".");
  return { reason: "Timeout", message, canPass: true };
}

export function earlyEndCause({ id, observed }: LiveFleet, world: World): Cause {
  const { cause, crashes: [crash] = [] } = world.observations.get(id) ?? {};
  const message = `${id} was ${observed?.reportedState} before it was ready. ${crash?.why ?? cause?.message ?? ""}`;
  const reason = crash?.atLaunch ? "LaunchFailing" : "CancelledEarly";
  return { canPass: true, ...cause, reason, message: message.trim().replace(/\.?$/, ".") };
}
