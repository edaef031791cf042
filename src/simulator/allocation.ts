// Which pools can launch, and which of those a fleet prefers.
import { hardwareOf, imageOf, spotPrice, subnetExists } from "./catalogue.ts";
import { roomFor } from "./quota.ts";
import { fractionOf } from "./random.ts";
import type { FleetConfig, Lifecycle, Machine, Pool } from "./rows.ts";
import type { World } from "./world.ts";

/** EC2 API reference, `MaxPrice`: a cap must be above this. */
const PRICE_FLOOR = 0.001;

/** Why every launch from the pool fails, if it does. */
export function flawOf(world: World, pool: Pool): string | undefined {
  const { imageId, subnetId, keyName, groupIds } = pool.machine;
  if (pool.flaw) return pool.flaw;
  if (imageOf(world, imageId).missing) return `The image id '[${imageId}]' does not exist`;
  if (world.dials.subnetZones.has(subnetId) && !subnetExists(world, subnetId)) {
    return `The subnet ID '${subnetId}' does not exist`;
  }
  if (keyName && world.dials.isMissing("key-pair", keyName)) return `The key pair '${keyName}' does not exist`;
  const group = groupIds.find((id) => world.dials.isMissing("security-group", id));
  return group && `The security group '${group}' does not exist`;
}

export function isPricedOut(world: World, { machine, maxPrice }: Pool): boolean {
  if (maxPrice === undefined) return false;
  const { instanceType, zone, weight } = machine;
  const binding = world.behaviour.enforceListPrices || typeof world.dials.priceOf(instanceType, zone) === "number";
  return binding ? maxPrice * weight < spotPrice(world, instanceType, zone) : maxPrice * weight <= PRICE_FLOOR;
}

/** Whether a Spot instance could launch there, the quota aside. */
export function isOpen(world: World, pool: Pool): boolean {
  return !world.dials.isEmpty(pool.machine) && !isPricedOut(world, pool);
}

/** A made-up measure, from 0 to 1, of how little spare capacity a pool has. */
export function scarcityOf({ zone, instanceType }: Machine): number {
  return fractionOf(zone + instanceType);
}

export function hourlyPrice(world: World, machine: Machine, lifecycle: Lifecycle): number {
  const { instanceType, zone } = machine;
  return lifecycle === "spot" ? spotPrice(world, instanceType, zone) : hardwareOf(instanceType).onDemandPrice;
}

function best(pools: readonly Pool[], count: number, rank: (pool: Pool) => number): Pool[] {
  const ranked = pools.map((pool) => ({ pool, rank: rank(pool) })).sort((a, b) => a.rank - b.rank);
  return ranked.slice(0, count).map(({ pool }) => pool);
}

/** The pools that the fleet spreads its next launches over. EC2 user guide, "Allocation strategies". */
export function choosePools(world: World, config: FleetConfig, pools: readonly Pool[], lifecycle: Lifecycle): Pool[] {
  const byPrice = ({ machine }: Pool): number => hourlyPrice(world, machine, lifecycle) / machine.weight;
  const byPriority = (pool: Pool): number => pool.priority ?? Number.MAX_SAFE_INTEGER;
  const bySpareCapacity = ({ machine }: Pool): number => scarcityOf(machine);
  if (lifecycle === "on-demand") {
    return best(pools, 1, config.OnDemandAllocationStrategy === "prioritized" ? byPriority : byPrice);
  }
  const open = pools.filter((pool) => isOpen(world, pool) && roomFor(world, pool.machine.instanceType) > 0);
  switch (config.AllocationStrategy) {
    case "diversified":
      return open;
    case "capacityOptimized":
      return best(open, 1, bySpareCapacity);
    case "capacityOptimizedPrioritized":
      return best(open, 1, byPriority);
    case "priceCapacityOptimized":
      return best(open, 3, byPrice);
    default:
      return best(open, config.InstancePoolsToUseCount || 1, byPrice);
  }
}
