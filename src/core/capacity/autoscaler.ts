// Follows an autoscaler while its fleets have targets of ours. It sees only one fleet's numbers, and starts each move
// from the capacity that runs there.
import { capacityOf, doubledUnits, type External } from "../../model/capacity.ts";
import { isLive, type LiveFleet } from "../../model/fleet.ts";
import { isMovingInstances, isOverridden, type Resource } from "../../model/resource.ts";
import { assessFleet } from "../assess.ts";
import { newestPolicy } from "../goal.ts";
import type { Current } from "../inputs.ts";
import type { World } from "../world.ts";
import { isAutoscaled } from "./hand-back.ts";

export function followAutoscaler(resource: Resource, world: World): Resource {
  if (!resource.external || isOverridden(resource) || !isAutoscaled(resource, world)) return resource;
  const waits = isMovingInstances(resource);
  const external = resource.fleets
    .filter(isLive)
    .filter(({ role }) => role !== "retiring")
    .reduce((before, fleet) => {
      const { current } = assessFleet(resource, fleet, world);
      const noted = withRan(before, fleet, current);
      const after = followed(noted, fleet, current);
      return waits && after.total < before.total ? noted : after;
    }, resource.external);
  // It sees only a part, so its rises can add up to more than it would ever give the whole.
  const most = newestPolicy(resource, world).autoscaling ? undefined : resource.foundScaling?.max;
  const total = Math.min(external.total, Math.max(most ?? external.total, resource.external.total));
  return { ...resource, external: { ...external, total } };
}

/** A rise may first be believed some reads after it was made, when the fleet has already launched for it. */
function withRan(external: External, { token, applied, observed }: LiveFleet, current: Current | undefined): External {
  if (!applied.hold || !observed || !current) return external;
  const isOurs = [current.expected, ...current.written].some((spec) => capacityOf(spec).total === observed.target);
  return isOurs ? { ...external, ran: { ...external.ran, [token]: observed.fulfilled } } : external;
}

/** `fleet` is as of the read before `current`. */
function followed(external: External, fleet: LiveFleet, current: Current | undefined): External {
  const { token, applied } = fleet;
  if (!current?.live) return external;
  const { target, onDemandTarget, fulfilled } = current.live.observed;
  const expected = capacityOf(current.expected);
  const written = current.written.map(capacityOf);
  const { [token]: counted = 0, ...others } = external.counted ?? {};
  const isFree = !applied.hold && applied.cover === 0;
  if (!isFree && target === expected.total) return counted ? { ...external, counted: others } : external;
  // An autoscaler never sets the On-Demand target, so a read with another one is from before or after a write of ours.
  const isOurs = written.some(({ total }) => total === target) || (!isFree && onDemandTarget !== expected.onDemand);
  if (isOurs) return external;
  if (isFree) return { ...external, total: Math.max(external.total, target) };

  // Cover may be in the target twice: as On-Demand units, and as the Spot units that they stand in for, which do not run.
  if (!applied.hold) return { ...external, total: target > expected.total ? target - doubledUnits(applied) : target };
  // A held fleet has only a part of the capacity, so what is added to it is added to the whole.
  const ran = Math.min(fulfilled, external.ran?.[token] ?? 0);
  const added = Math.floor(target - Math.max(expected.total, written.at(-1)?.total ?? 0, ran, counted));
  return added > 0 ? { ...external, total: external.total + added, counted: { ...others, [token]: target } } : external;
}
