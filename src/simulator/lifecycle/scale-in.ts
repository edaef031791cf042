// EC2 user guide, "Modify a Spot Fleet request": the allocation strategy picks what goes. Age and health play no part.
import { hourlyPrice, scarcityOf } from "../allocation.ts";
import { reportInterruption } from "../events.ts";
import { fractionOf } from "../random.ts";
import type { FleetRow, InstanceRow, Lifecycle } from "../rows.ts";
import type { World } from "../world.ts";
import { countedInstances, EPSILON, LIFECYCLES, targetOf, unitsOf } from "./capacity.ts";
import { interruptInstance, terminateInstance } from "./instance.ts";

/** Units that were terminated so lately that a scale-in still counts them: finos/open-resource-broker#76. */
export function unnoticedLosses(world: World, fleet: FleetRow, newTarget: number): Record<Lifecycle, number> {
  const when = world.behaviour.scaleInOverlooksTerminations;
  const overlooks = when === "always" || (when === "when-lowering" && newTarget < fleet.config.TargetCapacity);
  const lost = world.instances
    .getAll(overlooks ? fleet.instanceIds : [])
    .filter(({ state, endedBy }) => state === "shutting-down" && endedBy === "terminate")
    .filter(({ stateSince }) => stateSince >= (fleet.lastLaunchAt ?? 0));
  const unitsIn = (lifecycle: Lifecycle): number => unitsOf(lost.filter((one) => one.lifecycle === lifecycle));
  return { spot: unitsIn("spot"), "on-demand": unitsIn("on-demand") };
}

export function scaleIn(world: World, fleet: FleetRow, unnoticed?: Record<Lifecycle, number>): void {
  for (const lifecycle of LIFECYCLES) {
    if (lifecycle === "on-demand" && !world.behaviour.scaleInEndsOnDemand) continue;
    const instances = countedInstances(world, fleet, lifecycle).filter((instance) => !instance.rebalance);
    let excess = unitsOf(instances) + (unnoticed?.[lifecycle] ?? 0) - targetOf(fleet, lifecycle);
    if (excess <= EPSILON) continue;
    for (const instance of inOrderOfRemoval(world, fleet, instances)) {
      if (instance.machine.weight > excess + EPSILON) continue;
      excess -= instance.machine.weight;
      remove(world, fleet, instance);
    }
  }
}

function inOrderOfRemoval(world: World, fleet: FleetRow, instances: readonly InstanceRow[]): InstanceRow[] {
  const seenInPool = new Map<string, number>();
  function urgency({ machine, lifecycle }: InstanceRow): number {
    const price = hourlyPrice(world, machine, lifecycle) / machine.weight;
    switch (lifecycle === "spot" ? fleet.config.AllocationStrategy : "lowestPrice") {
      case "diversified": {
        // The fullest pool goes first, which evens them out.
        const pool = `${machine.instanceType} ${machine.zone}`;
        const place = (seenInPool.get(pool) ?? 0) + 1;
        seenInPool.set(pool, place);
        return place;
      }
      case "capacityOptimized":
      case "capacityOptimizedPrioritized":
        return scarcityOf(machine);
      case "priceCapacityOptimized":
        return price * (1 + scarcityOf(machine));
      default:
        return price;
    }
  }
  // Within a pool the id decides, which says nothing about age.
  return [...instances]
    .sort((a, b) => fractionOf(a.id) - fractionOf(b.id))
    .map((instance) => ({ instance, urgency: urgency(instance) }))
    .sort((a, b) => b.urgency - a.urgency)
    .map(({ instance }) => instance);
}

function remove(world: World, fleet: FleetRow, instance: InstanceRow): void {
  const { lifecycle, machine } = instance;
  const launched = { ...fleet.launched, [lifecycle]: fleet.launched[lifecycle] - machine.weight };
  world.fleets.update(fleet, { launched });
  if (lifecycle === "spot" && world.behaviour.scaleInWaitsForNotice) {
    interruptInstance(world, instance, "scale-in");
    return;
  }
  if (lifecycle === "spot") reportInterruption(world, instance, "terminate");
  terminateInstance(world, instance, "scale-in");
}
