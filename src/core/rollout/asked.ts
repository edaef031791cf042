import { capacityOf, doubledUnits } from "../../model/capacity.ts";
import type { LiveFleet } from "../../model/fleet.ts";
import { isAlive } from "../../model/observation.ts";
import type { Resource } from "../../model/resource.ts";
import { unconfirmedWrite } from "../../model/writes.ts";
import { uncoveredTarget } from "../fleet/life.ts";

/** The room that a fleet's target takes under a rollout's ceiling. A raise that reads do not show yet counts too. */
export function askedOf({ backoffs }: Resource, fleet: LiveFleet): number {
  // A fleet that EC2 will not cancel must not keep the service from getting its capacity.
  const isStuck = fleet.state === "yielding" && backoffs.cancel !== undefined;
  if (!isAlive(fleet.observed) || isStuck) return 0;
  const target = unconfirmedWrite(fleet.writes)?.patch.target;
  const onItsWay = target ? capacityOf(target.overlay).total - doubledUnits(target) : 0;
  return Math.max(uncoveredTarget(fleet), fleet.applied.hold?.total ?? 0, onItsWay);
}
