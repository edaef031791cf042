import type { _InstanceType, Image, Subnet } from "@aws-sdk/client-ec2";
import type { Input, Output } from "../api.ts";
import {
  architectureOf,
  CATALOGUE,
  defaultSubnetOf,
  hardwareOf,
  imageOf,
  isInstanceType,
  isWellFormed,
  subnetExists,
  typesMeeting,
  usualSpotPrice,
  VPC_ID,
  ZONE_LETTERS,
  zoneIdOf,
  zoneOf,
} from "../catalogue.ts";
import { Ec2Error, invalidValue, required } from "../errors.ts";
import { DEFAULT_GROUP, groupNameOf } from "../pools.ts";
import { HOUR_MS, type World } from "../world.ts";
import { refuseId } from "./ids.ts";
import { checkPageSize, compileFilters, paginateList } from "./listing.ts";

/** Any well-formed id exists, so a filter on ids has to be read as a list of things to make up. */
function namedBy(filters: Input<"DescribeImages">["Filters"], name: string): string[] | undefined {
  return filters?.find(({ Name }) => Name === name)?.Values;
}

export function describeImages(world: World, input: Input<"DescribeImages">): Output<"DescribeImages"> {
  const exists = (id: string): boolean => isWellFormed("ami", id) && !imageOf(world, id).missing;
  for (const id of input.ImageIds ?? []) if (!exists(id)) refuseId("ami", id);
  const ids = new Set(input.ImageIds ?? namedBy(input.Filters, "image-id") ?? world.dials.images.keys());
  const accepts = compileFilters<Image>(input.Filters, {
    "image-id": (image) => image.ImageId,
    name: (image) => image.Name,
    state: (image) => image.State,
    "root-device-type": (image) => image.RootDeviceType,
  });
  return {
    Images: [...ids]
      .filter(exists)
      .map((id) => describeImage(world, id))
      .filter(accepts),
  };
}

function describeImage(world: World, ImageId: string): Image {
  const { instanceStore, rootDeviceName, rootSizeGiB } = imageOf(world, ImageId);
  const Ebs = {
    VolumeSize: rootSizeGiB,
    VolumeType: "gp2",
    SnapshotId: ImageId.replace("ami-", "snap-"),
    DeleteOnTermination: true,
    Encrypted: false,
  } as const;
  return {
    ImageId,
    Name: `image-${ImageId}`,
    OwnerId: world.accountId,
    State: "available",
    Architecture: "x86_64",
    VirtualizationType: "hvm",
    RootDeviceType: instanceStore ? "instance-store" : "ebs",
    RootDeviceName: instanceStore ? undefined : rootDeviceName,
    BlockDeviceMappings: instanceStore ? [] : [{ DeviceName: rootDeviceName, Ebs }],
  };
}

export function describeSubnets(world: World, input: Input<"DescribeSubnets">): Output<"DescribeSubnets"> {
  for (const id of input.SubnetIds ?? []) if (!subnetExists(world, id)) refuseId("subnet", id);
  const defaults = ZONE_LETTERS.map(defaultSubnetOf);
  const ids = new Set(
    input.SubnetIds ?? namedBy(input.Filters, "subnet-id") ?? [...defaults, ...world.dials.subnetZones.keys()],
  );
  const accepts = compileFilters<Subnet>(input.Filters, {
    "subnet-id": (subnet) => subnet.SubnetId,
    "vpc-id": (subnet) => subnet.VpcId,
    "availability-zone": (subnet) => subnet.AvailabilityZone,
  });
  const subnets = [...ids]
    .filter((id) => subnetExists(world, id))
    .map(
      (SubnetId): Subnet => ({
        SubnetId,
        VpcId: VPC_ID,
        State: "available",
        AvailabilityZone: zoneOf(world, SubnetId),
        AvailabilityZoneId: zoneIdOf(zoneOf(world, SubnetId)),
        DefaultForAz: defaults.includes(SubnetId),
        MapPublicIpOnLaunch: defaults.includes(SubnetId),
      }),
    );
  return { Subnets: subnets.filter(accepts) };
}

interface PriceRecord {
  type: string;
  zone: string;
  at: number;
  price: number;
}

/** EC2 API reference: the changes within the period, and the last one before it. */
function priceHistoryOf(world: World, type: string, zone: string, from: number, to: number): PriceRecord[] {
  const changes = world.dials.priceChanges.filter(
    (change) => change.instanceType === type && (change.zone ?? zone) === zone && change.at <= to,
  );
  const usual = { at: from - (from % HOUR_MS), price: null };
  const first = changes.findLast(({ at }) => at <= from) ?? usual;
  // Of two changes at one moment, only the second was ever in force.
  const prices = new Map([first, ...changes.filter(({ at }) => at > from)].map(({ at, price }) => [at, price]));
  return [...prices].map(([at, price]) => ({ type, zone, at, price: price ?? usualSpotPrice(type, zone) }));
}

