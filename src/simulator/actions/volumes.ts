import type { Volume } from "@aws-sdk/client-ec2";
import type { Input, Output } from "../api.ts";
import type { VolumeRow } from "../rows.ts";
import { describeTagList } from "../tags.ts";
import type { World } from "../world.ts";
import { refuseId } from "./ids.ts";
import { type Listing, listRows } from "./listing.ts";

export function describeVolumes(world: World, input: Input<"DescribeVolumes">): Output<"DescribeVolumes"> {
  const listing: Listing<VolumeRow> = {
    table: world.volumes,
    filters: {
      "volume-id": (volume) => volume.id,
      "attachment.instance-id": (volume) => volume.instanceId,
      "attachment.device": (volume) => volume.instanceId && volume.deviceName,
      "attachment.status": (volume) => volume.instanceId && "attached",
      "availability-zone": (volume) => volume.zone,
      status: stateOf,
    },
    shortcuts: {
      "volume-id": (id) => [id],
      "attachment.instance-id": (id) => world.instances.get(id)?.volumeIds ?? [],
    },
    onUnknown: (id) => refuseId("vol", id),
  };
  const { items, NextToken } = listRows(world, listing, input.VolumeIds, input);
  return { Volumes: items.map(describeVolume), NextToken };
}

function stateOf(volume: VolumeRow): "in-use" | "available" {
  return volume.instanceId ? "in-use" : "available";
}

function describeVolume(volume: VolumeRow): Volume {
  const { id: VolumeId, instanceId: InstanceId, deviceName: Device, deleteOnTermination: DeleteOnTermination } = volume;
  return {
    VolumeId,
    State: stateOf(volume),
    CreateTime: new Date(volume.createdAt),
    AvailabilityZone: volume.zone,
    Size: volume.sizeGiB,
    VolumeType: volume.volumeType,
    Encrypted: volume.encrypted,
    Iops: volume.iops,
    Throughput: volume.throughput,
    KmsKeyId: volume.kmsKeyId,
    SnapshotId: volume.snapshotId,
    Attachments: InstanceId ? [{ VolumeId, InstanceId, Device, DeleteOnTermination, State: "attached" }] : [],
    Tags: describeTagList(volume.tags),
  };
}
