// What EC2 refuses at the door. The rules are those of the EC2 API reference, `SpotFleetRequestConfigData`; the
// wording is EC2's own only where a comment says so.
import type { BlockDeviceMapping, LaunchTemplateConfig } from "@aws-sdk/client-ec2";
import { isInstanceType, isWellFormed, knownZoneOf, subnetExists, zoneOf } from "../catalogue.ts";
import { Ec2Error, invalidConfig } from "../errors.ts";
import { type Launch, launchesOf, subnetsOf, zonesOf } from "../pools.ts";
import type { FleetConfig } from "../rows.ts";
import { checkTagSpecifications } from "../tags.ts";
import { findTemplate, findVersion } from "../templates.ts";
import { orNone, stableText } from "../values.ts";
import type { World } from "../world.ts";

const MAX_USER_DATA_BYTES = 16_384;
const CHOICES = {
  Type: ["maintain", "request"],
  AllocationStrategy: [
    "lowestPrice",
    "diversified",
    "capacityOptimized",
    "capacityOptimizedPrioritized",
    "priceCapacityOptimized",
  ],
  OnDemandAllocationStrategy: ["lowestPrice", "prioritized"],
  // CloudFormation's schema allows the capitalised forms, and Terraform sends them.
  ExcessCapacityTerminationPolicy: ["default", "noTermination", "Default", "NoTermination"],
  InstanceInterruptionBehavior: ["terminate", "stop", "hibernate"],
  TargetCapacityUnitType: ["units", "vcpu", "memory-mib"],
};

/** A condition that holds when the request is wrong, and what to say then. */
type Rule = readonly [broken: unknown, message: string];

function firstBroken(rules: readonly Rule[]): string | undefined {
  return rules.find(([broken]) => broken)?.[1];
}

function enforce(problem: string | undefined): void {
  if (problem) throw invalidConfig(problem);
}

function invalid(field: string): string {
  return `Parameter: SpotFleetRequestConfig.${field} is invalid.`;
}

function isBadPrice(price: string | undefined): boolean {
  return Boolean(price) && !(/^(\d+\.?\d*|\.\d+)$/.test(price ?? "") && Number(price) > 0);
}

function isCount(value: number): boolean {
  return Number.isInteger(value) && value >= 0;
}

/** The same words for a role that is wrong and one that is too new: AWS Batch user guide, "Troubleshooting". */
export function checkRole(world: World, role = ""): void {
  const delay = world.dials.roleDelays.get(role) ?? world.dials.roleDelays.get(undefined);
  if (!/^arn:aws[a-z-]*:iam::\d{12}:role\/\S+$/.test(role)) enforce(invalid("IamFleetRole"));
  if (delay && delay.until > world.time) enforce(delay.message ?? invalid("IamFleetRole"));
}

export function checkFleetConfig(world: World, config: FleetConfig): void {
  enforce(firstBroken([...fieldRules(world, config), ...combinationRules(config), ...rebalanceRules(config)]));
  checkTagSpecifications(config.TagSpecifications, "spot-fleet-request");
  for (const launch of config.LaunchSpecifications ?? []) checkTagSpecifications(launch.TagSpecifications, "instance");
  const launches = launchesOf(world, config);
  for (const launch of launches) {
    if (!launch.InstanceType === !launch.InstanceRequirements) {
      enforce("Specify either InstanceType or InstanceRequirements.");
    }
    enforce(launchProblem(world, launch));
  }
  const unit = config.TargetCapacityUnitType;
  if (unit && !launches.some((launch) => launch.InstanceRequirements)) {
    enforce("TargetCapacityUnitType can be specified only with InstanceRequirements.");
  }
  checkPools(world, launches);
}

