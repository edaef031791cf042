import { CAPACITY_FIELDS, capacityOf } from "../../model/capacity.ts";
import { isYielding, type LiveFleet } from "../../model/fleet.ts";
import { candidateOf, type Resource } from "../../model/resource.ts";
import { uncoveredTarget } from "../fleet/life.ts";
import { specAt } from "../fleet/writes.ts";
import type { Rules } from "../goal.ts";
import type { World } from "../world.ts";

/**
 * The total that a rival has given the fleet, while the field is left to it. That holds against an override, a schedule and
 * a scale-in, which would only end instances that EC2 launches again. A replacement resizes its fleets whoever objects.
 */
export function concededTotal(
  resource: Resource,
  fleet: LiveFleet,
  { conceded }: Rules,
  world: World,
): number | undefined {
  if (!conceded?.includes(CAPACITY_FIELDS.total) || !fleet.observed) return undefined;
  if (candidateOf(resource) || resource.fleets.some(isYielding)) return undefined;
  const { latest, inDoubt } = fleet.writes;
  const ours = [latest?.patch.target ?? [], inDoubt]
    .flat()
    .map((one) => capacityOf(specAt(one, resource, world)).total);
  return ours.includes(fleet.observed.target) ? undefined : uncoveredTarget(fleet);
}
