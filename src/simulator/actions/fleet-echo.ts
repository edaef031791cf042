// How a fleet's configuration reads back, which is not how it was sent.
import type {
  ExcessCapacityTerminationPolicy,
  InstanceNetworkInterfaceSpecification,
  InstanceRequirements,
  LaunchTemplateConfig,
  SpotFleetLaunchSpecification,
  SpotFleetRequestConfigData,
} from "@aws-sdk/client-ec2";
import type { FleetConfig } from "../rows.ts";
import type { Behaviour } from "../settings.ts";
import { commaList, copy, copyWithoutEmptyStrings } from "../values.ts";
import type { World } from "../world.ts";

/** Polling describes one configuration over and over, and neither it nor the behaviour ever changes in place. */
const echoes = new WeakMap<FleetConfig, { behaviour: Behaviour; config: SpotFleetRequestConfigData }>();

export function echoConfig(world: World, sent: FleetConfig): SpotFleetRequestConfigData {
  const known = echoes.get(sent);
  if (known?.behaviour === world.behaviour) return known.config;
  const config = copy(respell(world, sent));
  echoes.set(sent, { behaviour: world.behaviour, config });
  return config;
}

function respell(world: World, sent: FleetConfig): SpotFleetRequestConfigData {
  const { behaviour } = world;
  const config = behaviour.keepEmptyStrings ? sent : copyWithoutEmptyStrings(sent);
  const specifications = config.LaunchSpecifications?.flatMap((each) => splitPlaces(behaviour, each));
  return {
    ...config,
    // Present in the user guide's smallest example, and in every recorded answer since 2019.
    AllocationStrategy: config.AllocationStrategy || "lowestPrice",
    OnDemandAllocationStrategy: config.OnDemandAllocationStrategy || "lowestPrice",
    OnDemandTargetCapacity: config.OnDemandTargetCapacity ?? 0,
    ReplaceUnhealthyInstances: config.ReplaceUnhealthyInstances ?? false,
    InstanceInterruptionBehavior: config.InstanceInterruptionBehavior || "terminate",
    Type: config.Type || "maintain",
    ExcessCapacityTerminationPolicy: echoPolicy(behaviour, config.ExcessCapacityTerminationPolicy),
    // Write-only in CloudFormation's schema. The fleet's tags are listed beside its configuration.
    TagSpecifications: undefined,
    // Output only, whatever was sent.
    FulfilledCapacity: undefined,
    OnDemandFulfilledCapacity: undefined,
    SpotPrice: echoPrice(behaviour, config.SpotPrice),
    SpotMaxTotalPrice: echoPrice(behaviour, config.SpotMaxTotalPrice),
    OnDemandMaxTotalPrice: echoPrice(behaviour, config.OnDemandMaxTotalPrice),
    ValidFrom: echoDate(behaviour, config.ValidFrom),
    ValidUntil: echoDate(behaviour, config.ValidUntil),
    LaunchSpecifications: echoList(behaviour, specifications)?.map((each) => echoSpecification(world, each)),
    LaunchTemplateConfigs: echoList(behaviour, config.LaunchTemplateConfigs)?.map((each) =>
      echoTemplate(behaviour, each),
    ),
  };
}

/** No order is promised. */
export function echoList<T>(behaviour: Behaviour, items: T[] | undefined): T[] | undefined {
  return behaviour.reorderLists ? items?.toReversed() : items;
}

/** Recorded answers say `Default`, which is outside the SDK's own enum. */
function echoPolicy(behaviour: Behaviour, policy = ""): ExcessCapacityTerminationPolicy {
  const keeps = behaviour.capitaliseNoTermination ? "NoTermination" : "noTermination";
  return (policy.toLowerCase() === "notermination" ? keeps : "Default") as ExcessCapacityTerminationPolicy;
}

function echoPrice({ priceFormat }: Behaviour, price: string | undefined): string | undefined {
  if (!price || priceFormat === "as-sent") return price;
  return priceFormat === "trimmed" ? String(Number(price)) : Number(price).toFixed(6);
}

/** Recorded answers have whole seconds here, though `CreateTime` has milliseconds. */
function echoDate(behaviour: Behaviour, date: Date | undefined): Date | undefined {
  return date && behaviour.truncateValidity ? new Date(Math.floor(date.getTime() / 1000) * 1000) : date;
}

