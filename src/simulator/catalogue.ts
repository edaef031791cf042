// Instance types, prices, images and subnets: the parts of an account that the simulator makes up as they are named.
import type { CpuManufacturer, InstanceRequirements } from "@aws-sdk/client-ec2";
import { fractionOf } from "./random.ts";
import type { ImageOptions } from "./types.ts";
import { matchesWildcard } from "./values.ts";
import type { World } from "./world.ts";

export const ZONE_LETTERS = [..."abcdef"];
export const VPC_ID = "vpc-00000000000000001";

const TYPE_NAME = /^[a-z][a-z0-9-]*\d[a-z0-9-]*\.(nano|micro|small|medium|large|([1-9]\d*)?xlarge|metal(-\d+xl)?)$/;
/** A size as a multiple of `large`. */
const SCALES: Record<string, number> = { nano: 1 / 16, micro: 1 / 8, small: 1 / 4, medium: 1 / 2, large: 1, metal: 48 };
const GENERAL_PURPOSE = { memoryGiB: 8, price: 0.096 };
/** The `large` of each family, by its first letter. */
const FAMILIES: Record<string, typeof GENERAL_PURPOSE> = {
  c: { memoryGiB: 4, price: 0.085 },
  r: { memoryGiB: 16, price: 0.126 },
  t: { memoryGiB: 8, price: 0.0832 },
  g: { memoryGiB: 8, price: 0.263 },
};

function typesOf(families: string, sizes: string): string[] {
  return families.split(" ").flatMap((family) => sizes.split(" ").map((size) => `${family}.${size}`));
}

/** The types that instance requirements choose from. */
export const CATALOGUE = [
  ...typesOf("c5 c6a c6i m5 m6a m6i r5 r6a r6i", "large xlarge 2xlarge 4xlarge 12xlarge"),
  ...typesOf("c7g m7g r7g", "medium large xlarge 2xlarge 4xlarge"),
  ...typesOf("t3", "nano micro small medium large xlarge"),
  ...typesOf("g4dn", "xlarge 2xlarge"),
];

function makerOf(instanceType: string): CpuManufacturer {
  return /\dg/.test(instanceType) ? "amazon-web-services" : /\da/.test(instanceType) ? "amd" : "intel";
}

export function architectureOf(instanceType: string): "arm64" | "x86_64" {
  return makerOf(instanceType) === "amazon-web-services" ? "arm64" : "x86_64";
}

export function isInstanceType(name: string): boolean {
  return TYPE_NAME.test(name);
}

export function isWellFormed(prefix: string, id: string): boolean {
  return id.startsWith(`${prefix}-`) && /^[0-9a-f]+$/.test(id.slice(prefix.length + 1));
}

export function hardwareOf(instanceType: string): { vcpus: number; memoryMiB: number; onDemandPrice: number } {
  const size = instanceType.slice(instanceType.indexOf(".") + 1);
  const scale = SCALES[size] ?? 2 * Number(/\d+/.exec(size)?.[0] ?? 1);
  const family = FAMILIES[instanceType.charAt(0)] ?? GENERAL_PURPOSE;
  return {
    vcpus: Math.max(1, 2 * scale),
    memoryMiB: family.memoryGiB * 1024 * scale,
    onDemandPrice: family.price * scale,
  };
}

export function spotPrice(world: World, instanceType: string, zone: string): number {
  return world.dials.priceOf(instanceType, zone) ?? usualSpotPrice(instanceType, zone);
}

/** Between 30% and 45% of the On-Demand price. */
export function usualSpotPrice(instanceType: string, zone: string): number {
  const share = 0.3 + 0.15 * fractionOf(`${instanceType} ${zone}`);
  return Number((hardwareOf(instanceType).onDemandPrice * share).toFixed(4));
}

/** Goes by size, maker, name, burstiness and accelerators. Other requirements rule nothing out. */
export function typesMeeting(wanted: InstanceRequirements): string[] {
  // Terraform's provider sends a maximum of 0 where none was given. Only for accelerators with no minimum
  // does 0 mean none.
  const within = (value: number, range?: { Min?: number; Max?: number }): boolean =>
    value >= (range?.Min ?? 0) && value <= (range?.Max || value);
  const accelerators = wanted.AcceleratorCount;
  const candidates = new Set([...CATALOGUE, ...(wanted.AllowedInstanceTypes?.filter(isInstanceType) ?? [])]);
  return [...candidates].filter((type) => {
    const { vcpus, memoryMiB } = hardwareOf(type);
    const named = (pattern: string): boolean => matchesWildcard(pattern, type);
    const burstable = wanted.BurstablePerformance || "excluded";
    return (
      within(vcpus, wanted.VCpuCount) &&
      within(memoryMiB, wanted.MemoryMiB) &&
      within(memoryMiB / 1024 / vcpus, wanted.MemoryGiBPerVCpu) &&
      (type.startsWith("g") ? accelerators?.Min || accelerators?.Max !== 0 : !accelerators?.Min) &&
      (burstable === "included" || (burstable === "required") === type.startsWith("t")) &&
      (wanted.CpuManufacturers?.includes(makerOf(type)) ?? true) &&
      (wanted.AllowedInstanceTypes?.some(named) ?? true) &&
      !wanted.ExcludedInstanceTypes?.some(named)
    );
  });
}

export function imageOf(world: World, imageId: string): ImageOptions & { rootDeviceName: string; rootSizeGiB: number } {
  return { rootDeviceName: "/dev/xvda", rootSizeGiB: 8, ...world.dials.images.get(imageId) };
}

export function subnetExists(world: World, subnetId: string): boolean {
  return isWellFormed("subnet", subnetId) && world.dials.subnetZones.get(subnetId) !== null;
}

/** The zone a subnet is known to be in: it was set, or the id ends in the zone's letter. */
export function knownZoneOf(world: World, subnetId: string): string | undefined {
  const last = subnetId.slice(-1);
  return world.dials.subnetZones.get(subnetId) ?? (ZONE_LETTERS.includes(last) ? world.region + last : undefined);
}

export function zoneOf(world: World, subnetId: string): string {
  return knownZoneOf(world, subnetId) ?? world.region + (ZONE_LETTERS[(Number(subnetId.slice(-1)) + 5) % 6] ?? "a");
}

export function defaultSubnetOf(zone: string): string {
  return `subnet-0defa00000000000${zone.slice(-1)}`;
}

/** `us-east-1a` is `use1-az1`. */
export function zoneIdOf(zone: string): string {
  const region = zone.slice(0, -1).replace(/-([a-z])[a-z]*-/, "$1");
  return `${region}-az${ZONE_LETTERS.indexOf(zone.slice(-1)) + 1}`;
}

export function zoneWithId(world: World, zoneId: string): string {
  return world.region + (ZONE_LETTERS[Number(zoneId.slice(-1)) - 1] ?? "a");
}
