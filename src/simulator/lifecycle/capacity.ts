// How an active fleet counts and gains instances.
import type { _InstanceType } from "@aws-sdk/client-ec2";
import { choosePools, flawOf, hourlyPrice } from "../allocation.ts";
import { isError, reportFleetSpotRequest, reportProblem } from "../events.ts";
import { poolsOfFleet } from "../pools.ts";
import { isUp, roomFor } from "../quota.ts";
import type { FleetRow, InstanceRow, Lifecycle, Pool } from "../rows.ts";
import { FLEET_TAG } from "../tags.ts";
import type { Activity, HistoryMessage } from "../types.ts";
import { sum } from "../values.ts";
import { NEVER, type World } from "../world.ts";
import { diagnose, type Obstacle, obstacleOf } from "./diagnosis.ts";
import { launchInstance, restartInstance, terminateInstance } from "./instance.ts";

export const LIFECYCLES: readonly Lifecycle[] = ["on-demand", "spot"];
/** Below this, a shortfall is an artefact of adding fractional weights. */
export const EPSILON = 1e-6;

/** An instance counts from its launch, while still `pending`: finos/open-resource-broker, commit 186d6d77b. */
export function countedInstances(world: World, fleet: FleetRow, lifecycle: Lifecycle): InstanceRow[] {
  return world.instances
    .getAll(fleet.instanceIds)
    .filter((one) => isUp(one) && one.lifecycle === lifecycle && one.notice?.cause !== "scale-in");
}

export function unitsOf(instances: readonly InstanceRow[]): number {
  return sum(instances, ({ machine }) => machine.weight);
}

export function targetOf({ config }: FleetRow, lifecycle: Lifecycle): number {
  const onDemand = config.OnDemandTargetCapacity ?? 0;
  return lifecycle === "on-demand" ? onDemand : config.TargetCapacity - onDemand;
}

function shortfall(world: World, fleet: FleetRow, lifecycle: Lifecycle): number {
  const target = targetOf(fleet, lifecycle);
  const replaces = fleet.config.Type !== "request" && (lifecycle === "spot" || world.behaviour.replacesOnDemand);
  if (!replaces) return target - fleet.launched[lifecycle];
  const instances = countedInstances(world, fleet, lifecycle);
  // EC2 user guide, "Capacity Rebalancing": replacements stop at twice the target.
  return Math.min(target - unitsOf(instances.filter((one) => !one.rebalance)), 2 * target - unitsOf(instances));
}

export function isShort(world: World, fleet: FleetRow): boolean {
  return LIFECYCLES.some((lifecycle) => shortfall(world, fleet, lifecycle) > EPSILON);
}

/** Brings the fleet's own account of its instances up to date. */
export function countCapacity(world: World, fleet: FleetRow): void {
  const left = world.instances.getAll(fleet.instanceIds).filter((instance) => instance.state !== "terminated");
  const serving = left.filter(isUp);
  world.fleets.update(fleet, {
    instanceIds: left.length === fleet.instanceIds.length ? fleet.instanceIds : left.map(({ id }) => id),
    fulfilled: unitsOf(serving),
    onDemandFulfilled: unitsOf(serving.filter((instance) => instance.lifecycle === "on-demand")),
  });
}

/** Launches what is due, says in history what stands in the way, and sets the activity. */
export function maintainCapacity(world: World, fleet: FleetRow): void {
  const machines = (): Pool["machine"][] => poolsOfFleet(world, fleet).map((pool) => pool.machine);
  const arranged = world.dials.errorsOf(fleet.id, machines);
  // Its own open requests must not stand in the fleet's way. They are counted again if they stay open.
  world.fleets.update(fleet, { openRequests: undefined });
  const problems = arranged ?? (isShort(world, fleet) ? launchIfDue(world, fleet) : []);
  const complaint = problems.length > 0 ? JSON.stringify(problems) : undefined;
  if (complaint !== fleet.complaint) for (const problem of problems) reportProblem(world, fleet, problem);

  const short = isShort(world, fleet);
  if (!short) retireRebalanced(world, fleet);
  countCapacity(world, fleet);
  const blocked = arranged !== undefined || problems.some(isError);
  const clearedAt = !blocked && fleet.activity === "error" ? (fleet.errorClearedAt ?? world.time) : undefined;
  const lingers = clearedAt !== undefined && !world.reached(fleet.id, clearedAt + world.behaviour.errorLingersMs);
  world.fleets.update(fleet, {
    activity: blocked || lingers ? "error" : activityOf(world, fleet, short),
    errorClearedAt: lingers ? clearedAt : undefined,
    complaint,
    shortSince: short ? fleet.shortSince : undefined,
  });
}