export function describeSpotPriceHistory(
  world: World,
  input: Input<"DescribeSpotPriceHistory">,
): Output<"DescribeSpotPriceHistory"> {
  const types = new Set(input.InstanceTypes ?? namedBy(input.Filters, "instance-type") ?? CATALOGUE);
  const zones = input.AvailabilityZone ? [input.AvailabilityZone] : ZONE_LETTERS.map((letter) => world.region + letter);
  const linux = input.ProductDescriptions?.some((product) => product.startsWith("Linux/UNIX")) ?? true;
  const accepts = compileFilters<{ type: string; zone: string }>(input.Filters, {
    "instance-type": ({ type }) => type,
    "availability-zone": ({ zone }) => zone,
    "product-description": () => ["Linux/UNIX", "Linux/UNIX (Amazon VPC)"],
  });
  const pools = [...types]
    .flatMap((type) => zones.map((zone) => ({ type, zone })))
    .filter((pool) => linux && isInstanceType(pool.type) && world.dials.priceOf(pool.type, pool.zone) !== null)
    .filter(accepts);
  const [from, to] = [Number(input.StartTime ?? 0), Number(input.EndTime ?? world.time)];
  const records = pools.flatMap(({ type, zone }) => priceHistoryOf(world, type, zone, from, to));
  // Newest first.
  const { items, NextToken = "" } = paginateList(
    world,
    input,
    records,
    ({ type, zone, at }) => `${Number.MAX_SAFE_INTEGER - at} ${type} ${zone}`,
  );
  return {
    SpotPriceHistory: items.map(({ type, zone, at, price }) => ({
      InstanceType: type as _InstanceType,
      AvailabilityZone: zone,
      AvailabilityZoneId: zoneIdOf(zone),
      ProductDescription: "Linux/UNIX",
      SpotPrice: price.toFixed(6),
      Timestamp: new Date(at),
    })),
    // EC2 API reference, `DescribeSpotPriceHistory`: the last page may have an empty token rather than none.
    NextToken,
  };
}

export function describeInstanceTypes(
  world: World,
  input: Input<"DescribeInstanceTypes">,
): Output<"DescribeInstanceTypes"> {
  const named = input.InstanceTypes ?? [];
  if (named.length > 100) throw invalidValue("At most 100 instance types can be named at once.");
  const unknown = named.filter((type) => !isInstanceType(type));
  if (unknown.length > 0) {
    const message = `The following supplied instance types do not exist: [${unknown.join(", ")}]`;
    throw new Ec2Error("InvalidInstanceType", message);
  }
  checkPageSize(input, 5, 100);
  const accepts = compileFilters<string>(input.Filters, { "instance-type": (type) => type });
  const types = new Set(input.InstanceTypes ?? [...CATALOGUE, ...(namedBy(input.Filters, "instance-type") ?? [])]);
  const listed = [...types].filter(isInstanceType).filter(accepts);
  const { items, NextToken } = paginateList(world, { MaxResults: 100, ...input }, listed, (type) => type);
  return {
    InstanceTypes: items.map((type) => ({
      InstanceType: type as _InstanceType,
      VCpuInfo: { DefaultVCpus: hardwareOf(type).vcpus },
      MemoryInfo: { SizeInMiB: hardwareOf(type).memoryMiB },
      // By the naming convention: storage optimized, or a `d` after the generation.
      InstanceStorageSupported: /^([dhi]\d|[a-z]+\d+[a-z]*d)/.test(type),
    })),
    NextToken,
  };
}

export function getInstanceTypesFromInstanceRequirements(
  world: World,
  input: Input<"GetInstanceTypesFromInstanceRequirements">,
): Output<"GetInstanceTypesFromInstanceRequirements"> {
  const architectures = required(input.ArchitectureTypes, "ArchitectureType");
  const hvm = required(input.VirtualizationTypes, "VirtualizationType").includes("hvm");
  const requirements = required(input.InstanceRequirements, "InstanceRequirements");
  required(requirements.VCpuCount?.Min, "InstanceRequirements.VCpuCount.Min");
  required(requirements.MemoryMiB?.Min, "InstanceRequirements.MemoryMiB.Min");
  const types = typesMeeting(requirements).filter((type) => hvm && architectures.includes(architectureOf(type)));
  const { items, NextToken } = paginateList(world, input, types, (type) => type);
  return { InstanceTypes: items.map((InstanceType) => ({ InstanceType })), NextToken };
}

export function describeKeyPairs(world: World, input: Input<"DescribeKeyPairs">): Output<"DescribeKeyPairs"> {
  const exists = (name: string): boolean => !world.dials.isMissing("key-pair", name);
  const missing = input.KeyNames?.find((name) => !exists(name));
  if (missing !== undefined) throw new Ec2Error("InvalidKeyPair.NotFound", `The key pair '${missing}' does not exist`);
  const accepts = compileFilters<string>(input.Filters, { "key-name": (name) => name });
  const names = [...new Set(input.KeyNames ?? namedBy(input.Filters, "key-name"))].filter(exists).filter(accepts);
  return { KeyPairs: names.map((KeyName) => ({ KeyName, KeyType: "rsa" })) };
}

export function describeSecurityGroups(
  world: World,
  input: Input<"DescribeSecurityGroups">,
): Output<"DescribeSecurityGroups"> {
  const exists = (id: string): boolean => isWellFormed("sg", id) && !world.dials.isMissing("security-group", id);
  for (const id of input.GroupIds ?? []) {
    if (!isWellFormed("sg", id)) throw new Ec2Error("InvalidGroupId.Malformed", `Invalid id: "${id}"`);
    if (!exists(id)) throw new Ec2Error("InvalidGroup.NotFound", `The security group '${id}' does not exist`);
  }
  const accepts = compileFilters<string>(input.Filters, {
    "group-id": (id) => id,
    "group-name": groupNameOf,
    "vpc-id": () => VPC_ID,
  });
  const ids = new Set(input.GroupIds ?? namedBy(input.Filters, "group-id") ?? [DEFAULT_GROUP]);
  return {
    SecurityGroups: [...ids]
      .filter(exists)
      .filter(accepts)
      .map((GroupId) => ({ GroupId, GroupName: groupNameOf(GroupId), VpcId: VPC_ID, OwnerId: world.accountId })),
  };
}
