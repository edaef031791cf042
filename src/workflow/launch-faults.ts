// What is wrong with a launch, given what EC2 says of its image and subnet. A plan warns in the words that the
// workflow would fail with.
import type { Image } from "../aws/lookups.ts";
import type { Reason } from "../model/reason.ts";
import type { LaunchSpecification, PoolSettings } from "../spec/index.ts";

export type Disks = Pick<LaunchSpecification, "ami" | "root_block_device" | "ebs_block_device">;

export function imageFault(launch: Disks, image: Image | undefined): Reason | undefined {
  const { ami, root_block_device: root, ebs_block_device: disks = [] } = launch;
  if (!image) {
    const message = `The AMI ${ami} does not exist in this region, or is not shared with this account. Correct \`ami\`.`;
    return { reason: "ImageNotFound", message };
  }
  if (!root) return undefined;
  if (image.instanceStore || !image.rootDevice) {
    const message = `The AMI ${ami} is instance-store backed, so it has no EBS root device. Remove root_block_device, or use an EBS-backed AMI.`;
    return { reason: "NoRootDevice", message };
  }
  if (!disks.some((disk) => disk.device_name === image.rootDevice)) return undefined;
  const message = `${image.rootDevice} is the root device of ${ami}, and is set by both root_block_device and ebs_block_device. Keep one.`;
  return { reason: "RootDeviceTwice", message };
}

export function zoneFault(pool: PoolSettings, zone: string | undefined): Reason | undefined {
  const { subnet_id: subnet, availability_zone: asked } = pool;
  if (!zone || !asked || zone === asked) return undefined;
  const message = `The subnet ${subnet} is in ${zone}, not in ${asked}. Correct availability_zone, or leave it out.`;
  return { reason: "SubnetNotInZone", message };
}