/** EC2 API reference, `SpotFleetRequestConfig.ActivityStatus`. */
function activityOf(world: World, fleet: FleetRow, short: boolean): Activity {
  const atSize =
    fleet.fulfilled >= fleet.config.TargetCapacity && fleet.onDemandFulfilled >= targetOf(fleet, "on-demand");
  if (short && !atSize) return "pending_fulfillment";
  const shedding = world.instances
    .getAll(fleet.instanceIds)
    .some(
      ({ endedBy, notice, rebalance }) =>
        (endedBy ?? notice?.cause) === "scale-in" || (rebalance && endedBy === "interruption"),
    );
  return shedding ? "pending_termination" : "fulfilled";
}

function launchIfDue(world: World, fleet: FleetRow): HistoryMessage[] {
  const { launchMs, launchIntervalMs } = world.timings;
  const shortSince = fleet.shortSince ?? world.time;
  world.fleets.update(fleet, { shortSince });
  const afterPause = fleet.lastLaunchAt === undefined ? 0 : fleet.lastLaunchAt + launchIntervalMs;
  const due = Math.max(shortSince + launchMs, afterPause, fleet.config.ValidFrom?.getTime() ?? 0);
  if (!world.reached(fleet.id, due)) return [];

  const pools = poolsOfFleet(world, fleet);
  const onDemandPools = pools.map((pool) =>
    pool.onDemandFlaw ? { ...pool, flaw: pool.flaw ?? pool.onDemandFlaw } : pool,
  );
  const sound = pools.filter((pool) => !flawOf(world, pool));
  let allowance = launchIntervalMs > 0 ? 1 : NEVER;
  const before = fleet.launched;
  const spotObstacle = (): Obstacle | undefined =>
    shortfall(world, fleet, "spot") > EPSILON ? obstacleOf(world, sound) : undefined;
  const skipsOnDemand =
    !world.behaviour.launchesOnDemandInError && diagnose(world, pools, spotObstacle()).some(isError);
  for (const lifecycle of skipsOnDemand ? (["spot"] as const) : LIFECYCLES) {
    const usable = lifecycle === "spot" ? sound : onDemandPools.filter((pool) => !flawOf(world, pool));
    allowance -= launch(world, fleet, usable, lifecycle, allowance);
  }
  // There may be more to launch: after the pause, or from pools whose instances still fit the quota.
  if (fleet.launched !== before && isShort(world, fleet)) world.wake(fleet.id);

  const obstacle = spotObstacle();
  if (obstacle === "quota") world.awaitingSpotQuota.add(fleet.id);
  if (obstacle === "capacity") leaveRequestsOpen(world, fleet, sound);
  return diagnose(world, shortfall(world, fleet, "on-demand") > EPSILON ? onDemandPools : pools, obstacle);
}

function leaveRequestsOpen(world: World, fleet: FleetRow, [pool]: Pool[]): void {
  if (!pool) return;
  const { instanceType, weight } = pool.machine;
  const count = Math.min(Math.ceil(shortfall(world, fleet, "spot") / weight), roomFor(world, instanceType));
  world.fleets.update(fleet, { openRequests: { instanceType, count } });
}