/** A comma list reads back as one specification each: hashicorp/terraform#8320. */
function splitPlaces(behaviour: Behaviour, launch: SpotFleetLaunchSpecification): SpotFleetLaunchSpecification[] {
  if (!behaviour.splitCommaLists) return [launch];
  if (launch.SubnetId?.includes(",")) return commaList(launch.SubnetId).map((SubnetId) => ({ ...launch, SubnetId }));
  const { Placement } = launch;
  const field = Placement?.AvailabilityZone ? "AvailabilityZone" : "AvailabilityZoneId";
  if (!Placement?.[field]?.includes(",")) return [launch];
  return commaList(Placement[field]).map((zone) => ({ ...launch, Placement: { ...Placement, [field]: zone } }));
}

function echoSpecification(world: World, launch: SpotFleetLaunchSpecification): SpotFleetLaunchSpecification {
  const { behaviour } = world;
  const profileName = behaviour.resolveProfileNames ? launch.IamInstanceProfile?.Name : undefined;
  return {
    // Terraform saw both flags come back false: hashicorp/terraform#12437.
    ...(behaviour.fillLaunchDefaults && { EbsOptimized: false, Monitoring: { Enabled: false } }),
    ...launch,
    IamInstanceProfile: profileName ? { Arn: profileArn(world, profileName) } : launch.IamInstanceProfile,
    InstanceRequirements: echoRequirements(behaviour, launch.InstanceRequirements),
    SpotPrice: echoPrice(behaviour, launch.SpotPrice),
    SecurityGroups: echoList(behaviour, launch.SecurityGroups),
    BlockDeviceMappings: echoList(behaviour, launch.BlockDeviceMappings),
    NetworkInterfaces: echoInterfaces(behaviour, launch.NetworkInterfaces),
    TagSpecifications: behaviour.echoInstanceTags
      ? launch.TagSpecifications?.map((each) => ({ ...each, Tags: echoList(behaviour, each.Tags) }))
      : undefined,
  };
}

export function profileArn(world: World, name: string): string {
  return `arn:aws:iam::${world.accountId}:instance-profile/${name}`;
}

/** `Groups` is write-only in CloudFormation's schema. The defaults are those in the AWS CLI's example answer. */
export function echoInterfaces(
  behaviour: Behaviour,
  interfaces: InstanceNetworkInterfaceSpecification[] | undefined,
): InstanceNetworkInterfaceSpecification[] | undefined {
  const defaults = behaviour.fillLaunchDefaults && { DeleteOnTermination: false, SecondaryPrivateIpAddressCount: 0 };
  return interfaces?.map((each) => ({ ...defaults, ...each, Groups: undefined }));
}

/** The defaults are those of the EC2 API reference, `InstanceRequirements`. */
function echoRequirements(
  behaviour: Behaviour,
  sent: InstanceRequirements | undefined,
): InstanceRequirements | undefined {
  if (!sent || !behaviour.fillRequirementDefaults) return sent;
  return {
    BareMetal: "excluded",
    BurstablePerformance: "excluded",
    LocalStorage: "included",
    RequireHibernateSupport: false,
    OnDemandMaxPricePercentageOverLowestPrice: 20,
    ...(sent.MaxSpotPriceAsPercentageOfOptimalOnDemandPrice === undefined && {
      SpotMaxPricePercentageOverLowestPrice: 100,
    }),
    ...sent,
  };
}

/** `$Latest` reads back unresolved. */
function echoTemplate(behaviour: Behaviour, template: LaunchTemplateConfig): LaunchTemplateConfig {
  const overrides = template.Overrides?.flatMap((override) =>
    behaviour.splitCommaLists && override.SubnetId?.includes(",")
      ? commaList(override.SubnetId).map((SubnetId) => ({ ...override, SubnetId }))
      : [override],
  );
  return {
    ...template,
    Overrides: echoList(behaviour, overrides)?.map((override) => ({
      ...override,
      SpotPrice: echoPrice(behaviour, override.SpotPrice),
      InstanceRequirements: echoRequirements(behaviour, override.InstanceRequirements),
    })),
  };
}
