import type { BlockDeviceMapping } from "@aws-sdk/client-ec2";
import { imageOf } from "../catalogue.ts";
import { reportFleetInstance, reportInstanceState, reportInterruption } from "../events.ts";
import type { InstanceRow, Lifecycle, Pool, VolumeRow } from "../rows.ts";
import { FLEET_TAG } from "../tags.ts";
import type { InstanceState } from "../types.ts";
import { HOUR_MS, type World } from "../world.ts";

/** EC2 API reference, `DescribeInstances`: a terminated instance is listed for up to an hour. */
const TERMINATED_KEPT_MS = HOUR_MS;

interface Owner {
  fleetId?: string;
  spotRequestId?: string;
  targetGroupArns?: string[];
}

export function launchInstance(world: World, pool: Pool, lifecycle: Lifecycle, owner: Owner): InstanceRow {
  const { fleetId, spotRequestId, targetGroupArns = [] } = owner;
  const id = world.random.id("i");
  const address = world.random.next();
  const host = `${(address >>> 8) & 255}.${4 + ((address & 255) % 250)}`;
  const instance = world.instances.insert({
    id,
    createdAt: world.time,
    machine: pool.machine,
    lifecycle,
    state: "running",
    stateSince: world.time,
    fleetId,
    spotRequestId,
    privateIp: `10.${address >>> 24}.${host}`,
    // 198.18.0.0/15 is reserved for testing, so the address is nobody's.
    publicIp: pool.publicIp ? `198.${18 + ((address >>> 16) & 1)}.${host}` : undefined,
    volumeIds: createVolumes(world, pool, lifecycle, id).map((volume) => volume.id),
    targets: targetGroupArns.map((arn) => ({ arn })),
    // EC2 user guide, "Tag a Spot Fleet": the fleet's own tags are never passed on.
    tags: fleetId ? [...pool.tags, { Key: FLEET_TAG, Value: fleetId }] : pool.tags,
  });
  reportInstanceState(world, instance, "pending");
  reportInstanceState(world, instance, "running");
  reportFleetInstance(world, instance, "launched");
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
  world.instances.update(instance, { state, stateSince: world.time, notice: undefined });
  reportInstanceState(world, instance, state);
  world.wake(instance.id);
  world.wake(instance.spotRequestId);
  world.wake(instance.fleetId);
  for (const id of world.awaitingSpotQuota) world.wake(id);
  world.awaitingSpotQuota.clear();
}

export function isEnding(instance: InstanceRow): boolean {
  return instance.state === "shutting-down" || instance.state === "terminated";
}

export function terminateInstance(world: World, instance: InstanceRow, endedBy: InstanceRow["endedBy"]): void {
  if (isEnding(instance)) return;
  world.instances.update(instance, { endedBy });
  moveTo(world, instance, "shutting-down");
}

export function restartInstance(world: World, instance: InstanceRow): void {
  reportInstanceState(world, instance, "pending");
  moveTo(world, instance, "running");
}

export function interruptInstance(world: World, instance: InstanceRow): void {
  if (instance.notice) return;
  const action = world.spotRequests.get(instance.spotRequestId)?.interruption ?? "terminate";
  world.instances.update(instance, { notice: { at: world.time, action } });
  reportInterruption(world, instance, action);
  world.wake(instance.id);
  world.wake(instance.spotRequestId);
}

export function advanceInstance(world: World, instance: InstanceRow): void {
  const { id, notice, state, stateSince } = instance;
  const { interruptionNoticeMs, terminateMs } = world.timings;
  if (state === "running" && notice) {
    // EC2 user guide, "Spot Instance interruption notices": hibernation begins at once.
    if (!world.reached(id, notice.at + (notice.action === "hibernate" ? 0 : interruptionNoticeMs))) return;
    if (notice.action === "terminate") terminateInstance(world, instance, "no-capacity");
    else moveTo(world, instance, "stopping");
  } else if (state === "stopping") {
    if (world.reached(id, stateSince + terminateMs)) moveTo(world, instance, "stopped");
  } else if (state === "shutting-down") {
    const fleet = world.fleets.get(instance.fleetId);
    const held = fleet?.state === "cancelled_terminating" && world.dials.isHeld(fleet);
    if (held || !world.reached(id, stateSince + terminateMs)) return;
    releaseVolumes(world, instance);
    moveTo(world, instance, "terminated");
    reportFleetInstance(world, instance, "terminated");
  } else if (state === "terminated") {
    world.purges.add(id, stateSince + TERMINATED_KEPT_MS);
  }
}

export function releaseVolumes(world: World, instance: InstanceRow): void {
  for (const volume of world.volumes.getAll(instance.volumeIds)) {
    if (volume.deleteOnTermination) world.volumes.delete(volume.id);
    else world.volumes.update(volume, { instanceId: undefined });
  }
  world.instances.update(instance, { volumeIds: [], targets: [], publicIp: undefined });
}
