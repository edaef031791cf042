// The things that a spec names. Lists are asked for by filter, since one unknown id would fail a call by ids.
import {
  type ArchitectureType,
  DescribeImagesCommand,
  DescribeInstanceTypesCommand,
  DescribeKeyPairsCommand,
  DescribeLaunchTemplateVersionsCommand,
  DescribeSecurityGroupsCommand,
  DescribeSpotFleetRequestsCommand,
  DescribeSubnetsCommand,
  DescribeVolumesCommand,
  type Filter,
  GetInstanceTypesFromInstanceRequirementsCommand,
  type InstanceRequirements,
  type InstanceRequirementsRequest,
} from "@aws-sdk/client-ec2";
import { chunks } from "../lib/collections.ts";
import { type Ec2, FILTER_VALUES, readPages } from "./ec2.ts";
import { isMalformedId, isUnknownTemplate, meaningOf } from "./errors.ts";

export interface Image {
  instanceStore: boolean;
  rootDevice?: string;
  state?: string;
  architecture?: string;
  /** In GiB, by device. */
  snapshotSizes?: Readonly<Record<string, number>>;
}

export interface Subnet {
  zone: string;
  vpc?: string;
}

export interface InstanceType {
  vcpus: number;
  memoryMiB: number;
  architectures?: readonly string[];
  hasInstanceStore: boolean;
}

export interface TemplateReference {
  id?: string;
  name?: string;
  version: string;
}

/** One version of a launch template, without its user data. */
export interface Template extends TemplateReference {
  ami?: string;
  instanceType?: string;
  requirements?: InstanceRequirements;
  subnet?: string;
  keyName?: string;
  groups?: string[];
}

export interface Volume {
  id: string;
  device: string;
  sizeGiB?: number;
  deleteOnTermination: boolean;
}

/** Undefined when the AMI does not exist, is deregistered or is not shared with this account. */
export async function describeImage(ec2: Ec2, ami: string): Promise<Image | undefined> {
  try {
    const answer = await ec2.send(new DescribeImagesCommand({ ImageIds: [ami] }));
    const image = answer.Images?.[0];
    const snapshots = (image?.BlockDeviceMappings ?? []).flatMap(({ DeviceName = "", Ebs }) =>
      Ebs?.SnapshotId && Ebs.VolumeSize ? [[DeviceName, Ebs.VolumeSize] as const] : [],
    );
    return (
      image && {
        instanceStore: image.RootDeviceType === "instance-store",
        rootDevice: image.RootDeviceName || undefined,
        state: image.State,
        architecture: image.Architecture,
        snapshotSizes: Object.fromEntries(snapshots),
      }
    );
  } catch (error) {
    if (meaningOf(error) === "not-found" || isMalformedId(error)) return undefined;
    throw error;
  }
}

export async function describeSubnetZones(ec2: Ec2, subnetIds: readonly string[]): Promise<Map<string, string>> {
  if (subnetIds.length === 0) return new Map();
  const answer = await ec2.send(new DescribeSubnetsCommand({ SubnetIds: [...subnetIds] }));
  return new Map((answer.Subnets ?? []).map((subnet) => [subnet.SubnetId ?? "", subnet.AvailabilityZone ?? ""]));
}

async function where<T>(
  Name: string,
  values: readonly string[],
  read: (Filters: Filter[]) => Promise<[key: string, value: T][]>,
): Promise<Map<string, T>> {
  const found = await Promise.all(chunks(values, FILTER_VALUES).map((Values) => read([{ Name, Values }])));
  return new Map(found.flat());
}

export function findSubnets(ec2: Ec2, ids: readonly string[]): Promise<Map<string, Subnet>> {
  return where("subnet-id", ids, async (Filters) => {
    const { Subnets = [] } = await ec2.send(new DescribeSubnetsCommand({ Filters }));
    return Subnets.map(({ SubnetId = "", AvailabilityZone: zone = "", VpcId: vpc }) => [SubnetId, { zone, vpc }]);
  });
}

export function findSecurityGroups(ec2: Ec2, ids: readonly string[]): Promise<Map<string, { vpc?: string }>> {
  return where("group-id", ids, async (Filters) => {
    const { SecurityGroups = [] } = await ec2.send(new DescribeSecurityGroupsCommand({ Filters }));
    return SecurityGroups.map(({ GroupId = "", VpcId: vpc }) => [GroupId, { vpc }]);
  });
}

