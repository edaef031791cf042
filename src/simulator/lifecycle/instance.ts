import type { BlockDeviceMapping } from "@aws-sdk/client-ec2";
import { imageOf } from "../catalogue.ts";
import { reportFleetInstance, reportInstanceState, reportInterruption } from "../events.ts";
import { tasksOn } from "../health.ts";
import { isUp } from "../quota.ts";
import type { InstanceRow, Lifecycle, Pool, VolumeRow } from "../rows.ts";
import { FLEET_TAG } from "../tags.ts";
import type { EndCause, InstanceState } from "../types.ts";
import { HOUR_MS, isLive, NEVER, type World } from "../world.ts";
import { advanceService, beginBoot } from "./service.ts";

/** EC2 API reference, `DescribeInstances`: a terminated instance is listed for up to an hour. */
const TERMINATED_KEPT_MS = HOUR_MS;

/** A bad image and timings of 0 would otherwise launch and end instances for ever, with no time passing. */
const SHORTEST_LIFE_MS = 100;

interface Owner {
  fleetId?: string;
  spotRequestId?: string;
}

export function launchInstance(world: World, pool: Pool, lifecycle: Lifecycle, owner: Owner): InstanceRow {
  const { fleetId, spotRequestId } = owner;
  const { fails, diesAfterMs } = imageOf(world, pool.machine.imageId);
  const id = world.random.id("i");
  const address = world.random.next();
  const host = `${(address >>> 8) & 255}.${4 + ((address & 255) % 250)}`;
  const namesFleet = lifecycle === "spot" || world.behaviour.tagsOnDemandWithFleet;
  const instance = world.instances.insert({
    id,
    createdAt: world.time,
    machine: pool.machine,
    lifecycle,
    state: "pending",
    stateSince: world.time,
    fleetId,
    spotRequestId,
    privateIp: `10.${address >>> 24}.${host}`,
    // 198.18.0.0/15 is reserved for testing, so the address is nobody's.
    publicIp: pool.publicIp ? `198.${18 + ((address >>> 16) & 1)}.${host}` : undefined,
    volumeIds: createVolumes(world, pool, lifecycle, id).map((volume) => volume.id),
    targets: [],
    fails,
    diesAfterMs,
    // EC2 user guide, "Tag a Spot Fleet": the fleet's own tags are never passed on.
    tags: fleetId && namesFleet ? [...pool.tags, { Key: FLEET_TAG, Value: fleetId }] : pool.tags,
  });
  reportInstanceState(world, instance, "pending");
  reportFleetInstance(world, instance, "launched");
  world.wake(id);
  return instance;
}

function createVolumes(world: World, pool: Pool, lifecycle: Lifecycle, instanceId: string): VolumeRow[] {
  const image = imageOf(world, pool.machine.imageId);
  const root: BlockDeviceMapping[] = image.instanceStore ? [] : [{ DeviceName: image.rootDeviceName, Ebs: {} }];
  const devices = new Map([...root, ...pool.devices].map((device) => [device.DeviceName ?? "", device]));
  // The same page limits a template's volume tags to On-Demand instances.
  const tags = lifecycle === "on-demand" || world.behaviour.templateTagsSpotVolumes ? pool.volumeTags : [];
  return [...devices]
    .filter(([name, device]) => device.Ebs || name === root[0]?.DeviceName)
    .map(([deviceName, { Ebs = {} }]) =>
      world.volumes.insert({
        id: world.random.id("vol"),
        createdAt: world.time,
        instanceId,
        deviceName,
        zone: pool.machine.zone,
        sizeGiB: Ebs.VolumeSize ?? image.rootSizeGiB,
        volumeType: Ebs.VolumeType || "gp2",
        encrypted: Ebs.Encrypted ?? false,
        deleteOnTermination: Ebs.DeleteOnTermination ?? true,
        iops: Ebs.Iops,
        throughput: Ebs.Throughput,
        kmsKeyId: Ebs.KmsKeyId || undefined,
        snapshotId: Ebs.SnapshotId || undefined,
        tags,
      }),
    );
}

function moveTo(world: World, instance: InstanceRow, state: InstanceState): void {
  const stays = state === "pending" || state === "running";
  const holdsQuota = !stays && instance.lifecycle === "spot" && (isUp(instance) || instance.holdsQuota);
  world.instances.update(instance, { state, stateSince: world.time, holdsQuota: holdsQuota || undefined });
  if (!stays) world.instances.update(instance, { notice: undefined, readySince: undefined, ecsDrain: undefined });
  reportInstanceState(world, instance, state);
  world.wake(instance.id);
  world.wake(instance.spotRequestId);
  world.wake(instance.fleetId);
}

export function isEnding(instance: InstanceRow): boolean {
  return instance.state === "shutting-down" || instance.state === "terminated";
}

/** Notes why it ends, and what it was still serving. */
export function noteEnd(world: World, instance: InstanceRow, endedBy: EndCause): void {
  const endedWhileRegistered = instance.targets.length > 0;
  world.instances.update(instance, { endedBy, endedWhileRegistered, endedWithTasks: tasksOn(world, instance) });
}

