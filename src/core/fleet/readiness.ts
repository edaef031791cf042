// The states of the serving fleet, and what it needs in each.
import type { Serving, ServingState } from "../../model/fleet.ts";
import { isDead } from "../../model/observation.ts";
import type { Reason } from "../../model/reason.ts";
import { isBlocked, type Resource, servingOf, warn, withFleet } from "../../model/resource.ts";
import { type Patch, unconfirmedWrite } from "../../model/writes.ts";
import { startsAt } from "../../spec/index.ts";
import { type Assessment, assessFleet } from "../assess.ts";
import { heldUntil } from "../backoff.ts";
import { type Need, READ_BACK } from "../need.ts";
import { earliest, follow, nextPoll } from "../timing.ts";
import type { World } from "../world.ts";
import { crashLoopOf } from "./crash-loop.ts";
import { isOverdue, pollTime, timeoutCause } from "./deadline.ts";
import { faultOf, isFulfilled } from "./life.ts";
import { mayHaveVanished, notShown } from "./observe.ts";
import { type Alignment, alignmentOf } from "./patch.ts";

const STALE_READ_POLL_MS = 2_000;

/** What stands between a fleet and `ready`. */
type Obstacle = "write" | "read" | "start" | "error" | "capacity";

export function trackReadiness(resource: Resource, world: World): Resource {
  const before = servingOf(resource);
  if (!before) return resource;
  const assessment = assessFleet(resource, before, world);
  const moved = inState(before, nextState(resource, before, assessment, world));
  const problem = problemOf(resource, moved, assessment, world);
  const tracked = withFleet(resource, { ...moved, problem });
  if (!problem || before.problem) return tracked;
  const kept = `${before.id} is kept, and becomes ready by itself if the cause passes.`;
  return warn(tracked, "Failed", `${problem.reason}: ${problem.message} ${kept}`);
}

export function inState(fleet: Serving, state: ServingState): Serving {
  const { since: _, ...rest } = { since: undefined, ...fleet };
  return { ...rest, ...state };
}

export function servingNeeds(resource: Resource, fleet: Serving, world: World): Need[] {
  if (isDead(fleet.observed) || fleet.state === "ended") return [];
  if (mayHaveVanished(resource, fleet, world) && !world.inventory) return [READ_BACK];
  const assessment = assessFleet(resource, fleet, world);
  const alignment = alignmentOf(fleet, assessment);
  if (alignment.is === "off" && resource.paused) return [];
  if (alignment.is === "off") {
    const held = repairHeldUntil(resource, fleet, alignment, world);
    return [held ? { wakeAt: held } : { task: { step: "Modify", token: fleet.token, patch: alignment.patch } }];
  }
  const watching = { wakeAt: earliest(watchTime(fleet, alignment, world), assessment.desired.capacity.changesAt) };
  if (fleet.state === "scheduled") return [{ wakeAt: startsAt(assessment.desired.spec) }];
  if (fleet.state === "ready" || fleet.problem) return [watching];
  if (!obstacleOf(fleet, assessment, world)) return [READ_BACK];
  return [watching, { unsettled: true, wakeAt: pollTime(resource, fleet, world) }];
}

function nextState(resource: Resource, fleet: Serving, assessment: Assessment, world: World): ServingState {
  const { now, inventory } = world;
  if (assessment.current?.life === "ended") return { state: "ended" };
  if (isDead(fleet.observed)) return fleet;
  const obstacle = obstacleOf(fleet, assessment, world);
  // A wait is over only with the instances in view, so that whoever waited finds them in the status.
  const isOver = obstacle === undefined && inventory !== undefined;
  switch (fleet.state) {
    case "launching":
      return obstacle === "start" ? { state: "scheduled" } : isOver ? { state: "ready" } : fleet;
    case "scheduled":
      return obstacle === "start" ? fleet : isOver ? { state: "ready" } : { state: "launching", since: now };
    case "updating":
      return isOver || repairHeldUntil(resource, fleet, alignmentOf(fleet, assessment), world)
        ? { state: "ready" }
        : fleet;
    case "ready":
    case "ended":
      return isChanging(resource, fleet, assessment, world) ? { state: "updating", since: now } : { state: "ready" };
  }
}

