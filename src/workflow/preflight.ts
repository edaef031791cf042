// Checks that need EC2, made before anything is requested or changed.
import pMap from "p-map";
import type { Ec2 } from "../aws/ec2.ts";
import { describeImage, describeSubnetZones } from "../aws/lookups.ts";
import { distinct } from "../lib/collections.ts";
import type { Reason } from "../model/reason.ts";
import { launchesOf, type RootDevices, type Spec, templateConfigsOf } from "../spec/index.ts";
import { StepFailed } from "./errors.ts";
import { type Disks, imageFault, zoneFault } from "./launch-faults.ts";

function refuse(fault: Reason | undefined): void {
  if (fault) throw new StepFailed({ ...fault, canPass: false });
}

/** Looks each distinct AMI up once. EC2 would accept a fleet with a missing one, and then launch nothing. */
export async function rootDevicesOf(ec2: Ec2, launches: readonly Disks[]): Promise<RootDevices> {
  const amis = distinct(launches.map((launch) => launch.ami));
  const images = new Map(
    await pMap(amis, async (ami) => [ami, await describeImage(ec2, ami)] as const, { concurrency: 4 }),
  );
  for (const launch of launches) refuse(imageFault(launch, images.get(launch.ami)));
  return Object.fromEntries(
    [...images].flatMap(([ami, image]) => (image?.rootDevice && !image.instanceStore ? [[ami, image.rootDevice]] : [])),
  );
}

export async function checkZones(ec2: Ec2, spec: Spec): Promise<void> {
  const overrides = templateConfigsOf(spec).flatMap((config) => config.overrides ?? []);
  const placed = [...launchesOf(spec), ...overrides].filter((pool) => pool.subnet_id && pool.availability_zone);
  const zones = await describeSubnetZones(ec2, distinct(placed.map((pool) => pool.subnet_id)));
  for (const pool of placed) refuse(zoneFault(pool, zones.get(pool.subnet_id ?? "")));
}