function fieldRules(world: World, config: FleetConfig): Rule[] {
  const { TargetCapacity, OnDemandTargetCapacity = 0, LoadBalancersConfig: balancers } = config;
  return [
    ...(Object.keys(CHOICES) as (keyof typeof CHOICES)[]).map((field): Rule => {
      const value = config[field];
      return [value && !CHOICES[field].includes(value), invalid(field)];
    }),
    ...(["SpotPrice", "SpotMaxTotalPrice", "OnDemandMaxTotalPrice"] as const).map(
      (field): Rule => [isBadPrice(config[field]), invalid(field)],
    ),
    [!isCount(TargetCapacity), invalid("TargetCapacity")],
    [TargetCapacity > world.quotas.capacityPerFleet, `TargetCapacity cannot exceed ${world.quotas.capacityPerFleet}.`],
    [!isCount(OnDemandTargetCapacity), invalid("OnDemandTargetCapacity")],
    [OnDemandTargetCapacity > TargetCapacity, "OnDemandTargetCapacity cannot exceed TargetCapacity."],
    [!isCount(config.InstancePoolsToUseCount ?? 1), invalid("InstancePoolsToUseCount")],
    [(balancers?.TargetGroupsConfig?.TargetGroups?.length ?? 0) > 5, "At most 5 target groups can be attached."],
    [
      (balancers?.ClassicLoadBalancersConfig?.ClassicLoadBalancers?.length ?? 0) > 5,
      "At most 5 load balancers can be attached.",
    ],
  ];
}

function combinationRules(config: FleetConfig): Rule[] {
  const { LaunchSpecifications: inline, LaunchTemplateConfigs: templates, ValidFrom, ValidUntil } = config;
  const oneTime = config.Type === "request";
  const strategy = config.AllocationStrategy || "lowestPrice";
  return [
    [!inline === !templates, "Specify either LaunchSpecifications or LaunchTemplateConfigs."],
    [inline && config.OnDemandTargetCapacity, "On-Demand capacity requires LaunchTemplateConfigs."],
    [inline && strategy === "capacityOptimizedPrioritized", `${strategy} requires LaunchTemplateConfigs.`],
    [
      (config.InstancePoolsToUseCount ?? 1) > 1 && strategy !== "lowestPrice",
      "InstancePoolsToUseCount requires lowestPrice.",
    ],
    [templates?.some((each) => !each.LaunchTemplateSpecification?.Version), "A launch template needs a Version."],
    [oneTime && config.TargetCapacity === 0, "A TargetCapacity of 0 requires the type maintain."],
    [oneTime && config.InstanceInterruptionBehavior === "stop", "The behavior stop requires the type maintain."],
    [oneTime && config.ReplaceUnhealthyInstances, "ReplaceUnhealthyInstances requires the type maintain."],
    [ValidFrom && ValidUntil && ValidUntil <= ValidFrom, "ValidUntil must be later than ValidFrom."],
  ];
}

function rebalanceRules(config: FleetConfig): Rule[] {
  const { ReplacementStrategy: strategy, TerminationDelay: delay } =
    config.SpotMaintenanceStrategies?.CapacityRebalance ?? {};
  const terminates = strategy === "launch-before-terminate";
  return [
    [strategy && strategy !== "launch" && !terminates, invalid("SpotMaintenanceStrategies")],
    [strategy && config.Type === "request", "Capacity rebalancing requires the type maintain."],
    [terminates !== (delay !== undefined), "TerminationDelay goes with launch-before-terminate, and only with it."],
    [delay !== undefined && (delay < 120 || delay > 7200), "TerminationDelay must be between 120 and 7200 seconds."],
  ];
}

/** Refuses a template or a version that a write cannot see, and gives each config's template id. */
export function acceptTemplates(world: World, configs: LaunchTemplateConfig[] | undefined): string[] | undefined {
  try {
    return configs?.map(({ LaunchTemplateSpecification: reference = {} }) => {
      const template = findTemplate(world, reference, "write");
      findVersion(world, template, reference.Version || "$Default", "write");
      return template.id;
    });
  } catch (error) {
    throw error instanceof Ec2Error && world.behaviour.unknownTemplateCode === "fleet"
      ? invalidConfig(error.message)
      : error;
  }
}

