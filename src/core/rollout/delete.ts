import { isYielding, type Yielding } from "../../model/fleet.ts";
import { candidateOf, type Resource, servingOf, warn } from "../../model/resource.ts";
import { newestPolicy } from "../goal.ts";
import type { Need } from "../need.ts";
import { deleteFailure, deleteTimeoutMs } from "../status/failure.ts";
import type { World } from "../world.ts";
import { attachmentsOf, isAttached } from "./health.ts";
import { discard, retire, retired, yieldingAfterAll } from "./retire.ts";

const TRIES_TO_DRAIN = 5;

export function retireEverything(resource: Resource, world: World): Resource {
  const { now } = world;
  const [candidate, serving] = [candidateOf(resource), servingOf(resource)];
  const rest = candidate ? discard(resource, candidate, now) : resource;
  // While paused the fleet stays as it is, so that a new submission can still take the delete back.
  if (resource.paused) return rest;
  const leaving = serving ? retire(rest, serving, world) : rest;
  const fleets = leaving.fleets.map((fleet) => {
    const yielding = isYielding(fleet) ? fleet : yieldingAfterAll(fleet, world);
    if (yielding && isWorthDraining(leaving, yielding, world)) return yielding;
    return isYielding(fleet) ? retired(fleet, fleet.inService, now) : fleet;
  });
  return { ...leaving, fleets };
}

/** A delete drains only if `draining_timeout` asks for it, and is not held up by a drain that cannot be done. */
function isWorthDraining(resource: Resource, fleet: Yielding, world: World): boolean {
  const policy = newestPolicy(resource, world);
  const isStuck = [resource.backoffs.drain, resource.backoffs.health].some(
    (backoff) => (backoff?.attempts ?? 0) >= TRIES_TO_DRAIN,
  );
  return policy.drainMs !== undefined && isAttached(attachmentsOf(fleet, policy, world)) && !isStuck;
}

/** The delete is followed all the same, for as long as it takes. */
export function reportOverdueDelete(resource: Resource, world: World): Resource {
  const { deleting, fleets } = resource;
  const failure = deleteFailure(resource, newestPolicy(resource, world), world.now);
  if (!deleting || deleting.overdue || !failure || (fleets.length === 0 && !resource.scaling)) return resource;
  return warn(
    { ...resource, deleting: { ...deleting, overdue: true } },
    "Failed",
    `${failure.reason}: ${failure.message}`,
  );
}

export function deleteNeeds(resource: Resource, world: World): Need[] {
  const { deleting, paused } = resource;
  if (!deleting || deleting.overdue || paused) return [];
  return [{ wakeAt: deleting.since + deleteTimeoutMs(newestPolicy(resource, world)) }];
}
