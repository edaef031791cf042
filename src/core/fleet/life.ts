// Questions about one fleet, answered from what has been observed of it.
import { doubledUnits, SLACK } from "../../model/capacity.ts";
import type { LiveFleet, Timeline } from "../../model/fleet.ts";
import { isDead } from "../../model/observation.ts";
import { hasExpired } from "../../spec/index.ts";
import { excusedUnits } from "../budget/allowance.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";

/** `ended` ran its course; `gone` did not; `stuck` has worked, and has long had an error that a new fleet may cure. */
export type Life = "running" | "stuck" | "gone" | "ended";

export function lifeOf(fleet: LiveFleet, world: World): Life {
  const { now } = world;
  const spec = world.spec(fleet.applied.spec);
  const { oneTime } = world.traits(spec);
  const { firstFulfilledAt } = fleet.timeline;
  if (isDead(fleet.observed)) return oneTime || hasExpired(spec, now + TIMING.staleRead) ? "ended" : "gone";
  if (isFulfilled(fleet)) return "running";
  if (oneTime) return hasFinished(fleet, now) ? "ended" : "running";
  const fault = firstFulfilledAt === undefined ? undefined : faultOf(fleet);
  return fault && fault.cause?.canPass !== false && now >= fault.since + TIMING.stuckInError ? "stuck" : "running";
}

/** AWS does not say what state a spent one-time fleet is in, so an empty one counts, once it can launch no more. */
function hasFinished({ observed, timeline: { firstFulfilledAt, lostAt } }: LiveFleet, now: number): boolean {
  if (observed?.fulfilled !== 0) return false;
  if (firstFulfilledAt !== undefined) return now >= firstFulfilledAt + TIMING.staleRead;
  if (lostAt === undefined || observed.activity === "error") return false;
  return observed.activity === "fulfilled" || now >= lostAt + TIMING.firstLaunch;
}

/** The error that EC2 reports, unless it is known to be only a shortage, which a new fleet would not cure. */
export function faultOf({ timeline: { error } }: LiveFleet): Timeline["error"] {
  return error?.cause?.isShortage ? undefined : error;
}

export function hasStarted({ observed }: LiveFleet): boolean {
  return observed?.state === "active" || observed?.state === "modifying";
}

/** The target that EC2 shows, less our cover, which only stands in for part of it. */
export function uncoveredTarget({ observed, applied }: LiveFleet): number {
  return Math.max(0, (observed?.target ?? 0) - doubledUnits(applied));
}

/** It has all of its target that its budgets buy. */
export function isFulfilled(fleet: LiveFleet): boolean {
  return hasStarted(fleet) && (fleet.observed?.fulfilled ?? 0) + excusedUnits(fleet) + SLACK >= uncoveredTarget(fleet);
}

/** EC2 owes it capacity that no budget rules out, whether or not On-Demand cover makes up for that. */
export function lacksCapacity(fleet: LiveFleet): boolean {
  const hasEndedJobs = fleet.timeline.lostAt !== undefined;
  return !hasEndedJobs && (!isFulfilled(fleet) || fleet.applied.cover > 0);
}

export function hasWholeTarget(fleet: LiveFleet): boolean {
  return hasStarted(fleet) && (fleet.observed?.fulfilled ?? 0) + SLACK >= uncoveredTarget(fleet);
}

export function hasCapacity({ observed }: Pick<LiveFleet, "observed">): boolean {
  return (observed?.fulfilled ?? 0) > 0;
}
