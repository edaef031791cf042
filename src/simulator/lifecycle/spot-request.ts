// States and status codes: EC2 user guide, "Get the status of a Spot Instance request".
import { flawOf, isPricedOut } from "../allocation.ts";
import { reportFleetSpotRequest } from "../events.ts";
import { launchOfSpotRequest, poolsOfLaunch } from "../pools.ts";
import { canFulfilOpenRequest, isUp } from "../quota.ts";
import type { InstanceRow, SpotRequestRow } from "../rows.ts";
import type { EndCause, SpotRequestState } from "../types.ts";
import { HOUR_MS, NEVER, type World } from "../world.ts";
import { isEnding, launchInstance, restartInstance, terminateInstance } from "./instance.ts";

/** EC2 API reference, `DescribeSpotInstanceRequests`. */
const ENDED_KEPT_MS = 4 * HOUR_MS;

const STATUS_ENDINGS: Record<EndCause, string> = {
  terminate: "by-user",
  interruption: "no-capacity",
  cancel: "by-service",
  "scale-in": "by-service",
  crash: "by-service",
};

function hasEnded({ state }: SpotRequestRow): boolean {
  return state === "closed" || state === "cancelled" || state === "failed";
}

function moveTo(world: World, request: SpotRequestRow, state: SpotRequestState, status: string): void {
  const moved = state !== request.state;
  world.spotRequests.update(request, { state, status, stateSince: moved ? world.time : request.stateSince });
  if (!moved) return;
  reportFleetSpotRequest(world, request, state === "closed" ? "cancelled" : state);
  world.wake(request.id);
}

/** A running instance is left alone. */
export function cancelSpotRequest(world: World, request: SpotRequestRow): void {
  if (hasEnded(request)) return;
  const status = request.instanceId ? "request-canceled-and-instance-running" : "canceled-before-fulfillment";
  moveTo(world, request, "cancelled", status);
}

export function advanceSpotRequest(world: World, request: SpotRequestRow): void {
  const instance = world.instances.get(request.instanceId);
  // A one-time request that has its instance has nothing left to expire.
  const canExpire = !hasEnded(request) && (request.type === "persistent" || request.state === "open");
  if (canExpire && world.reached(request.id, request.validUntil?.getTime() ?? NEVER)) {
    moveTo(world, request, "cancelled", "schedule-expired");
  }
  if (hasEnded(request)) windUp(world, request, instance);
  else if (instance) follow(world, request, instance);
  else if (isLaunchDue(world, request)) fulfil(world, request);
}

function windUp(world: World, request: SpotRequestRow, instance: InstanceRow | undefined): void {
  if (instance?.state === "stopped") terminateInstance(world, instance, "cancel");
  if (instance && instance.state !== "terminated") return;
  if (instance && request.status === "request-canceled-and-instance-running") {
    moveTo(world, request, "cancelled", `instance-terminated-${causeOf(instance)}`);
  }
  world.purges.add(request.id, Math.max(request.stateSince, instance?.stateSince ?? 0) + ENDED_KEPT_MS);
}

function causeOf({ endedBy = "cancel" }: InstanceRow): string {
  return STATUS_ENDINGS[endedBy];
}

function follow(world: World, request: SpotRequestRow, instance: InstanceRow): void {
  if (isEnding(instance)) {
    const reopens = request.type === "persistent" && !request.fleetId;
    if (reopens) world.spotRequests.update(request, { instanceId: undefined });
    moveTo(world, request, reopens ? "open" : "closed", `instance-terminated-${causeOf(instance)}`);
  } else if (isUp(instance)) {
    const marked = instance.notice?.action === "terminate" ? "marked-for-termination" : "marked-for-stop";
    moveTo(world, request, "active", instance.notice ? marked : "fulfilled");
  } else {
    moveTo(world, request, "disabled", "instance-stopped-no-capacity");
    // A fleet restarts its own instances.
    if (request.fleetId || instance.state !== "stopped" || world.dials.isEmpty(instance.machine)) return;
    if (world.reached(request.id, instance.stateSince + world.timings.launchMs)) restartInstance(world, instance);
  }
}

function isLaunchDue(world: World, request: SpotRequestRow): boolean {
  const earliest = Math.max(request.stateSince + world.timings.launchMs, request.validFrom?.getTime() ?? 0);
  return world.reached(request.id, earliest);
}

function fulfil(world: World, request: SpotRequestRow): void {
  const launch = { ...launchOfSpotRequest(request.specification), SpotPrice: request.price?.toString() };
  const pools = poolsOfLaunch(world, launch);
  const [fault] = pools.flatMap((pool) => flawOf(world, pool) ?? []);
  const affordable = pools.filter((pool) => !isPricedOut(world, pool));
  const pool = affordable.find(({ machine }) => !world.dials.isEmpty(machine));
  if (fault) {
    world.spotRequests.update(request, { fault });
    moveTo(world, request, "failed", "bad-parameters");
  } else if (!pool || !canFulfilOpenRequest(world, pool.machine.instanceType)) {
    if (pool) world.awaitingSpotQuota.add(request.id);
    moveTo(world, request, "open", affordable.length > 0 ? "capacity-not-available" : "price-too-low");
  } else {
    // EC2 API reference, `RequestSpotInstances`: the request's tags do not reach its instance.
    const instance = launchInstance(world, pool, "spot", { spotRequestId: request.id });
    world.spotRequests.update(request, { instanceId: instance.id });
    moveTo(world, request, "active", "fulfilled");
  }
}