export function terminateInstance(world: World, instance: InstanceRow, endedBy: EndCause): void {
  if (isEnding(instance)) return;
  const askedFor = endedBy === "terminate" || endedBy === "cancel";
  if (askedFor && world.behaviour.warnsOfEveryTermination && instance.lifecycle === "spot" && isUp(instance)) {
    reportInterruption(world, instance, "terminate");
  }
  noteEnd(world, instance, endedBy);
  moveTo(world, instance, "shutting-down");
}

export function restartInstance(world: World, instance: InstanceRow): void {
  moveTo(world, instance, "pending");
}

export function interruptInstance(
  world: World,
  instance: InstanceRow,
  cause: "interruption" | "scale-in" = "interruption",
): void {
  if (instance.notice && cause === "interruption") return;
  const usual = world.spotRequests.get(instance.spotRequestId)?.interruption;
  const action = cause === "interruption" && usual ? usual : "terminate";
  world.instances.update(instance, { notice: { at: instance.notice?.at ?? world.time, action, cause } });
  reportInterruption(world, instance, action);
  world.wake(instance.id);
  world.wake(instance.spotRequestId);
}

export function advanceInstance(world: World, instance: InstanceRow): void {
  // First, so that a drain which is over at the very moment of the end counts as finished.
  advanceService(world, instance);
  if (instance.notice) followNotice(world, instance, instance.notice);
  const { id, state, stateSince } = instance;
  const { terminateMs, quotaReleaseMs } = world.timings;
  if (state === "pending") {
    leavePending(world, instance);
  } else if (state === "running") {
    if (world.reached(id, timeOfDeath(world, instance))) terminateInstance(world, instance, "crash");
  } else if (state === "stopping") {
    if (world.reached(id, stateSince + terminateMs)) moveTo(world, instance, "stopped");
  } else if (state === "shutting-down") {
    finishShuttingDown(world, instance);
  } else {
    if (instance.holdsQuota && world.reached(id, stateSince + quotaReleaseMs)) {
      world.instances.update(instance, { holdsQuota: undefined });
    }
    if (state === "terminated") world.purges.add(id, stateSince + Math.max(TERMINATED_KEPT_MS, quotaReleaseMs));
  }
}

function followNotice(world: World, instance: InstanceRow, notice: NonNullable<InstanceRow["notice"]>): void {
  // EC2 user guide, "Spot Instance interruption notices": hibernation begins at once.
  const noticeMs = notice.action === "hibernate" ? 0 : world.timings.interruptionNoticeMs;
  if (!world.reached(instance.id, notice.at + noticeMs)) return;
  if (notice.action === "terminate") terminateInstance(world, instance, notice.cause ?? "interruption");
  else moveTo(world, instance, "stopping");
}

/** A launch that fails, as for want of a KMS grant, ends straight from `pending`: aws/karpenter-provider-aws#1407. */
function leavePending(world: World, instance: InstanceRow): void {
  const fails = instance.fails === "launch";
  const pendingMs = Math.max(world.timings.pendingMs, fails ? SHORTEST_LIFE_MS : 0);
  if (!world.reached(instance.id, instance.stateSince + pendingMs)) return;
  if (fails) {
    terminateInstance(world, instance, "crash");
  } else {
    moveTo(world, instance, "running");
    beginBoot(world, instance);
  }
}

/** When its image shuts it down, or its fleet gives up on it. EC2 user guide: health replacement is Spot only. */
function timeOfDeath(world: World, instance: InstanceRow): number {
  const { stateSince, diesAfterMs = NEVER, bootedAt = NEVER, fails, lifecycle } = instance;
  const fleet = fails === "status-checks" && lifecycle === "spot" ? world.fleets.get(instance.fleetId) : undefined;
  const replaces = fleet?.config.ReplaceUnhealthyInstances && isLive(fleet);
  const replacedAt = replaces ? bootedAt + world.timings.healthReplacementMs : NEVER;
  return Math.max(stateSince + SHORTEST_LIFE_MS, Math.min(stateSince + diesAfterMs, replacedAt));
}

function finishShuttingDown(world: World, instance: InstanceRow): void {
  const fleet = world.fleets.get(instance.fleetId);
  const held = fleet?.state === "cancelled_terminating" && world.dials.isHeld(fleet);
  if (held || !world.reached(instance.id, instance.stateSince + world.timings.terminateMs)) return;
  releaseVolumes(world, instance);
  moveTo(world, instance, "terminated");
  reportFleetInstance(world, instance, "terminated");
}

export function releaseVolumes(world: World, instance: InstanceRow): void {
  for (const volume of world.volumes.getAll(instance.volumeIds)) {
    if (volume.deleteOnTermination) world.volumes.delete(volume.id);
    else world.volumes.update(volume, { instanceId: undefined });
  }
  world.instances.update(instance, { volumeIds: [], targets: [], publicIp: undefined });
}
