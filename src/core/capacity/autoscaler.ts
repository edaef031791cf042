// Follows an autoscaler while its fleets have targets of ours. It sees only one fleet's numbers, and starts each move
// from the capacity that runs there.
import { capacityOf, type External } from "../../model/capacity.ts";
import { isLive, type LiveFleet } from "../../model/fleet.ts";
import { isMovingInstances, isOverridden, type Resource } from "../../model/resource.ts";
import { assessFleet } from "../assess.ts";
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
      const after = followed(before, fleet, assessFleet(resource, fleet, world).current);
      return waits && after.total < before.total ? before : after;
    }, resource.external);
  return { ...resource, external };
}

/** `fleet` is as of the read before `current`. */
function followed(external: External, fleet: LiveFleet, current: Current | undefined): External {
  const { token, applied, observed } = fleet;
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

  // Cover is in the target twice: as On-Demand units, and as the Spot units that they stand in for, which do not run.
  if (!applied.hold) return { ...external, total: target > expected.total ? target - applied.cover : target };
  // A held fleet has only a part of the capacity, so what is added to it is added to the whole.
  const ran = Math.min(fulfilled, observed?.fulfilled ?? 0);
  const added = Math.floor(target - Math.max(expected.total, written.at(-1)?.total ?? 0, ran, counted));
  return added > 0 ? { ...external, total: external.total + added, counted: { ...others, [token]: target } } : external;
}