/** Returns how many instances it started. */
function launch(world: World, fleet: FleetRow, pools: Pool[], lifecycle: Lifecycle, allowance: number): number {
  const { config } = fleet;
  const wanted = shortfall(world, fleet, lifecycle);
  if (wanted <= EPSILON) return 0;
  const chosen = choosePools(world, config, pools, lifecycle);
  const stopped = world.instances
    .getAll(lifecycle === "spot" ? fleet.instanceIds : [])
    .filter((instance) => instance.state === "stopped" && !world.dials.isEmpty(instance.machine));
  // A stopped instance needs no more quota while it still holds its own.
  const fits = (source: Pool | InstanceRow): boolean =>
    ("id" in source && source.holdsQuota) || roomFor(world, source.machine.instanceType) > 0;
  const budget = Number((lifecycle === "spot" ? config.SpotMaxTotalPrice : config.OnDemandMaxTotalPrice) || NEVER);
  let spent = sum(countedInstances(world, fleet, lifecycle), ({ machine }) => hourlyPrice(world, machine, lifecycle));
  const instanceIds = [...fleet.instanceIds];
  let units = 0;
  let count = 0;
  for (; count < allowance && units < wanted - EPSILON; count++) {
    const source = stopped.pop() ?? chosen[instanceIds.length % chosen.length];
    if (!source || (lifecycle === "spot" && !fits(source))) break;
    spent += hourlyPrice(world, source.machine, lifecycle);
    if (spent > budget + EPSILON) break;
    if ("id" in source) restartInstance(world, source);
    else instanceIds.push(launchFromPool(world, fleet, source, lifecycle).id);
    units += source.machine.weight;
  }
  if (count === 0) return 0;
  const launched = { ...fleet.launched, [lifecycle]: fleet.launched[lifecycle] + units };
  world.fleets.update(fleet, { instanceIds, launched, lastLaunchAt: world.time });
  return count;
}

function launchFromPool(world: World, fleet: FleetRow, pool: Pool, lifecycle: Lifecycle): InstanceRow {
  const { InstanceInterruptionBehavior, Type } = fleet.config;
  const spotRequestId = lifecycle === "spot" ? world.random.id("sir") : undefined;
  const instance = launchInstance(world, pool, lifecycle, { fleetId: fleet.id, spotRequestId });
  if (!spotRequestId) return instance;
  const { imageId, instanceType, subnetId, zone } = pool.machine;
  const request = world.spotRequests.insert({
    id: spotRequestId,
    createdAt: world.time,
    type: Type === "request" ? "one-time" : "persistent",
    state: "active",
    stateSince: world.time,
    status: "fulfilled",
    // In a recorded answer, a fleet's own requests show a made-up interface and the group `default`.
    specification: {
      ImageId: imageId,
      InstanceType: instanceType as _InstanceType,
      Placement: { AvailabilityZone: zone },
      NetworkInterfaces: [{ DeviceIndex: 0, SubnetId: subnetId }],
      SecurityGroups: ["default"],
    },
    interruption: InstanceInterruptionBehavior || "terminate",
    price: pool.maxPrice,
    fleetId: fleet.id,
    instanceId: instance.id,
    tags: [{ Key: FLEET_TAG, Value: fleet.id }],
  });
  for (const subType of ["submitted", "active"]) reportFleetSpotRequest(world, request, subType);
  return instance;
}

/** With `launch-before-terminate`, the delay runs from the launch of the replacement. */
function retireRebalanced(world: World, fleet: FleetRow): void {
  const delaySeconds = fleet.config.SpotMaintenanceStrategies?.CapacityRebalance?.TerminationDelay;
  if (delaySeconds === undefined) return;
  for (const instance of countedInstances(world, fleet, "spot")) {
    if (!instance.rebalance) continue;
    const { terminateAt = world.time + delaySeconds * 1000 } = instance.rebalance;
    if (instance.rebalance.terminateAt === undefined) world.instances.update(instance, { rebalance: { terminateAt } });
    if (world.reached(fleet.id, terminateAt)) terminateInstance(world, instance, "interruption");
  }
}
