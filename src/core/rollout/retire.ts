// How a fleet leaves. It stays in the record until a read shows it cancelled, so none can be leaked.
import {
  type Candidate,
  type Fleet,
  hasBeenReady,
  hasId,
  identityOf,
  type LiveFleet,
  type OutgoingFleet,
  type Retired,
  type Retiring,
  runningOf,
  type Serving,
  type Yielding,
} from "../../model/fleet.ts";
import { instancesOf, isAlive } from "../../model/observation.ts";
import { note, type Resource, servingOf, warn, withBackoff, withFleet, withoutFleet } from "../../model/resource.ts";
import { NO_WRITES } from "../../model/writes.ts";
import type { Policy } from "../../spec/index.ts";
import { assessFleet } from "../assess.ts";
import { heldUntil } from "../backoff.ts";
import { hasCapacity, isFulfilled, uncoveredTarget } from "../fleet/life.ts";
import { newestPolicy } from "../goal.ts";
import { type Need, READ_BACK } from "../need.ts";
import { follow, nextPoll, TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { isBeyondLag } from "./cancel.ts";

/** Takes the serving fleet out of its role. If it may have instances, they go as the rollout allows. */
export function retire(resource: Resource, fleet: Serving, world: Pick<World, "spec" | "now">): Resource {
  const { state } = fleet.observed ?? {};
  // One that never had an instance that we saw is not worth sparing, but its instances may still be ones to keep.
  const inService = hasBeenReady(fleet) || hasCapacity(fleet) || !newestPolicy(resource, world).terminatesInstances;
  // A fleet that EC2 stopped showing may be serving all the same.
  const mayServe = inService && (state === "cancelled_running" || state === "vanished" || isAlive(fleet.observed));
  return withFleet(resource, (mayServe ? yielding : retired)(fleet, inService, world.now));
}

/** Gives up a fleet that never served. If no call can have made it, there is nothing to cancel. */
export function discard(resource: Resource, fleet: Candidate | Serving, now: number): Resource {
  if (hasId(fleet)) return withFleet(resource, (hasCapacity(fleet) ? yielding : retired)(fleet, false, now));
  if (fleet.state === "planned" || fleet.state === "built") return withoutFleet(resource, fleet);
  const applied = fleet.state === "requested" ? fleet.applied : undefined;
  const { calledAt } = fleet;
  return withFleet(resource, {
    ...identityOf(fleet),
    role: "retiring",
    state: "untraced",
    since: now,
    calledAt,
    applied,
  });
}

/** A fleet can launch instances after it was retired empty, and a delete can be taken back. */
export function protectRetired(resource: Resource, world: World): Resource {
  return { ...resource, fleets: resource.fleets.map((fleet) => yieldingAfterAll(fleet, world) ?? fleet) };
}

export function yieldingAfterAll(fleet: Fleet, { observations, now }: World): Yielding | undefined {
  if ((fleet.state !== "retired" && fleet.state !== "cancelling") || !fleet.applied || !hasCapacity(fleet))
    return undefined;
  // What was last seen of a fleet that EC2 no longer shows is no news.
  const mayRun = isAlive(fleet.observed) || fleet.observed?.state === "cancelled_running";
  if (!mayRun || !observations.get(fleet.id)) return undefined;
  const { applied, id, calledAt, observed, inService, refusal } = fleet;
  const running = {
    purpose: "replace",
    applied,
    hold: applied.hold,
    timeline: {},
    writes: NO_WRITES,
    tagging: {},
  } as const;
  const outgoing = { ...identityOf(fleet), role: "retiring", id, calledAt, observed, inService, refusal } as const;
  return { ...outgoing, ...running, state: "yielding", since: now };
}

export function forgetCancelled(resource: Resource, world: World): Resource {
  const rest = retiringOf(resource).reduce(
    (current, fleet) => (isOver(current, fleet, world) ? forget(current, fleet, world) : current),
    resource,
  );
  return retiringOf(rest).length === 0 ? withBackoff(rest, "cancel", undefined) : rest;
}

/** A yielding fleet's needs are the rollout's. */
export function retiringNeeds(resource: Resource, world: World): Need[] {
  const { now } = world;
  return retiringOf(resource).map((fleet) => {
    if (fleet.state === "untraced") return { wakeAt: Math.max(now + 3_000, nextPoll(now, fleet.since)) };
    if (fleet.state === "yielding") return {};
    const spared = { wakeAt: follow(now, fleet.since) };
    if (isSpared(resource, fleet, world)) return spared;
    const need = cancelNeed(resource, fleet, world);
    if (!need.task || !isOutOfSight(resource, fleet, world)) return need;
    if (!world.inventory) return READ_BACK;
    return instancesOf(world.inventory, fleet.id).length > 0 ? spared : need;
  });
}

/** A new fleet that EC2 does not describe may have instances in service by now, even after a cancel. Only their own list can tell. */
function isOutOfSight(resource: Resource, fleet: OutgoingFleet, world: World): boolean {
  if (fleet.inService || world.observations.get(fleet.id) !== null) return false;
  // A delete waits for it only so as to drain it, and not for ever.
  const drains = newestPolicy(resource, world).drainMs !== undefined;
  return !resource.deleting || (drains && world.now < fleet.since + TIMING.longestLag);
}

export function cancelNeed(resource: Resource, fleet: OutgoingFleet, world: World): Need {
  const { now } = world;
  const { token, refusal, observed } = fleet;
  if (!isCancelDue(fleet, now)) {
    // A cancel that keeps being refused is still followed, but holds the resource up only for a while.
    const unsettled = refusal !== undefined && isAlive(observed) && now < refusal.since + TIMING.longestWait;
    return {
      unsettled,
      wakeAt: follow(now, fleet.state === "cancelling" ? fleet.cancelledAt : (refusal?.at ?? fleet.since)),
    };
  }
  if (resource.paused) return {};
  const held = heldUntil(resource.backoffs.cancel, now);
  if (held) return { unsettled: now < fleet.since + TIMING.longestWait, wakeAt: held };
  return { task: { step: "Cancel", token, terminate: terminates(fleet, newestPolicy(resource, world)) } };
}

export function retired(fleet: LiveFleet, inService: boolean, now: number): Retired {
  const { id, observed, calledAt, applied } = fleet;
  return {
    ...identityOf(fleet),
    role: "retiring",
    state: "retired",
    id,
    observed,
    calledAt,
    applied,
    since: now,
    inService,
  };
}

function yielding(fleet: LiveFleet, inService: boolean, now: number): Yielding {
  return { ...runningOf(fleet), role: "retiring", state: "yielding", since: now, inService };
}

function retiringOf({ fleets }: Resource): Retiring[] {
  return fleets.filter((fleet) => fleet.role === "retiring");
}

/** The newest spec decides for a fleet that has served. Any other has no instances worth keeping. */
export function terminates(fleet: Fleet, policy: Policy): boolean {
  if (fleet.role !== "retiring") return fleet.role === "candidate" || policy.terminatesInstances;
  if (fleet.state === "cancelling") return fleet.terminate;
  return fleet.state === "untraced" || !fleet.inService || policy.terminatesInstances;
}

/** A delete was taken back, or a cancel had no effect. The fleet is not cancelled while nothing else serves. */
export function isSpared(resource: Resource, fleet: OutgoingFleet, world: World): boolean {
  if (resource.deleting || !fleet.inService) return false;
  const { observed } = fleet;
  // A fleet that EC2 stopped showing may be serving all the same.
  const mayServe =
    observed?.state === "cancelled_running" ||
    observed?.state === "vanished" ||
    (isAlive(observed) && hasCapacity(fleet));
  const successor = servingOf(resource);
  return mayServe && !(successor && canRelieve(resource, successor, world));
}

/** A fleet that someone has shrunk is fulfilled, but does not have the wanted capacity. */
function canRelieve(resource: Resource, successor: Serving, world: World): boolean {
  if (successor.state === "ended") return true;
  const { capacity, policy } = assessFleet(resource, successor, world).desired;
  const isShrunk = policy.heals && uncoveredTarget(successor) < capacity.total;
  return isFulfilled(successor) && !isShrunk && successor.timeline.missingSince === undefined;
}

/** Also again, when a cancel that EC2 answered has had time to show and does not. */
function isCancelDue(fleet: OutgoingFleet, now: number): boolean {
  if (fleet.observed?.state === "cancelled_terminating") return false;
  if (fleet.refusal) return now >= nextPoll(fleet.refusal.at, fleet.refusal.since);
  if (fleet.state !== "cancelling") return true;
  return !isBeyondLag(fleet) && now >= fleet.cancelledAt + TIMING.staleRead;
}

function isOver(resource: Resource, fleet: Retiring, world: World): boolean {
  const { observedAt } = world;
  if (fleet.state === "untraced") {
    // A delete is not held up for the five minutes that a new fleet may stay invisible: the scan covers those.
    const searchMs = TIMING.lostCall + (resource.deleting ? 0 : TIMING.longestLag);
    return world.listing !== undefined && observedAt >= Math.max(fleet.since, fleet.calledAt + searchMs);
  }
  const state = fleet.observed?.state;
  if (state === "cancelled" || state === "failed" || keepsInstances(resource, fleet, world)) return true;
  // One that EC2 has never shown holds back the next fleet, until the user has moved on.
  const hasMovedOn = resource.deleting !== undefined || resource.desired.at > fleet.calledAt;
  const mayBeInvisible = state === undefined && (observedAt < fleet.calledAt + TIMING.longestLag || !hasMovedOn);
  const wasCancelled = fleet.state === "cancelling" || state === "cancelled_terminating";
  return world.observations.get(fleet.id) === null && wasCancelled && !mayBeInvisible;
}

function keepsInstances(resource: Resource, fleet: OutgoingFleet, world: World): boolean {
  return fleet.observed?.state === "cancelled_running" && !terminates(fleet, newestPolicy(resource, world));
}

function forget(resource: Resource, fleet: Retiring, world: World): Resource {
  // A fleet with this token may yet turn up: one we never saw end, or one made by a late call after EC2 forgot the token.
  const abandoned = { token: fleet.token, terminate: terminates(fleet, newestPolicy(resource, world)) };
  const { outbox } = resource;
  const rest = { ...withoutFleet(resource, fleet), outbox: { ...outbox, abandoned: [...outbox.abandoned, abandoned] } };
  if (fleet.state === "untraced") return rest;
  const { id, backend } = fleet;
  const kept = [...rest.kept, { id, backend, unlistedUntil: world.now + TIMING.longestLag }];
  // One that EC2 no longer describes may have instances all the same. It is dropped if read-backs find none.
  if (!abandoned.terminate && world.observations.get(id) === null) return { ...rest, kept };
  if (keepsInstances(resource, fleet, world)) {
    const message = `${id} is cancelled. Its instances keep running, as terminate_instances_on_delete asks.`;
    return warn({ ...rest, kept }, "InstancesKept", message);
  }
  const isConfirmed = fleet.state === "cancelling" && world.observations.get(id) !== null;
  return isConfirmed ? note(rest, "Cancelled", `${id} is cancelled and its instances are gone.`) : rest;
}
