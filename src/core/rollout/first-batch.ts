// The room that a rollout's ceiling leaves a fleet, before any read of the instances' health.
import { sum } from "../../lib/collections.ts";
import { isResizable } from "../../model/backend.ts";
import { capacityOf, type Hold } from "../../model/capacity.ts";
import { type Applied, isLive, type LiveFleet } from "../../model/fleet.ts";
import { isAlive } from "../../model/observation.ts";
import { candidateOf, type Resource } from "../../model/resource.ts";
import type { Desired } from "../inputs.ts";
import type { World } from "../world.ts";
import { askedOf } from "./asked.ts";
import { partOf } from "./holds.ts";
import { limitsFor } from "./situation.ts";

/** Whether a request that was fixed earlier still fits, now that other fleets may have turned up. */
export function stillFits(resource: Resource, { hold }: Applied, desired: Desired, world: World): boolean {
  const room = firstHold(resource, desired, world);
  return !room || (hold !== undefined && hold.total <= room.total);
}

/** What a successor is requested with: the room that the fleets in play leave under the ceiling, if that is not all. */
export function firstHold(
  resource: Resource,
  { spec, policy, capacity, cover }: Desired,
  world: World,
): Hold | undefined {
  const running = resource.fleets.filter(isLive).filter(({ observed }) => isAlive(observed));
  const serving = running.find(({ role }) => role === "serving");
  if (running.length === 0 || !isResizable(world.traits(spec))) return undefined;
  const { surge } = limitsFor(capacity.total, policy.rollout.surge, policy.rollout.unavailable);
  const ceiling = Math.max(capacity.total, serving && !serving.hold ? askedOf(resource, serving) : 0) + surge;
  const taken = running.map((fleet) =>
    Math.max(askedOf(resource, fleet), fleet.hold ? (fleet.observed?.fulfilled ?? 0) : 0),
  );
  const room = Math.max(0, Math.floor(ceiling - sum(taken)));
  return room < capacity.total ? partOf(capacity, room, cover) : undefined;
}

/** An override or a schedule can raise the serving fleet when its successor has already been asked for the same units. */
export function cappedRise(
  resource: Resource,
  fleet: LiveFleet,
  { policy, capacity, cover }: Desired,
  world: World,
): Hold | undefined {
  const successor = candidateOf(resource);
  const asked = askedOf(resource, fleet);
  // One that has not been requested yet is planned again, to fit.
  if (fleet.role !== "serving" || !successor || !("calledAt" in successor) || capacity.total <= asked) return undefined;
  const { hold, capacity: steered, spec } = successor.applied;
  const taken = (successor.hold ?? hold ?? steered ?? capacityOf(world.spec(spec))).total;
  const wanted = Math.max(capacity.total, taken);
  const room = wanted + limitsFor(wanted, policy.rollout.surge, policy.rollout.unavailable).surge - taken;
  return room < capacity.total ? { ...partOf(capacity, Math.max(asked, room), cover), keepsExcess: true } : undefined;
}
