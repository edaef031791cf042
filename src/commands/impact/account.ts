// All that a plan may ask AWS about the account.
import type { InstanceRequirementsRequest } from "@aws-sdk/client-ec2";
import pMap from "p-map";
import { type CloudWatch, describeAlarms } from "../../aws/alarms.ts";
import type { Ec2 } from "../../aws/ec2.ts";
import {
  describeImage,
  findInstanceTypes,
  findKeyPairs,
  findSecurityGroups,
  findSubnets,
  findTemplate,
  findTypesMeeting,
  findVolumes,
  type Image,
  type InstanceType,
  type Subnet,
  type Template,
  type TemplateReference,
  type Volume,
} from "../../aws/lookups.ts";
import { countSpotInstances, describeSpotQuota, type ServiceQuotas } from "../../aws/quotas.ts";
import type { Ports } from "../../store/ports.ts";
import { Lookup } from "./lookup.ts";

export interface Account {
  images: Lookup<Image>;
  subnets: Lookup<Subnet>;
  groups: Lookup<{ vpc?: string }>;
  keyPairs: Lookup<true>;
  types: Lookup<InstanceType>;
  /** By `requirementsKey`. */
  typesMeeting: Lookup<string[]>;
  /** By `templateKey`. */
  templates: Lookup<Template>;
  alarms: Lookup<string>;
  /** By family. */
  quotas: Lookup<number>;
  /** The number of Spot instances by type. There is one answer, whatever the key. */
  spotUsage: Lookup<Map<string, number>>;
  /** By instance ids, joined with commas. */
  volumes: Lookup<Volume[]>;
}

export function templateKey({ id, name, version }: TemplateReference): string {
  return JSON.stringify({ id, name, version });
}

export function requirementsKey(requirements: InstanceRequirementsRequest, architecture: string): string {
  return JSON.stringify([requirements, architecture]);
}

export function accountOn(ports: Ports, ec2: Ec2, quotas: ServiceQuotas, cloudwatch: CloudWatch): Account {
  return {
    images: new Lookup(
      ports,
      "the AMIs",
      singly((ami) => describeImage(ec2, ami)),
      ({ state = "available" }) => state !== "available",
    ),
    subnets: new Lookup(ports, "the subnets", (ids) => findSubnets(ec2, ids)),
    groups: new Lookup(ports, "the security groups", (ids) => findSecurityGroups(ec2, ids)),
    keyPairs: new Lookup(ports, "the key pairs", (names) => findKeyPairs(ec2, names)),
    types: new Lookup(ports, "the instance types", (types) => findInstanceTypes(ec2, types)),
    typesMeeting: new Lookup(
      ports,
      "the types that meet the requirements",
      singly((key) => findTypesMeeting(ec2, ...(JSON.parse(key) as Parameters<typeof requirementsKey>))),
    ),
    templates: new Lookup(
      ports,
      "the launch templates",
      singly((key) => findTemplate(ec2, JSON.parse(key) as TemplateReference)),
    ),
    alarms: new Lookup(
      ports,
      "the alarms",
      (names) => describeAlarms(cloudwatch, names),
      (state) => state === "ALARM",
    ),
    quotas: new Lookup(
      ports,
      "the Spot vCPU quota",
      singly((family) => describeSpotQuota(quotas, family)),
    ),
    spotUsage: new Lookup(
      ports,
      "what else uses the quota",
      singly((_, signal) => countSpotInstances(ec2, signal)),
    ),
    volumes: new Lookup(
      ports,
      "the attached volumes",
      singly((ids) => findVolumes(ec2, ids.split(","))),
    ),
  };
}

/** For a call that takes one key. */
function singly<T>(
  read: (key: string, signal: AbortSignal) => Promise<T | undefined>,
): (keys: string[], signal: AbortSignal) => Promise<Map<string, T | undefined>> {
  return async (keys, signal) =>
    new Map(await pMap(keys, async (key) => [key, await read(key, signal)] as const, { concurrency: 4, signal }));
}
