import { sum } from "../../lib/collections.ts";
import { CAPACITY_FIELDS, type Hold } from "../../model/capacity.ts";
import { type Applied, isLive } from "../../model/fleet.ts";
import { isAlive } from "../../model/observation.ts";
import type { Resource } from "../../model/resource.ts";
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
  if (running.length === 0 || !world.traits(spec).mutable.some(({ name }) => name === CAPACITY_FIELDS.total))
    return undefined;
  const { surge } = limitsFor(capacity.total, policy.rollout.surge, policy.rollout.unavailable);
  const ceiling = Math.max(capacity.total, serving && !serving.hold ? askedOf(resource, serving) : 0) + surge;
  const taken = running.map((fleet) =>
    Math.max(askedOf(resource, fleet), fleet.hold ? (fleet.observed?.fulfilled ?? 0) : 0),
  );
  const room = Math.max(0, Math.floor(ceiling - sum(taken)));
  return room < capacity.total ? partOf(capacity, room, cover) : undefined;
}