function isChanging(resource: Resource, fleet: Serving, assessment: Assessment, world: World): boolean {
  if (resource.paused) return false;
  const alignment = alignmentOf(fleet, assessment);
  if (alignment.is === "off") return !repairHeldUntil(resource, fleet, alignment, world);
  return hasChangeOutstanding(fleet, assessment);
}

function hasChangeOutstanding({ applied, writes }: Serving, { desired }: Assessment): boolean {
  return applied.spec !== desired.hash || unconfirmedWrite(writes) !== undefined;
}

function obstacleOf(fleet: Serving, assessment: Assessment, world: World): Obstacle | undefined {
  const { spec, policy } = assessment.desired;
  const error = faultOf(fleet);
  const alignment = alignmentOf(fleet, assessment);
  if (alignment.is === "off") return "write";
  // A fleet that starts later may stay `submitted` until then.
  const startsLater = startsAt(spec) > world.now && !hasChangeOutstanding(fleet, assessment);
  if (alignment.is === "unknown") return startsLater ? "start" : "read";
  if (error) return error.cause && !fatalError(fleet, assessment) ? undefined : "error";
  // A one-time fleet that has lost an instance does not replace it, so there is nothing to wait for.
  if (!policy.waitsForFulfillment || isFulfilled(fleet) || fleet.timeline.lostAt !== undefined) return undefined;
  return startsLater ? "start" : "capacity";
}

/** An error fails a fleet that has never had its capacity, or whose capacity is being waited for. */
function fatalError(fleet: Serving, { desired }: Assessment): Reason | undefined {
  const { firstFulfilledAt } = fleet.timeline;
  const error = faultOf(fleet);
  const isAwaited = fleet.state !== "ready" && desired.policy.waitsForFulfillment;
  if (!error?.cause || isFulfilled(fleet) || !(firstFulfilledAt === undefined || isAwaited)) return undefined;
  return { reason: error.cause.reason, message: error.cause.message };
}

function problemOf(resource: Resource, fleet: Serving, assessment: Assessment, world: World): Reason | undefined {
  if (isDead(fleet.observed) || fleet.state === "ended") return undefined;
  const fatal =
    notShown(fleet, world.now) ??
    fatalError(fleet, assessment) ??
    (hasChangeOutstanding(fleet, assessment) ? undefined : crashLoopOf(fleet));
  if (fatal || !isOverdue(resource, fleet, world)) return fatal;
  const obstacle = obstacleOf(fleet, assessment, world);
  if (obstacle === undefined || obstacle === "start") return undefined;
  if (fleet.problem?.reason === "Timeout") return fleet.problem;
  // Time spent paused does not count, and a write that is due gets its chance first.
  if (resource.paused || obstacle === "write") return undefined;
  const { reason, message } = timeoutCause(resource, fleet, world);
  return { reason, message };
}

/** While the newest generation is blocked, no write is an edit: not even one that takes a refresh back. */
export function isRepair(resource: Resource, { applied }: Serving, { target }: Patch): boolean {
  return target.spec === applied.spec || isBlocked(resource);
}

/** A repair that has failed backs off. An edit does not: its failure blocks its generation. */
function repairHeldUntil(resource: Resource, fleet: Serving, alignment: Alignment, world: World): number | undefined {
  const repairs = alignment.is === "off" && isRepair(resource, fleet, alignment.patch);
  return repairs ? heldUntil(resource.backoffs.repair, world.now) : undefined;
}

/** When to look again at something that no event is sure to report. */
function watchTime({ observed, timeline, applied }: Serving, alignment: Alignment, world: World): number | undefined {
  const { now } = world;
  const { missingSince, error, shortSince } = timeline;
  if (missingSince !== undefined) return follow(now, missingSince);
  if (alignment.is === "unknown") return observed?.state === "active" ? now + STALE_READ_POLL_MS : undefined;
  if (error) return error.cause ? undefined : nextPoll(now, error.since);
  const { announcesLaunches } = world.traits(world.spec(applied.spec));
  return shortSince === undefined || announcesLaunches ? undefined : follow(now, shortSince);
}
