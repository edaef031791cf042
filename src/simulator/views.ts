// The truth about the world, for tests.
import { ecsStatusOf, isClassic, tasksOn } from "./health.ts";
import type { FleetRow, InstanceRow, SpotRequestRow, TaggedRow, TemplateRow } from "./rows.ts";
import { defaultNumberOf, visibleVersions } from "./templates.ts";
import type { FleetView, InstanceView, SpotRequestView, TemplateView } from "./types.ts";
import { copy } from "./values.ts";
import type { World } from "./world.ts";

function tagMap(row: TaggedRow): Record<string, string> {
  return Object.fromEntries(row.tags.map(({ Key, Value }) => [Key, Value]));
}

export function viewFleet(fleet: FleetRow): FleetView {
  const { id, state, activity, createdAt, config } = fleet;
  return {
    id,
    state,
    activity,
    createdAt,
    type: config.Type === "request" ? "request" : "maintain",
    clientToken: config.ClientToken,
    targetCapacity: config.TargetCapacity,
    onDemandTargetCapacity: config.OnDemandTargetCapacity ?? 0,
    fulfilledCapacity: fleet.fulfilled,
    onDemandFulfilledCapacity: fleet.onDemandFulfilled,
    instanceIds: [...fleet.instanceIds],
    tags: tagMap(fleet),
    // Copied on demand, since a checker may look at every fleet after every change.
    get config(): FleetView["config"] {
      return copy(config);
    },
  };
}

export function viewInstance(world: World, instance: InstanceRow): InstanceView {
  const { id, state, lifecycle, fleetId, spotRequestId, privateIp, publicIp } = instance;
  const { instanceType, imageId, weight, zone, subnetId, groupIds, userData } = instance.machine;
  return {
    id,
    state,
    lifecycle,
    fleetId,
    spotRequestId,
    launchedAt: instance.createdAt,
    instanceType,
    imageId,
    weight,
    units: weight,
    ready: instance.readySince !== undefined,
    readySince: instance.readySince,
    noticed: instance.notice !== undefined,
    registered: instance.targets.length > 0,
    ecsStatus: ecsStatusOf(world, instance),
    tasks: tasksOn(world, instance),
    endedBy: instance.endedBy,
    endedWhileRegistered: instance.endedWhileRegistered,
    endedWithTasks: instance.endedWithTasks,
    zone,
    subnetId,
    securityGroupIds: [...groupIds],
    privateIp,
    publicIp,
    userData,
    targetGroupArns: instance.targets
      .filter((target) => target.deregisteredAt === undefined && !isClassic(target))
      .map(({ arn }) => arn),
    tags: tagMap(instance),
    volumes: world.volumes.getAll(instance.volumeIds).map((volume) => {
      const { deviceName, sizeGiB, volumeType, encrypted } = volume;
      return { id: volume.id, deviceName, sizeGiB, volumeType, encrypted, tags: tagMap(volume) };
    }),
  };
}

export function viewTemplate(world: World, template: TemplateRow): TemplateView {
  const { id, name, createdAt, assumed } = template;
  const versions = copy(visibleVersions(world, template, "truth"));
  return { id, name, createdAt, assumed, tags: tagMap(template), defaultVersion: defaultNumberOf(template), versions };
}

export function viewSpotRequest(request: SpotRequestRow): SpotRequestView {
  const { id, state, status, type, clientToken, createdAt, instanceId } = request;
  return { id, state, statusCode: status, type, clientToken, createdAt, instanceId, tags: tagMap(request) };
}
