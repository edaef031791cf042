// The record's count of its instances: those of every fleet in play, and those that earlier fleets left running.
import { groupBy } from "../../lib/collections.ts";
import { countIn, type Instance, instancesOf, isBilled, isStopped, type Pool } from "../../model/observation.ts";
import { type FleetId, fleetIdsOf, type Resource, servingOf } from "../../model/resource.ts";
import { underNotice } from "../status/under-notice.ts";
import type { World } from "../world.ts";

export function countInstances(resource: Resource, world: World): Resource {
  const { inventory, observedAt } = world;
  if (!inventory) return resource;
  const instancesIn = (fleets: readonly FleetId[]): Instance[] =>
    fleets.flatMap(({ id }) => instancesOf(inventory, id));
  const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);
  const servingId = servingOf(resource)?.id;
  const others = fleetIdsOf(resource).filter(({ id }) => id !== servingId);
  const kept = resource.kept.flatMap((fleet) => {
    const { unlistedUntil = 0, ...listed } = fleet;
    if (instancesIn([fleet]).length > 0) return listed;
    return observedAt < unlistedUntil ? fleet : [];
  });
  const counts = unlessEmpty([...others, ...kept].map((one) => [one.id, instancesIn([one]).filter(isBilled).length]));
  return {
    ...resource,
    kept,
    pools: poolsOf(instancesOf(inventory, servingId)),
    otherPools: unlessEmpty(poolsOf(instancesIn(others))),
    keptPools: unlessEmpty(poolsOf(instancesIn(kept))),
    otherCounts: counts && Object.fromEntries(counts),
    stopped:
      instancesIn([...fleetIdsOf(resource), ...kept]).filter(({ facts }) => isStopped(facts)).length || undefined,
    underNotice: underNotice(resource, inventory, world),
    recount: undefined,
  };
}

export function poolsOf(instances: readonly Pick<Instance, "facts">[]): Pool[] {
  return mergedPools(
    instances.filter(isBilled).map(({ facts: { instance_type, availability_zone = "", lifecycle } }) => {
      return { instance_type, availability_zone, lifecycle, count: 1 };
    }),
  );
}

/** Each pool once, in a fixed order. */
export function mergedPools(pools: readonly Pool[]): Pool[] {
  const byName = groupBy(pools, (pool) => `${pool.instance_type} ${pool.availability_zone} ${pool.lifecycle}`);
  return [...byName.keys()].sort().flatMap((name) => {
    const same = byName.get(name) ?? [];
    return same[0] ? { ...same[0], count: countIn(same) } : [];
  });
}
