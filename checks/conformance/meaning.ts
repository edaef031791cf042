// What a request means to AWS, going by the API reference. It shares nothing with src/spec, which it judges.

/** Values that ask for the same as leaving the field out. */
const DEFAULTS: Record<string, unknown> = {
  AllocationStrategy: "lowestPrice",
  BareMetal: "excluded",
  BurstablePerformance: "excluded",
  EbsOptimized: false,
  Enabled: false,
  ExcessCapacityTerminationPolicy: "default",
  InstanceInterruptionBehavior: "terminate",
  InstancePoolsToUseCount: 1,
  LocalStorage: "included",
  Min: 0,
  OnDemandAllocationStrategy: "lowestPrice",
  OnDemandTargetCapacity: 0,
  ReplaceUnhealthyInstances: false,
  TargetCapacityUnitType: "units",
  Tenancy: "default",
  TerminateInstancesWithExpiration: false,
  WeightedCapacity: 1,
  // Application Auto Scaling and CloudWatch.
  ActionsEnabled: true,
  Cooldown: 300,
  DisableScaleIn: false,
  DynamicScalingInSuspended: false,
  DynamicScalingOutSuspended: false,
  MetricAggregationType: "Average",
  ReturnData: true,
  ScaleInCooldown: 300,
  ScaleOutCooldown: 300,
  ScheduledScalingSuspended: false,
  TreatMissingData: "missing",
};

/** AWS's lists are sets. These fields tell one member from another. */
const IDENTITY =
  "Key DeviceName InstanceType SubnetId AvailabilityZone LaunchTemplateId LaunchTemplateName Name Arn GroupId ResourceType Id ScalingAdjustment".split(
    " ",
  );

type Leaves = Map<string, unknown>;

export interface Difference {
  path: string;
  terraform: unknown;
  ours: unknown;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !(value instanceof Date);
}

function labelOf(member: unknown): string {
  if (!isObject(member)) return String(member);
  const parts = [member, member.Placement, member.LaunchTemplateSpecification].filter(isObject);
  return parts.flatMap((part) => IDENTITY.flatMap((field) => part[field] || [])).join(" ");
}

/** A comma list of subnets stands for one member each. */
function oneSubnetEach(member: unknown): unknown[] {
  if (!isObject(member) || typeof member.SubnetId !== "string") return [member];
  return member.SubnetId.split(",").map((subnet) => ({ ...member, SubnetId: subnet.trim() }));
}

function scalar(field: string, value: unknown): unknown {
  if (value instanceof Date) return value.toISOString();
  if (field.endsWith("Price")) return Number(value);
  return field === "ExcessCapacityTerminationPolicy" ? String(value).toLowerCase() : value;
}

function collect(leaves: Leaves, path: string, field: string, value: unknown): Leaves {
  if (Array.isArray(value)) {
    for (const member of value.flatMap(oneSubnetEach)) {
      const at = `${path}[${labelOf(member)}]`;
      // Counted, so that a member sent twice is a difference.
      leaves.set(at, Number(leaves.get(at) ?? 0) + 1);
      if (isObject(member)) collect(leaves, at, field, member);
    }
  } else if (isObject(value)) {
    for (const [key, inner] of Object.entries(value)) collect(leaves, `${path}.${key}`, key, inner);
  } else if (value !== undefined && value !== "" && field !== "ClientToken") {
    const meaning = scalar(field, value);
    if (meaning !== DEFAULTS[field]) leaves.set(path, meaning);
  }
  return leaves;
}

export function differences(terraformRequest: unknown, ourRequest: unknown): Difference[] {
  const theirs = collect(new Map(), "", "", terraformRequest);
  const ours = collect(new Map(), "", "", ourRequest);
  return [...new Set([...theirs.keys(), ...ours.keys()])]
    .map((path) => ({ path, terraform: theirs.get(path), ours: ours.get(path) }))
    .filter((each) => each.terraform !== each.ours);
}
