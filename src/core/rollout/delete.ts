import { candidateOf, type Resource, servingOf, warn } from "../../model/resource.ts";
import { newestPolicy } from "../goal.ts";
import type { Need } from "../need.ts";
import { deleteFailure } from "../status/failure.ts";
import type { World } from "../world.ts";
import { discard, retire } from "./retire.ts";

export function retireEverything(resource: Resource, world: World): Resource {
  const [candidate, serving] = [candidateOf(resource), servingOf(resource)];
  const rest = candidate ? discard(resource, candidate, world.now) : resource;
  // While paused the fleet stays as it is, so that a new submission can still take the delete back.
  return serving && !resource.paused ? retire(rest, serving, world) : rest;
}

/** The delete is followed all the same, for as long as it takes. */
export function reportOverdueDelete(resource: Resource, world: World): Resource {
  const { deleting, fleets } = resource;
  const failure = deleteFailure(resource, newestPolicy(resource, world), world.now);
  if (!deleting || deleting.overdue || !failure || fleets.length === 0) return resource;
  return warn(
    { ...resource, deleting: { ...deleting, overdue: true } },
    "Failed",
    `${failure.reason}: ${failure.message}`,
  );
}

export function deleteNeeds(resource: Resource, world: World): Need[] {
  const { deleting, paused } = resource;
  if (!deleting || deleting.overdue || paused) return [];
  return [{ wakeAt: deleting.since + newestPolicy(resource, world).timeoutsMs.delete }];
}
