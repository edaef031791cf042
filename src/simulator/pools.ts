// Turns launch specifications, templates and overrides into pools.
import type {
  LaunchTemplateConfig,
  LaunchTemplateOverrides,
  RequestSpotLaunchSpecification,
  SpotFleetLaunchSpecification,
} from "@aws-sdk/client-ec2";
import { defaultSubnetOf, hardwareOf, knownZoneOf, typesMeeting, zoneOf, zoneWithId } from "./catalogue.ts";
import type { FleetConfig, FleetRow, Machine, Pool, Tag } from "./rows.ts";
import { tagsFor } from "./tags.ts";
import { PUBLIC_ADDRESS_FLAW, readAtLaunch } from "./template-launch.ts";
import { commaList, orNone } from "./values.ts";
import type { World } from "./world.ts";

export const DEFAULT_GROUP = "sg-0defa000000000000";

export function groupNameOf(id: string): string {
  return id === DEFAULT_GROUP ? "default" : id.replace("sg-", "group-");
}

/** A launch specification, or a template and one override written as if they were one. */
export interface Launch extends SpotFleetLaunchSpecification {
  priority?: number;
  templateTags?: Tag[];
  volumeTags?: Tag[];
  metadataOptions?: Machine["metadataOptions"];
  flaw?: string;
  onDemandFlaw?: string;
}

export function launchesOf(world: World, config: FleetConfig): Launch[] {
  return (
    config.LaunchSpecifications ??
    (config.LaunchTemplateConfigs ?? []).flatMap((template) =>
      orNone(template.Overrides ?? []).map((override) => launchOfTemplate(world, template, override)),
    )
  );
}

/** `$Latest` is resolved anew at every launch. */
function launchOfTemplate(world: World, config: LaunchTemplateConfig, override: LaunchTemplateOverrides = {}): Launch {
  const { templateId, number, data, flaw, onDemandFlaw } = readAtLaunch(
    world,
    config.LaunchTemplateSpecification ?? {},
  );
  const [primary] = data.NetworkInterfaces ?? [];
  const hardware = override.InstanceType || override.InstanceRequirements ? override : data;
  const placement = override.AvailabilityZone || override.AvailabilityZoneId ? override : data.Placement;
  return {
    ImageId: data.ImageId,
    InstanceType: hardware.InstanceType,
    InstanceRequirements: hardware.InstanceRequirements,
    Placement: { AvailabilityZone: placement?.AvailabilityZone, AvailabilityZoneId: placement?.AvailabilityZoneId },
    SubnetId: override.SubnetId || primary?.SubnetId,
    NetworkInterfaces: primary && [{ AssociatePublicIpAddress: primary.AssociatePublicIpAddress }],
    SecurityGroups: (primary?.Groups ?? data.SecurityGroupIds)?.map((GroupId) => ({ GroupId })),
    BlockDeviceMappings: data.BlockDeviceMappings,
    IamInstanceProfile: data.IamInstanceProfile,
    KeyName: data.KeyName,
    UserData: data.UserData,
    Monitoring: data.Monitoring,
    EbsOptimized: data.EbsOptimized,
    SpotPrice: override.SpotPrice,
    WeightedCapacity: override.WeightedCapacity,
    TagSpecifications: [{ ResourceType: "instance", Tags: tagsFor(data.TagSpecifications, "instance") }],
    priority: override.Priority,
    metadataOptions: data.MetadataOptions,
    flaw,
    onDemandFlaw,
    volumeTags: tagsFor(data.TagSpecifications, "volume"),
    templateTags: [
      { Key: "aws:ec2launchtemplate:id", Value: templateId },
      { Key: "aws:ec2launchtemplate:version", Value: String(number) },
    ],
  };
}

export function launchOfSpotRequest(specification: RequestSpotLaunchSpecification): Launch {
  const groups = specification.SecurityGroupIds ?? specification.SecurityGroups;
  return { ...specification, SecurityGroups: groups?.map((GroupId) => ({ GroupId })) };
}

export function subnetsOf(launch: Launch): string[] {
  return commaList(launch.SubnetId || launch.NetworkInterfaces?.[0]?.SubnetId);
}

export function zonesOf(world: World, launch: Launch): string[] {
  const byId = commaList(launch.Placement?.AvailabilityZoneId).map((zoneId) => zoneWithId(world, zoneId));
  return [...commaList(launch.Placement?.AvailabilityZone), ...byId];
}

