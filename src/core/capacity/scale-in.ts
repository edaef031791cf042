// EC2 ends the instances above a lowered target at once, and picks them itself. So the fleet is held, to keep its
// excess, until the rollout has seen which of its instances can go. A rise beside a successor is held to the rollout's ceiling.
import { EXCESS_POLICY, isCapacityField } from "../../model/capacity.ts";
import { isLive, type LiveFleet } from "../../model/fleet.ts";
import { type Resource, withFleet } from "../../model/resource.ts";
import { endsExcess, withSettings } from "../../spec/index.ts";
import { type Assessment, assessFleet } from "../assess.ts";
import { alignmentOf } from "../fleet/patch.ts";
import { unseenCapacities } from "../fleet/writes.ts";
import { cappedRise } from "../rollout/first-batch.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { withExternal } from "./external.ts";
import { isStopped } from "./wanted.ts";

export function holdBeforeResize(resource: Resource, world: World): Resource {
  return resource.fleets.filter(isLive).reduce((current, fleet) => held(current, fleet, world), resource);
}

function held(resource: Resource, fleet: LiveFleet, world: World): Resource {
  const { observed } = fleet;
  if (fleet.role === "retiring" || fleet.hold || !observed) return resource;
  const assessment = assessFleet(resource, fleet, world);
  const alignment = alignmentOf(fleet, assessment);
  if (isLeftRunning(assessment)) return withHold(resource, fleet, assessment, world.now);
  if (alignment.is === "in-line") return heldForOnDemand(resource, fleet, assessment, world.now);
  if (alignment.is !== "off") return resource;
  const capped =
    alignment.patch.settings.some(isCapacityField) && cappedRise(resource, fleet, assessment.desired, world);
  if (capped)
    return withFleet(withExternal(resource, assessment.desired.capacity, world.now), { ...fleet, hold: capped });

  const { spec, policy, capacity, cover, steered } = assessment.desired;
  const { total, onDemand } = capacity;
  const spot = total - onDemand - (steered?.unasked ?? 0);
  const asked = [{ total: observed.target, onDemand: observed.onDemandTarget }, ...unseenCapacities(fleet, world.now)];
  const lowers =
    alignment.patch.settings.some(isCapacityField) &&
    asked.some((one) => onDemand + cover < one.onDemand || spot < one.total - one.onDemand);
  // An edit or a repair that stops keeping the excess is a scale-in too.
  const isRepair = assessment.decision.drift.some(({ path }) => path === EXCESS_POLICY) && !fleet.applied.hold;
  const hadKeptExcess = observed.fulfilled > total + cover && (isRepair || !endsExcess(world.spec(fleet.applied.spec)));
  const dropsExcess = hadKeptExcess && !policy.ignored.includes(EXCESS_POLICY);
  // The excess policy that goes with the call may be someone else's.
  if (!(lowers || dropsExcess) || !endsExcess(withSettings(spec, alignment.patch.restated))) return resource;
  const forfeit = Math.max(0, fleet.applied.cover - (policy.fallback?.maxUnits ?? 0)) || undefined;
  const { rollout, ...rest } = withHold(resource, fleet, assessment, world.now);
  return { ...rest, rollout: rollout && { ...rollout, forfeit } };
}

function isLeftRunning({ desired, current }: Assessment): boolean {
  const live = current?.live;
  return isStopped(desired.capacity) && live !== undefined && live.observed.fulfilled > 0 && !endsExcess(live.spec);
}

/** AWS does not say that a lower target ends On-Demand instances. If it has not, we do, so that they are not left billed. */
function heldForOnDemand(resource: Resource, fleet: LiveFleet, assessment: Assessment, now: number): Resource {
  const { onDemandSurplusSince = now, ...timeline } = fleet.timeline;
  if (now < onDemandSurplusSince + TIMING.scaleIn || !endsExcess(assessment.desired.spec)) return resource;
  const { rollout, ...rest } = withHold(resource, { ...fleet, timeline }, assessment, now);
  return { ...rest, rollout: rollout && { ...rollout, endsOnDemand: true } };
}

function withHold(resource: Resource, fleet: LiveFleet, { desired }: Assessment, now: number): Resource {
  const { capacity, cover } = desired;
  const hold = { total: capacity.total, onDemand: capacity.onDemand, cover, keepsExcess: true };
  return withFleet(withExternal(resource, capacity, now), { ...fleet, hold });
}
