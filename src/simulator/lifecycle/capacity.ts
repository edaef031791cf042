// How an active fleet gains and sheds instances.
import type { _InstanceType } from "@aws-sdk/client-ec2";
import { choosePools, flawOf, hourlyPrice, isAtSpotQuota } from "../allocation.ts";
import { isError, reportFleetSpotRequest, reportInterruption, reportProblem } from "../events.ts";
import { poolsOfFleet } from "../pools.ts";
import type { FleetRow, InstanceRow, Lifecycle, Pool } from "../rows.ts";
import { FLEET_TAG } from "../tags.ts";
import type { Activity, HistoryMessage } from "../types.ts";
import { sum } from "../values.ts";
import { NEVER, type World } from "../world.ts";
import { diagnose } from "./diagnosis.ts";
import { launchInstance, restartInstance, terminateInstance } from "./instance.ts";

const LIFECYCLES: readonly Lifecycle[] = ["on-demand", "spot"];
/** Below this, a shortfall is an artefact of adding fractional weights. */
const EPSILON = 1e-6;

function running(world: World, fleet: FleetRow, lifecycle: Lifecycle): InstanceRow[] {
  return world.instances
    .getAll(fleet.instanceIds)
    .filter((one) => one.state === "running" && one.lifecycle === lifecycle);
}

function unitsOf(instances: readonly InstanceRow[]): number {
  return sum(instances, ({ machine }) => machine.weight);
}

function targetOf({ config }: FleetRow, lifecycle: Lifecycle): number {
  const onDemand = config.OnDemandTargetCapacity ?? 0;
  return lifecycle === "on-demand" ? onDemand : config.TargetCapacity - onDemand;
}

function shortfall(world: World, fleet: FleetRow, lifecycle: Lifecycle): number {
  const target = targetOf(fleet, lifecycle);
  if (fleet.config.Type === "request") return target - fleet.launched[lifecycle];
  const instances = running(world, fleet, lifecycle);
  // EC2 user guide, "Capacity Rebalancing": replacements stop at twice the target.
  return Math.min(target - unitsOf(instances.filter((one) => !one.rebalance)), 2 * target - unitsOf(instances));
}

export function isShort(world: World, fleet: FleetRow): boolean {
  return LIFECYCLES.some((lifecycle) => shortfall(world, fleet, lifecycle) > EPSILON);
}

/** Brings the fleet's own account of its instances up to date. */
export function countCapacity(world: World, fleet: FleetRow): void {
  const left = world.instances.getAll(fleet.instanceIds).filter((instance) => instance.state !== "terminated");
  const serving = left.filter((instance) => instance.state === "running");
  world.fleets.update(fleet, {
    instanceIds: left.length === fleet.instanceIds.length ? fleet.instanceIds : left.map(({ id }) => id),
    fulfilled: unitsOf(serving),
    onDemandFulfilled: unitsOf(serving.filter((instance) => instance.lifecycle === "on-demand")),
  });
}

/** Terminates, newest first, every instance the target can do without. */
export function scaleIn(world: World, fleet: FleetRow): void {
  for (const lifecycle of LIFECYCLES) {
    const instances = running(world, fleet, lifecycle).filter((instance) => !instance.rebalance);
    let excess = unitsOf(instances) - targetOf(fleet, lifecycle);
    for (const instance of instances.reverse()) {
      if (instance.machine.weight > excess + EPSILON) continue;
      excess -= instance.machine.weight;
      // EC2 user guide, "Modify a Spot Fleet request": these instances get an interruption notice.
      if (lifecycle === "spot") reportInterruption(world, instance, "terminate");
      terminateInstance(world, instance, "service");
    }
  }
}

