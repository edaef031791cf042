// EC2 ends the instances above a lowered target at once, and picks them itself. Where they take traffic or tasks, the
// fleet is told to keep its excess, and the rollout drains and ends them.
import { CAPACITY_FIELDS } from "../../model/capacity.ts";
import { isLive, type LiveFleet } from "../../model/fleet.ts";
import { type Resource, withFleet } from "../../model/resource.ts";
import { endsExcess } from "../../spec/index.ts";
import { assessFleet } from "../assess.ts";
import { alignmentOf } from "../fleet/patch.ts";
import { attachmentsOf, isAttached } from "../rollout/health.ts";
import type { World } from "../world.ts";

export function holdForScaleIn(resource: Resource, world: World): Resource {
  return resource.fleets
    .filter(isLive)
    .reduce((current, fleet) => withFleet(current, held(current, fleet, world)), resource);
}

function held(resource: Resource, fleet: LiveFleet, world: World): LiveFleet {
  const { observed } = fleet;
  // A fleet whose hold has just been lifted has already shed its excess.
  if (fleet.role === "retiring" || fleet.hold || fleet.applied.hold || !observed) return fleet;
  const assessment = assessFleet(resource, fleet, world);
  const { spec, policy, capacity, cover } = assessment.desired;
  if (!endsExcess(spec) || !isAttached(attachmentsOf(fleet, policy, world))) return fleet;

  const alignment = alignmentOf(fleet, assessment);
  const resizes =
    alignment.is === "off" && Object.values(CAPACITY_FIELDS).some((name) => alignment.patch.settings.includes(name));
  const { total, onDemand } = capacity;
  const lowers =
    onDemand + cover < observed.onDemandTarget || total - onDemand < observed.target - observed.onDemandTarget;
  return resizes && lowers ? { ...fleet, hold: { total, onDemand, cover, keepsExcess: true } } : fleet;
}
