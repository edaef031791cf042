import { CAPACITY_FIELDS, capacityOf } from "../../model/capacity.ts";
import { isYielding, type LiveFleet } from "../../model/fleet.ts";
import { candidateOf, type Resource } from "../../model/resource.ts";
import { uncoveredTarget } from "../fleet/life.ts";
import { specAt } from "../fleet/writes.ts";
import type { Rules } from "../goal.ts";
import type { World } from "../world.ts";

/**
 * The total is left to a rival. That holds against an override, a schedule and a scale-in, which would only end instances
 * that EC2 launches again. A replacement resizes its fleets whoever objects.
 */
export function isInTruce(resource: Resource, { conceded = [] }: Rules): boolean {
  return conceded.includes(CAPACITY_FIELDS.total) && !candidateOf(resource) && !resource.fleets.some(isYielding);
}

/** The total that a truce leaves the fleet at. One of our own that is no longer `wanted` is still ours to take back. */
export function concededTotal(resource: Resource, fleet: LiveFleet, wanted: number, world: World): number | undefined {
  if (!fleet.observed) return undefined;
  const { latest, inDoubt } = fleet.writes;
  const ours = [latest?.patch.target ?? [], inDoubt]
    .flat()
    .map((one) => capacityOf(specAt(one, resource, world)).total);
  const total = uncoveredTarget(fleet);
  return total !== wanted && ours.includes(fleet.observed.target) ? undefined : total;
}