/** Launches what is due, says in history what stands in the way, and sets the activity. */
export function maintainCapacity(world: World, fleet: FleetRow): void {
  const machines = (): Pool["machine"][] => poolsOfFleet(world, fleet.config).map((pool) => pool.machine);
  const arranged = world.dials.errorsOf(fleet.id, machines);
  const problems = arranged ?? (isShort(world, fleet) ? launchIfDue(world, fleet) : []);
  const complaint = problems.length > 0 ? JSON.stringify(problems) : undefined;
  if (complaint !== fleet.complaint) for (const problem of problems) reportProblem(world, fleet, problem);

  const short = isShort(world, fleet);
  if (!short) retireRebalanced(world, fleet);
  countCapacity(world, fleet);
  const activity = arranged || problems.some(isError) ? "error" : activityOf(world, fleet, short);
  world.fleets.update(fleet, { activity, complaint, shortSince: short ? fleet.shortSince : undefined });
}

/** EC2 API reference, `SpotFleetRequestConfig.ActivityStatus`. */
function activityOf(world: World, fleet: FleetRow, short: boolean): Activity {
  const atSize =
    fleet.fulfilled >= fleet.config.TargetCapacity && fleet.onDemandFulfilled >= targetOf(fleet, "on-demand");
  if (short && !atSize) return "pending_fulfillment";
  const shedding = world.instances.getAll(fleet.instanceIds).some(({ endedBy }) => endedBy === "service");
  return shedding ? "pending_termination" : "fulfilled";
}

function launchIfDue(world: World, fleet: FleetRow): HistoryMessage[] {
  const { launchMs, launchIntervalMs } = world.timings;
  const shortSince = fleet.shortSince ?? world.time;
  world.fleets.update(fleet, { shortSince });
  const afterPause = fleet.lastLaunchAt === undefined ? 0 : fleet.lastLaunchAt + launchIntervalMs;
  const due = Math.max(shortSince + launchMs, afterPause, fleet.config.ValidFrom?.getTime() ?? 0);
  if (!world.reached(fleet.id, due)) return [];

  const pools = poolsOfFleet(world, fleet.config);
  const sound = pools.filter((pool) => !flawOf(world, pool));
  let allowance = launchIntervalMs > 0 ? 1 : NEVER;
  for (const lifecycle of LIFECYCLES) allowance -= launch(world, fleet, sound, lifecycle, allowance);
  if (allowance === 0) world.wake(fleet.id);
  if (isAtSpotQuota(world) && isShort(world, fleet)) world.awaitingSpotQuota.add(fleet.id);
  return diagnose(world, pools, shortfall(world, fleet, "spot") > EPSILON);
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
  const budget = Number((lifecycle === "spot" ? config.SpotMaxTotalPrice : config.OnDemandMaxTotalPrice) || NEVER);
  let spent = sum(running(world, fleet, lifecycle), ({ machine }) => hourlyPrice(world, machine, lifecycle));
  const instanceIds = [...fleet.instanceIds];
  let units = 0;
  let count = 0;
  for (; count < allowance && units < wanted - EPSILON; count++) {
    const source = stopped.pop() ?? chosen[instanceIds.length % chosen.length];
    if (!source || (lifecycle === "spot" && isAtSpotQuota(world))) break;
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
  const { LoadBalancersConfig, InstanceInterruptionBehavior, Type } = fleet.config;
  const spotRequestId = lifecycle === "spot" ? world.random.id("sir") : undefined;
  const targetGroupArns = LoadBalancersConfig?.TargetGroupsConfig?.TargetGroups?.flatMap(({ Arn }) => Arn ?? []);
  const instance = launchInstance(world, pool, lifecycle, { fleetId: fleet.id, spotRequestId, targetGroupArns });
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
  for (const instance of running(world, fleet, "spot")) {
    if (!instance.rebalance) continue;
    const { terminateAt = world.time + delaySeconds * 1000 } = instance.rebalance;
    if (instance.rebalance.terminateAt === undefined) world.instances.update(instance, { rebalance: { terminateAt } });
    if (world.reached(fleet.id, terminateAt)) terminateInstance(world, instance, "service");
  }
}
