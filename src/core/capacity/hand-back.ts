// While a fleet shows numbers of ours, the capacity that its owner wants cannot be read from it. So that is kept in the
// record, from before our first write until the fleet has it again.
import { CAPACITY_FIELDS } from "../../model/capacity.ts";
import { type Fleet, isLive } from "../../model/fleet.ts";
import { isAlive } from "../../model/observation.ts";
import { isMovingInstances, type Resource, servingOf } from "../../model/resource.ts";
import { unconfirmedWrite } from "../../model/writes.ts";
import { launchGoal, newestGoal, newestPolicy } from "../goal.ts";
import type { World } from "../world.ts";
import { wantedCapacity } from "./wanted.ts";

export function rememberExternal(resource: Resource, world: World): Resource {
  if (!isInOurHands(resource, world)) return resource;
  const plain = { ...resource, override: undefined };
  const { total, onDemand } = wantedCapacity(plain, launchGoal(plain, world) ?? newestGoal(plain, world), world);
  return { ...resource, external: { ...resource.external, total, onDemand } };
}

export function forgetExternal(resource: Resource, world: World): Resource {
  const { external, rollout, fleets } = resource;
  if (!external || isInOurHands(resource, world)) return resource;
  if (!isAlive(servingOf(resource)?.observed) || fleets.some(mayShowOurs)) return resource;
  const { total, onDemand } = external;
  return { ...resource, external: undefined, rollout: rollout && { ...rollout, external: { total, onDemand } } };
}

/** By Application Auto Scaling, whether or not the spec declares it. */
export function isAutoscaled(resource: Resource, world: Pick<World, "spec">): boolean {
  const { autoscaling, ignored } = newestPolicy(resource, world);
  return autoscaling !== undefined || (resource.foundScaling !== undefined && ignored.includes(CAPACITY_FIELDS.total));
}

function isInOurHands(resource: Resource, world: World): boolean {
  const { override, cover } = resource;
  if (override) return true;
  return isAutoscaled(resource, world) && (isMovingInstances(resource) || (cover?.units ?? 0) > 0);
}

function mayShowOurs(fleet: Fleet): boolean {
  if (fleet.role === "retiring") return false;
  const { capacity, cover } = fleet.applied;
  const isWriting = isLive(fleet) && unconfirmedWrite(fleet.writes) !== undefined;
  return isWriting || cover > 0 || capacity?.source === "override";
}