function placesOf(world: World, launch: Launch): { subnetId: string; zone: string }[] {
  const subnets = subnetsOf(launch);
  const zones = zonesOf(world, launch);
  if (subnets.length > 0) {
    return subnets.map((id) => ({ subnetId: id, zone: knownZoneOf(world, id) ?? zones[0] ?? zoneOf(world, id) }));
  }
  const anywhere = [..."abc"].map((letter) => world.region + letter);
  return (zones.length > 0 ? zones : anywhere).map((zone) => ({ subnetId: defaultSubnetOf(zone), zone }));
}

/** Layouts that a fleet accepts and cannot launch: hashicorp/terraform#12038, terraform-provider-aws#4265. */
function networkFlawOf(launch: Launch): string | undefined {
  const interfaces = launch.NetworkInterfaces;
  if (!interfaces || launch.templateTags) return undefined;
  const mixed = launch.SubnetId ? "subnet ID" : launch.SecurityGroups ? "security groups" : undefined;
  if (mixed) return `Network interfaces and an instance-level ${mixed} may not be specified on the same request`;
  const list = interfaces.find(({ SubnetId }) => SubnetId?.includes(","));
  if (list) return `The subnet ID '${list.SubnetId}' does not exist`;
  if (interfaces.length > 1 && interfaces.some((each) => each.AssociatePublicIpAddress)) return PUBLIC_ADDRESS_FLAW;
  return undefined;
}

function weightOf(launch: Launch, instanceType: string, unit: string | undefined): number {
  if (unit === "vcpu") return hardwareOf(instanceType).vcpus;
  if (unit === "memory-mib") return hardwareOf(instanceType).memoryMiB;
  return launch.WeightedCapacity ?? 1;
}

export function poolsOfLaunch(world: World, launch: Launch, fleet: Partial<FleetConfig> = {}): Pool[] {
  const { InstanceRequirements: requirements, NetworkInterfaces: interfaces } = launch;
  const types = requirements ? typesMeeting(requirements) : [launch.InstanceType || "m1.small"];
  const groups = interfaces?.[0]?.Groups ?? launch.SecurityGroups?.flatMap((group) => group.GroupId || []);
  const maxPrice = launch.SpotPrice || fleet.SpotPrice;
  const shared = {
    // A default subnet hands out public addresses; others do not.
    publicIp: interfaces?.[0]?.AssociatePublicIpAddress ?? subnetsOf(launch).length === 0,
    devices: launch.BlockDeviceMappings ?? [],
    tags: [...tagsFor(launch.TagSpecifications, "instance"), ...(launch.templateTags ?? [])],
    volumeTags: launch.volumeTags ?? [],
    maxPrice: maxPrice ? Number(maxPrice) : undefined,
    priority: launch.priority,
    flaw: launch.flaw ?? networkFlawOf(launch),
    onDemandFlaw: launch.onDemandFlaw,
  };
  return placesOf(world, launch).flatMap(({ subnetId, zone }) =>
    types.map((instanceType) => ({
      ...shared,
      machine: {
        imageId: launch.ImageId ?? "",
        instanceType,
        subnetId,
        zone,
        groupIds: groups?.length ? groups : [DEFAULT_GROUP],
        weight: weightOf(launch, instanceType, fleet.TargetCapacityUnitType),
        userData: launch.UserData || undefined,
        keyName: launch.KeyName || undefined,
        profile: launch.IamInstanceProfile,
        monitoring: launch.Monitoring?.Enabled ?? false,
        ebsOptimized: launch.EbsOptimized ?? false,
        metadataOptions: launch.metadataOptions,
      },
    })),
  );
}

/** With ids for names, so that a new template does not stand in for a deleted one of the same name. */
function pinnedConfig({ config, templateIds }: FleetRow): FleetConfig {
  if (!templateIds) return config;
  const LaunchTemplateConfigs = config.LaunchTemplateConfigs?.map((each, index) => ({
    ...each,
    LaunchTemplateSpecification: {
      LaunchTemplateId: templateIds[index],
      Version: each.LaunchTemplateSpecification?.Version,
    },
  }));
  return { ...config, LaunchTemplateConfigs };
}

export function poolsOfFleet(world: World, fleet: FleetRow): Pool[] {
  const config = world.behaviour.fleetFollowsTemplateName ? fleet.config : pinnedConfig(fleet);
  return launchesOf(world, config).flatMap((launch) => poolsOfLaunch(world, launch, config));
}