/** Also holds for the launch specification of a single Spot request. */
export function launchProblem(world: World, launch: Launch): string | undefined {
  const { ImageId = "", InstanceType, InstanceRequirements: requirements } = launch;
  const interfaces = launch.templateTags ? [] : (launch.NetworkInterfaces ?? []);
  const subnets = subnetsOf(launch);
  const zones = zonesOf(world, launch);
  const misplaced = subnets.find((id) => zones.length > 0 && !zones.includes(knownZoneOf(world, id) ?? zones[0] ?? ""));
  return firstBroken([
    [!isWellFormed("ami", ImageId) && !ImageId.startsWith("resolve:ssm:"), `Invalid image id: "${ImageId}"`],
    [InstanceType && !isInstanceType(InstanceType), `Invalid instance type: ${InstanceType}`],
    [
      requirements && !(requirements.VCpuCount && requirements.MemoryMiB),
      "InstanceRequirements needs VCpuCount and MemoryMiB.",
    ],
    [
      requirements?.AllowedInstanceTypes && requirements.ExcludedInstanceTypes,
      "Instance types can be allowed or excluded, not both.",
    ],
    [isBadPrice(launch.SpotPrice), `Invalid SpotPrice: ${launch.SpotPrice}`],
    [!((launch.WeightedCapacity ?? 1) >= 0.001), "WeightedCapacity must be at least 0.001."],
    ...userDataRules(launch.UserData),
    [
      !launch.templateTags && launch.Placement?.Tenancy === "host",
      "The tenancy host is not supported for Spot Instances.",
    ],
    [interfaces.some((each) => each.DeviceIndex === undefined), "Each network interface requires a device index."],
    // EC2's words, from the Distributed-CellProfiler guide and terraform-provider-aws#30751.
    [subnets.some((id) => !subnetExists(world, id)), "One of the provided subnets was not valid."],
    [misplaced, `The specified Subnet: ${misplaced} cannot be used with the specified Availability Zone: ${zones}.`],
    ...deviceRules(launch.BlockDeviceMappings ?? []),
  ]);
}

function userDataRules(userData = ""): Rule[] {
  return [
    [userData.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(userData), "Invalid BASE64 encoding of user data."],
    [
      Buffer.byteLength(userData, "base64") > MAX_USER_DATA_BYTES,
      `User data is limited to ${MAX_USER_DATA_BYTES} bytes.`,
    ],
  ];
}

export function userDataProblem(userData: string | undefined): string | undefined {
  return firstBroken(userDataRules(userData));
}

function deviceRules(devices: readonly BlockDeviceMapping[]): Rule[] {
  const names = devices.map((device) => device.DeviceName);
  return [
    [names.some((name) => !name), "Each block device mapping requires a device name."],
    [new Set(names).size < names.length, "A device name is used in more than one block device mapping."],
    [devices.some(({ Ebs }) => Ebs?.SnapshotId && Ebs.Encrypted), "Encrypted cannot be specified with SnapshotId."],
  ];
}

function checkPools(world: World, launches: readonly Launch[]): void {
  const pools = launches.flatMap((launch) => {
    const subnets = subnetsOf(launch);
    const what = [launch.InstanceType || stableText(launch.InstanceRequirements, false), launch.ImageId];
    const template = launch.templateTags?.map(({ Value }) => Value) ?? [];
    const places = orNone(subnets.length > 0 ? subnets : zonesOf(world, launch));
    return places.map((place) => [...what, ...template, place ?? "any zone"].join(", "));
  });
  const { poolsPerFleet } = world.quotas;
  if (pools.length > poolsPerFleet) enforce(`A fleet can have at most ${poolsPerFleet} capacity pools.`);
  const repeated = pools.find((pool, index) => pools.indexOf(pool) !== index);
  // Older versions of Terraform's provider looked for these opening words.
  if (repeated && world.behaviour.refuseDuplicatePools) enforce(`Duplicate: Parameter combination ${repeated}`);
  if (!world.behaviour.refuseSubnetsSharingZone) return;
  const subnets = [...new Set(launches.flatMap(subnetsOf))];
  if (new Set(subnets.map((id) => zoneOf(world, id))).size < subnets.length) {
    enforce("A fleet can have at most one subnet in each Availability Zone.");
  }
}
