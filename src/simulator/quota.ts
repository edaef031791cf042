// EC2 user guide, "Spot Instance quotas": vCPUs by family, counting running instances and open requests.
import { hardwareOf } from "./catalogue.ts";
import type { FleetRow, InstanceRow, SpotRequestRow } from "./rows.ts";
import { QUOTA_FAMILIES, type QuotaFamily } from "./settings.ts";
import type { World } from "./world.ts";

const FAMILY_BY_PREFIX: Partial<Record<string, QuotaFamily>> = {
  g: "g",
  gr: "g",
  vt: "g",
  p: "p",
  f: "f",
  x: "x",
  inf: "inf",
  trn: "trn",
  dl: "dl",
};

/** In a table's usage, the vCPUs of each family come after its two other totals. */
const FIRST_FAMILY = 2;

function familyOf(instanceType: string): QuotaFamily {
  return FAMILY_BY_PREFIX[/^[a-z]*/.exec(instanceType)?.[0] ?? ""] ?? "standard";
}

function vcpusByFamily(instanceType: string, count: number): number[] {
  const own = familyOf(instanceType);
  return QUOTA_FAMILIES.map((family) => (family === own ? count * hardwareOf(instanceType).vcpus : 0));
}

export function isUp({ state }: InstanceRow): boolean {
  return state === "pending" || state === "running";
}

export function instanceUsage(instance: InstanceRow): number[] {
  if (instance.lifecycle !== "spot" || !(isUp(instance) || instance.holdsQuota)) return [];
  return [1, 0, ...vcpusByFamily(instance.machine.instanceType, 1)];
}

export function spotRequestUsage({ state, specification }: SpotRequestRow): number[] {
  return state === "open" ? [0, 0, ...vcpusByFamily(specification.InstanceType || "m1.small", 1)] : [];
}

export function openRequestUsage({ openRequests }: FleetRow): number[] {
  return openRequests ? vcpusByFamily(openRequests.instanceType, openRequests.count) : [];
}

export function vcpuQuotaOf({ quotas: { spotVcpus } }: World, family: QuotaFamily): number {
  return typeof spotVcpus === "number" ? spotVcpus : (spotVcpus[family] ?? Number.POSITIVE_INFINITY);
}

function roomBeside(world: World, instanceType: string, tables: readonly { usage: number[] }[]): number {
  const family = familyOf(instanceType);
  const index = FIRST_FAMILY + QUOTA_FAMILIES.indexOf(family);
  const vcpusLeft = tables.reduce((left, { usage }) => left - (usage[index] ?? 0), vcpuQuotaOf(world, family));
  const instancesLeft = world.quotas.spotInstances - (world.instances.usage[0] ?? 0);
  return Math.max(0, Math.min(instancesLeft, Math.floor(vcpusLeft / hardwareOf(instanceType).vcpus)));
}

/** How many more Spot instances of this type can be asked for. */
export function roomFor(world: World, instanceType: string): number {
  return roomBeside(world, instanceType, [world.instances, world.spotRequests, world.fleets]);
}

/** An open request has been counted already, so only instances can stand in its way. */
export function canFulfilOpenRequest(world: World, instanceType: string): boolean {
  return roomBeside(world, instanceType, [world.instances]) > 0;
}

/** Wakes what the quota holds back, if any of it has been freed since the last look. */
export function offerFreedQuota(world: World): void {
  if (world.awaitingSpotQuota.size === 0) return;
  const before = world.lastQuotaUsage;
  world.lastQuotaUsage = [world.instances, world.spotRequests, world.fleets].map(({ usage }) => [...usage]);
  const freed = before.some((usage, table) => usage.some((was, at) => (world.lastQuotaUsage[table]?.[at] ?? 0) < was));
  if (!freed) return;
  for (const id of world.awaitingSpotQuota) world.wake(id);
  world.awaitingSpotQuota.clear();
}
