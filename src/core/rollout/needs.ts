// What a rollout asks for next. Whatever takes an instance away is asked for only on a read of the instances' health.
import { SLACK } from "../../model/capacity.ts";
import { isLive, isYielding, type LiveFleet } from "../../model/fleet.ts";
import type { Health } from "../../model/health.ts";
import { isDead } from "../../model/observation.ts";
import { candidateOf, type Resource, servingOf } from "../../model/resource.ts";
import type { Task } from "../../model/task.ts";
import { same } from "../../spec/index.ts";
import { assessFleet } from "../assess.ts";
import { heldUntil } from "../backoff.ts";
import { isOverdue } from "../fleet/deadline.ts";
import { hasCapacity, isFulfilled, uncoveredTarget } from "../fleet/life.ts";
import { alignmentOf } from "../fleet/patch.ts";
import { newestPolicy } from "../goal.ts";
import type { Need } from "../need.ts";
import { earliest, follow, nextHealthPoll, TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { drainedFrom, drainedIn, idsIn, needsLook } from "./departures.ts";
import { isAttached } from "./health.ts";
import { isSpent } from "./holds.ts";
import { cancelNeed, isSpared } from "./retire.ts";
import { isUnderWay } from "./roll.ts";
import { floorOf, type Group, readyUnitsOf, type Situation } from "./situation.ts";
import { headOf, situationOf } from "./survey.ts";
import { warmAt } from "./warmup.ts";

export function rolloutNeeds(resource: Resource, world: World): Need[] {
  const unsettled = isHoldingUp(resource, world);
  const { health, now } = world;
  if (resource.paused || !(health || needsHealth(resource, world))) return [{ unsettled }];
  if (!health) {
    const held = heldUntil(resource.backoffs.health, now);
    return [held ? { unsettled, wakeAt: held } : { task: { step: "CheckHealth" } }];
  }
  const situation = situationOf(resource, world, health);
  const ofFleets = resource.fleets.filter(isLive).map((fleet) => fleetNeed(resource, fleet, situation, world, health));
  return [...ofFleets, { unsettled, wakeAt: isUnderWay(resource) ? pollTime(resource, unsettled, world) : undefined }];
}

/** Not while the only thing to wait for is EC2's count of a fleet, which a describe shows. */
export function needsHealth(resource: Resource, world: World): boolean {
  if (resource.paused) return false;
  if (hasInstancesToMove(resource, world)) return true;
  if (!isUnderWay(resource)) return false;
  const head = headOf(resource);
  const live = resource.fleets.filter(isLive);
  const isMoving = (fleet: LiveFleet): boolean =>
    fleet.hold !== undefined && !(isYielding(fleet) && same(fleet.hold, fleet.applied.hold));
  if (hasNothingLeft(resource)) return false;
  if (live.some(isMoving) || servingOf(resource)?.refresh) return true;
  if (resource.fleets.some(isYielding)) return !isParked(resource, world);
  if (!head || !isLive(head)) return false;
  const { unavailable } = newestPolicy(resource, world).rollout;
  const mayDoWithLess = ("units" in unavailable ? unavailable.units : unavailable.percent) > 0;
  return mayDoWithLess || isFulfilled(head) || (hasCapacity(head) && isOverdue(resource, head, world));
}

/** Old instances serve in the place of a fleet that is short. None can go until EC2's count of that fleet changes. */
function isParked(resource: Resource, world: World): boolean {
  const { deleting, backoffs, fleets } = resource;
  const head = headOf(resource);
  const isCancelOwed = backoffs.cancel !== undefined || fleets.filter(isYielding).some(({ refusal }) => refusal);
  const isRelieved = head?.state === "ended" || (head && isLive(head) && hasMoreToGive(resource, head, world));
  return !deleting && !isCancelOwed && !isHoldingUp(resource, world) && !isRelieved;
}

/** It is fulfilled. But one that is left shrunk, under `report`, gave all that it has by the last look. */
function hasMoreToGive(resource: Resource, head: LiveFleet, world: World): boolean {
  const { progress } = resource.rollout ?? {};
  const { total } = assessFleet(resource, head, world).desired.capacity;
  const target = uncoveredTarget(head);
  const hasGivenAll = target < total && progress?.wanted === total && progress.new >= target && !progress.problem;
  return isFulfilled(head) && !hasGivenAll;
}

/** The only fleet was lost in the middle of a rollout, and no other has been begun. */
function hasNothingLeft(resource: Resource): boolean {
  return !candidateOf(resource) && !resource.fleets.some(isYielding) && isDead(servingOf(resource)?.observed);
}

function hasInstancesToMove(resource: Resource, world: World): boolean {
  const policy = newestPolicy(resource, world);
  const drains = resource.fleets.filter(isLive).some((fleet) => isAttached(drainedFrom(fleet, policy, world)));
  const isOpen = resource.departures.some((departure) => needsLook(departure, world.now));
  return isOpen || (drains && resource.notices.some(({ toDrain }) => toDrain));
}

/** Nobody is kept waiting for a clean-up that is stuck. It is still followed. */
function isHoldingUp(resource: Resource, world: World): boolean {
  if (!isUnderWay(resource) || hasNothingLeft(resource)) return false;
  const { rollout, backoffs, fleets } = resource;
  const { now } = world;
  if ([backoffs.drain, backoffs.health, backoffs.cancel].some((backoff) => (backoff?.attempts ?? 0) >= 5)) return false;
  const yielding = fleets.filter(isYielding);
  if (yielding.some(({ refusal }) => refusal && now >= refusal.since + TIMING.longestWait)) return false;
  if (candidateOf(resource) || !rollout?.progress || rollout.progress.draining > 0) return true;
  if (yielding.some(({ judgedAt }) => judgedAt === undefined)) return true;

  const serving = servingOf(resource);
  const canGrow =
    serving && !isDead(serving.observed) && (isFulfilled(serving) || serving.hold || serving.applied.hold);
  const { waitingSince = now } = rollout.batch ?? {};
  return Boolean(canGrow) && now < waitingSince + newestPolicy(resource, world).rollout.readyTimeoutMs;
}

function pollTime(resource: Resource, isHoldingUp: boolean, world: World): number | undefined {
  const { now } = world;
  const { rollout, departures } = resource;
  const { drainMs, timeoutsMs, rollout: limits } = newestPolicy(resource, world);
  const began = Math.max(rollout?.since ?? now, rollout?.batch?.waitingSince ?? 0, ...departures.map(({ at }) => at));
  if (!isHoldingUp) return follow(now, began);
  const drained = departures.map(({ state, at }) =>
    state === "draining" ? at + (drainMs ?? timeoutsMs.delete) : undefined,
  );
  const due = [...drained, ...warmAt(rollout?.warming, limits.warmupMs)].filter(
    (time) => time !== undefined && time > now,
  );
  return earliest(nextHealthPoll(now, began), ...due);
}

function fleetNeed(resource: Resource, fleet: LiveFleet, situation: Situation, world: World, health: Health): Need {
  const group = [situation.head, ...situation.old].find((one) => one?.token === fleet.token);
  if (!group) return {};
  const endable = endableIn(resource, fleet, group, situation, world, health);
  // If EC2's answers about it were wrong, those about its instances may be too.
  if (fleet.state === "yielding" && fleet.observed?.state === "vanished" && isSpared(resource, fleet, world)) return {};
  if (fleet.state === "yielding" && isSpent(group, situation) && endable.length === leavingIn(group).length)
    return cancelNeed(resource, fleet, world);
  const task = moveFor(resource, fleet, group, situation, endable, world);
  const held = task && heldUntil(resource.backoffs.drain, world.now);
  return held ? { wakeAt: held } : { task };
}

function moveFor(
  resource: Resource,
  fleet: LiveFleet,
  group: Group,
  situation: Situation,
  endable: string[],
  world: World,
): Task | undefined {
  const { token } = fleet;
  if (isAttached(drainedFrom(fleet, newestPolicy(resource, world), world))) {
    if (idsIn(resource, token, "recalled").length > 0) return { step: "Drain", token, job: "restore" };
    if (idsIn(resource, token, "chosen").length > 0) return { step: "Drain", token, job: "deregister" };
  }
  const alignment = alignmentOf(fleet, assessFleet(resource, fleet, world));
  if (fleet.state === "yielding" && fleet.hold && alignment.is === "off")
    return { step: "Modify", token, patch: alignment.patch };
  // Until EC2 shows the lower target, it would replace what we terminate.
  const isHeld = fleet.hold !== undefined && same(fleet.hold, fleet.applied.hold) && alignment.is === "in-line";
  const goesWhole = group.side !== "head" && isSpent(group, situation);
  return (isHeld || isDead(fleet.observed)) && !goesWhole && endable.length > 0
    ? { step: "Terminate", token, ids: endable }
    : undefined;
}

function leavingIn({ members }: Group): Group["members"] {
  return members.filter(({ standing }) => standing === "leaving");
}

/** Drained, and still not needed: an instance that was ready is ended only while the ready units reach the floor. */
function endableIn(
  resource: Resource,
  fleet: LiveFleet,
  group: Group,
  situation: Situation,
  world: World,
  health: Health,
): string[] {
  const drained = drainedIn(resource, fleet, world, health);
  const isAtFloor = readyUnitsOf([situation.head, ...situation.old]) + SLACK >= floorOf(situation);
  return leavingIn(group)
    .filter(({ id, wasReady }) => drained.has(id) && (isAtFloor || !wasReady))
    .map(({ id }) => id);
}

/** The serving fleet has nothing left to give: all its instances are drained, and its successor is ready. */
export function hasHandedOver(resource: Resource, world: World): boolean {
  const { health } = world;
  const serving = servingOf(resource);
  if (!health || !serving) return false;
  const situation = situationOf(resource, world, health);
  const group = situation.old.find(({ side }) => side === "serving");
  if (!group || !isSpent(group, situation)) return false;
  return endableIn(resource, serving, group, situation, world, health).length === leavingIn(group).length;
}