export function findKeyPairs(ec2: Ec2, names: readonly string[]): Promise<Map<string, true>> {
  return where("key-name", names, async (Filters) => {
    const { KeyPairs = [] } = await ec2.send(new DescribeKeyPairsCommand({ Filters }));
    return KeyPairs.map(({ KeyName = "" }) => [KeyName, true]);
  });
}

export function findInstanceTypes(ec2: Ec2, types: readonly string[]): Promise<Map<string, InstanceType>> {
  return where("instance-type", types, async (Filters) => {
    const found = await readPages(
      (NextToken) => ec2.send(new DescribeInstanceTypesCommand({ Filters, NextToken })),
      (answer) => answer.InstanceTypes ?? [],
    );
    return found.map((type) => [
      type.InstanceType ?? "",
      {
        vcpus: type.VCpuInfo?.DefaultVCpus ?? 0,
        memoryMiB: type.MemoryInfo?.SizeInMiB ?? 0,
        architectures: type.ProcessorInfo?.SupportedArchitectures,
        hasInstanceStore: type.InstanceStorageSupported ?? false,
      },
    ]);
  });
}

/** Undefined when the template, or that version of it, does not exist. */
export async function findTemplate(ec2: Ec2, { id, name, version }: TemplateReference): Promise<Template | undefined> {
  try {
    const input = { LaunchTemplateId: id, LaunchTemplateName: name, Versions: [version] };
    const [found] = (await ec2.send(new DescribeLaunchTemplateVersionsCommand(input))).LaunchTemplateVersions ?? [];
    const data = found?.LaunchTemplateData ?? {};
    const primary = data.NetworkInterfaces?.find(({ DeviceIndex = 0 }) => DeviceIndex === 0);
    return (
      found && {
        id: found.LaunchTemplateId,
        name: found.LaunchTemplateName,
        version: String(found.VersionNumber),
        ami: data.ImageId,
        instanceType: data.InstanceType,
        requirements: data.InstanceRequirements,
        subnet: primary?.SubnetId,
        keyName: data.KeyName,
        groups: primary?.Groups ?? data.SecurityGroupIds,
      }
    );
  } catch (error) {
    if (isUnknownTemplate(error)) return undefined;
    throw error;
  }
}

export function findTypesMeeting(
  ec2: Ec2,
  InstanceRequirements: InstanceRequirementsRequest,
  architecture: string,
): Promise<string[]> {
  const input = { InstanceRequirements, ArchitectureTypes: [architecture as ArchitectureType], MaxResults: 1000 };
  return readPages(
    (NextToken) =>
      ec2.send(
        new GetInstanceTypesFromInstanceRequirementsCommand({ ...input, VirtualizationTypes: ["hvm"], NextToken }),
      ),
    ({ InstanceTypes = [] }) => InstanceTypes.flatMap(({ InstanceType }) => InstanceType ?? []),
  );
}

/** The EBS volumes that are attached to these instances now. */
export async function findVolumes(ec2: Ec2, instanceIds: readonly string[]): Promise<Volume[]> {
  const found = await where("attachment.instance-id", instanceIds, async (Filters) => {
    const volumes = await readPages(
      (NextToken) => ec2.send(new DescribeVolumesCommand({ Filters, MaxResults: 500, NextToken })),
      (answer) => answer.Volumes ?? [],
    );
    return volumes.map(({ VolumeId: id = "", Size: sizeGiB, Attachments = [] }): [string, Volume] => {
      const attachment = Attachments.find(({ InstanceId = "" }) => instanceIds.includes(InstanceId));
      const { Device: device = "", DeleteOnTermination: deleteOnTermination = false } = attachment ?? {};
      return [id, { id, device, sizeGiB, deleteOnTermination }];
    });
  });
  return [...found.values()];
}

/** Whether EC2 shows a launch specification of the fleet with no price, not even an empty one. */
export async function omitsPrices(ec2: Ec2, fleetId: string): Promise<boolean> {
  try {
    const answer = await ec2.send(new DescribeSpotFleetRequestsCommand({ SpotFleetRequestIds: [fleetId] }));
    const launches = answer.SpotFleetRequestConfigs?.[0]?.SpotFleetRequestConfig?.LaunchSpecifications ?? [];
    return launches.some(({ SpotPrice }) => SpotPrice === undefined);
  } catch (error) {
    if (meaningOf(error) === "not-found") return false;
    throw error;
  }
}
