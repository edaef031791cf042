// Checks that need EC2, made before anything is requested or changed.
import pMap from "p-map";
import type { Ec2 } from "../aws/ec2.ts";
import { describeImage, describeSubnetZones } from "../aws/lookups.ts";
import { distinct } from "../lib/collections.ts";
import { amisNeedingRootDevice, launchesOf, type RootDevices, type Spec, templateConfigsOf } from "../spec/index.ts";
import { StepFailed } from "./errors.ts";

function refusal(reason: string, message: string): StepFailed {
  return new StepFailed({ reason, message, canPass: false });
}

/** Looks each distinct AMI up once. EC2 would accept a fleet with a missing one, and then launch nothing. */
export async function rootDevicesOf(ec2: Ec2, spec: Spec): Promise<RootDevices> {
  const needRoot = amisNeedingRootDevice(spec);
  const amis = distinct(launchesOf(spec).map((launch) => launch.ami));
  const images = await pMap(amis, async (ami) => ({ ami, image: await describeImage(ec2, ami) }), { concurrency: 4 });
  const devices = images.flatMap(({ ami, image }) => {
    if (!image)
      throw refusal(
        "ImageNotFound",
        `The AMI ${ami} does not exist in this region, or is not shared with this account. Correct \`ami\`.`,
      );
    if (!image.instanceStore && image.rootDevice) return [[ami, image.rootDevice] as const];
    if (!needRoot.includes(ami)) return [];
    throw refusal(
      "NoRootDevice",
      `The AMI ${ami} is instance-store backed, so it has no EBS root device. Remove root_block_device, or use an EBS-backed AMI.`,
    );
  });
  const rootDevices: RootDevices = Object.fromEntries(devices);
  for (const { ami, root_block_device: root, ebs_block_device: disks = [] } of launchesOf(spec)) {
    if (root && disks.some((disk) => disk.device_name === rootDevices[ami])) {
      throw refusal(
        "RootDeviceTwice",
        `${rootDevices[ami]} is the root device of ${ami}, and is set by both root_block_device and ebs_block_device. Keep one.`,
      );
    }
  }
  return rootDevices;
}

export async function checkZones(ec2: Ec2, spec: Spec): Promise<void> {
  const overrides = templateConfigsOf(spec).flatMap((config) => config.overrides ?? []);
  const placed = [...launchesOf(spec), ...overrides].filter((pool) => pool.subnet_id && pool.availability_zone);
  const zones = await describeSubnetZones(ec2, distinct(placed.map((pool) => pool.subnet_id)));
  for (const { subnet_id: subnet = "", availability_zone: asked } of placed) {
    const zone = zones.get(subnet);
    if (zone && zone !== asked) {
      throw refusal(
        "SubnetNotInZone",
        `The subnet ${subnet} is in ${zone}, not in ${asked}. Correct availability_zone, or leave it out.`,
      );
    }
  }
}
