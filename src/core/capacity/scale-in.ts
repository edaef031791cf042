// EC2 ends the instances above a lowered target at once, and picks them itself. So the fleet is held, to keep its
// excess, until the rollout has seen which of its instances can go.
import { isCapacityField } from "../../model/capacity.ts";
import { isLive, type LiveFleet } from "../../model/fleet.ts";
import { type Resource, withFleet } from "../../model/resource.ts";
import { endsExcess, withSettings } from "../../spec/index.ts";
import { assessFleet } from "../assess.ts";
import { alignmentOf } from "../fleet/patch.ts";
import type { World } from "../world.ts";

export function holdForScaleIn(resource: Resource, world: World): Resource {
  return resource.fleets
    .filter(isLive)
    .reduce((current, fleet) => withFleet(current, held(current, fleet, world)), resource);
}

function held(resource: Resource, fleet: LiveFleet, world: World): LiveFleet {
  const { observed } = fleet;
  if (fleet.role === "retiring" || fleet.hold || !observed) return fleet;
  const assessment = assessFleet(resource, fleet, world);
  const alignment = alignmentOf(fleet, assessment);
  if (alignment.is !== "off" || !alignment.patch.settings.some(isCapacityField)) return fleet;

  const { spec, capacity, cover } = assessment.desired;
  const { total, onDemand } = capacity;
  const lowers =
    onDemand + cover < observed.onDemandTarget || total - onDemand < observed.target - observed.onDemandTarget;
  // The excess policy that goes with the call may be someone else's.
  const endsInstances = lowers && endsExcess(withSettings(spec, alignment.patch.restated));
  return endsInstances ? { ...fleet, hold: { total, onDemand, cover, keepsExcess: true } } : fleet;
}
