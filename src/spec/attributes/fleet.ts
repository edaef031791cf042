import { block, blocks } from "../codecs/blocks.ts";
import { setOf, tags } from "../codecs/collections.ts";
import { arn, boolean, integer, oneOf, price, text } from "../codecs/scalars.ts";
import { duration } from "../codecs/time.ts";
import { tagSpecification, wrappedList } from "../ec2/lists.ts";
import { type Attributes, type Canonical, type Codec, type Fields, table } from "../table.ts";
import { isBlank } from "../values.ts";
import {
  ignoreChanges,
  interruptionBehaviour,
  MAX_CAPACITY,
  MAX_POOLS,
  MAX_REQUEST_TAGS,
  reconciliation,
  terraformOnly,
  validity,
} from "./common.ts";
import { launchTable } from "./launch.ts";
import { scaling } from "./scaling.ts";
import { templateConfigTable } from "./templates.ts";

// EC2 describes the policy as Terraform spells it, but the SDK's enum starts in lower case.
const excessPolicy: Codec<"Default" | "NoTermination"> = {
  ...oneOf("Default", "NoTermination"),
  toEc2: (policy) => (policy === "Default" ? "default" : "noTermination"),
};

const rebalanceTable = table("capacity_rebalance", {
  replacement_strategy: {
    doc: "Whether EC2 only launches a successor, or also terminates the instance at risk.",
    class: "replace",
    codec: oneOf("launch", "launch-before-terminate"),
    ec2: "ReplacementStrategy",
  },
  termination_delay: {
    doc: "Seconds between the launch and the termination. Required by `launch-before-terminate`, and only for it.",
    class: "replace",
    codec: integer(120, 7_200),
    ec2: "TerminationDelay",
  },
});

const maintenanceTable = table("spot_maintenance_strategies", {
  capacity_rebalance: {
    doc: "Replaces instances that are at risk of interruption.",
    class: "replace",
    codec: block(rebalanceTable),
    ec2: "CapacityRebalance",
  },
});

const fallbackTable = table("on_demand_fallback", {
  after: {
    doc: "How long a shortfall must last before it is covered.",
    class: "local",
    codec: duration(0),
    ec2: null,
    default: "5m",
    filled: true,
  },
  max_capacity: {
    doc: "The most units to cover with On-Demand instances.",
    class: "local",
    codec: integer(1, MAX_CAPACITY),
    ec2: null,
    required: true,
  },
});

const request = {
  iam_fleet_role: {
    doc: "The role with which EC2 launches, tags and terminates the instances.",
    class: "replace",
    codec: arn("iam", "role", ":111122223333:role/fleet-role"),
    ec2: "IamFleetRole",
    required: true,
  },
  target_capacity: {
    doc: "The units to run, the On-Demand part included. Only a `maintain` fleet may have 0.",
    class: "in-place",
    mutable: { label: "capacity", drift: "CapacityChanged" },
    codec: integer(0, MAX_CAPACITY),
    ec2: "TargetCapacity",
    required: true,
  },
  on_demand_target_capacity: {
    doc: "The part of `target_capacity` that runs On-Demand. Needs `launch_template_config`.",
    class: "in-place",
    mutable: { label: "On-Demand capacity", drift: "CapacityChanged" },
    codec: integer(0, MAX_CAPACITY),
    ec2: "OnDemandTargetCapacity",
    default: 0,
    filled: true,
    sendIf: (spec: Fields): boolean => spec.on_demand_target_capacity !== 0,
  },
  target_capacity_unit_type: {
    doc: "What the capacities count. Anything but `units` needs `instance_requirements`.",
    class: "replace",
    codec: oneOf("units", "vcpu", "memory-mib"),
    ec2: "TargetCapacityUnitType",
    default: "units",
  },
  fleet_type: {
    doc: "`maintain` replaces lost instances. `request` launches once, and EC2 cannot modify it.",
    class: "replace",
    codec: oneOf("maintain", "request"),
    ec2: "Type",
    default: "maintain",
    filled: true,
  },
  allocation_strategy: {
    doc: "How EC2 picks Spot pools. AWS recommends `priceCapacityOptimized`. `capacityOptimizedPrioritized` needs `launch_template_config`.",
    class: "replace",
    codec: oneOf(
      "lowestPrice",
      "diversified",
      "capacityOptimized",
      "capacityOptimizedPrioritized",
      "priceCapacityOptimized",
    ),
    ec2: "AllocationStrategy",
    default: "lowestPrice",
    filled: true,
  },
  instance_pools_to_use_count: {
    doc: "How many of the cheapest pools to spread over. Only with `lowestPrice`.",
    class: "replace",
    codec: integer(1),
    ec2: "InstancePoolsToUseCount",
    default: 1,
  },
  on_demand_allocation_strategy: {
    doc: "How EC2 picks On-Demand pools.",
    class: "replace",
    codec: oneOf("lowestPrice", "prioritized"),
    ec2: "OnDemandAllocationStrategy",
    default: "lowestPrice",
  },
  spot_price: {
    doc: "The most to pay per unit-hour. Unset means the On-Demand price.",
    class: "replace",
    codec: price,
    ec2: "SpotPrice",
  },
  spot_max_total_price: {
    doc: "The hourly budget for Spot instances. Launching stops there, even below the target.",
    class: "replace",
    codec: price,
    ec2: "SpotMaxTotalPrice",
  },
  on_demand_max_total_price: {
    doc: "The hourly budget for On-Demand instances.",
    class: "replace",
    codec: price,
    ec2: "OnDemandMaxTotalPrice",
  },
  excess_capacity_termination_policy: {
    doc: "Whether lowering the capacity terminates instances. `NoTermination` needs a `maintain` fleet.",
    class: "in-place",
    // EC2 does not say which policy applies to a modify call that leaves it out.
    mutable: { label: "excess policy", drift: "PolicyChanged", alwaysSent: true },
    codec: excessPolicy,
    ec2: "ExcessCapacityTerminationPolicy",
    default: "Default",
    filled: true,
    sendIf: (spec: Fields): boolean => spec.fleet_type === "maintain",
  },
  instance_interruption_behaviour: {
    doc: "What happens to an interrupted instance. `stop` needs a `maintain` fleet.",
    class: "replace",
    codec: interruptionBehaviour,
    ec2: "InstanceInterruptionBehavior",
    default: "terminate",
    filled: true,
    spellings: {
      instance_interruption_behavior: {
        doc: "The same as `instance_interruption_behaviour`.",
        codec: interruptionBehaviour,
      },
    },
  },
  replace_unhealthy_instances: {
    doc: "Whether EC2 replaces instances that fail health checks. Needs a `maintain` fleet.",
    class: "replace",
    codec: boolean,
    ec2: "ReplaceUnhealthyInstances",
    default: false,
  },
  spot_maintenance_strategies: {
    doc: "What EC2 does about rebalance recommendations. Needs a `maintain` fleet.",
    class: "replace",
    codec: block(maintenanceTable),
    ec2: "SpotMaintenanceStrategies",
  },
  ...validity,
  terminate_instances_with_expiration: {
    doc: "Whether instances are terminated at `valid_until`.",
    class: "replace",
    codec: boolean,
    ec2: "TerminateInstancesWithExpiration",
    default: false,
  },
  terminate_instances_on_delete: {
    doc: "Whether deleting or replacing the fleet terminates its instances. Unset, it follows `terminate_instances_with_expiration` where that is written out.",
    class: "local",
    codec: boolean,
    ec2: null,
    default: true,
    filled: true,
  },
  load_balancers: {
    doc: "Names of Classic Load Balancers to register instances with.",
    class: "replace",
    codec: setOf(
      text({ pattern: "[\\w-]+", expected: "a Classic Load Balancer's name; see also target_group_arns" }),
      5,
    ),
    ec2: wrappedList("LoadBalancersConfig.ClassicLoadBalancersConfig.ClassicLoadBalancers", "Name"),
  },
  target_group_arns: {
    doc: "Target groups to register instances with.",
    class: "replace",
    codec: setOf(
      arn("elasticloadbalancing", "targetgroup", "us-east-1:111122223333:targetgroup/web/0123456789abcdef"),
      5,
    ),
    ec2: wrappedList("LoadBalancersConfig.TargetGroupsConfig.TargetGroups", "Arn"),
  },
  context: { doc: "Reserved by AWS.", class: "replace", codec: text(), ec2: "Context" },
  tags: {
    doc: "Tags for the fleet itself. EC2 does not pass them on to instances.",
    class: "in-place",
    codec: tags(MAX_REQUEST_TAGS),
    ec2: tagSpecification("spot-fleet-request"),
    default: {},
    filled: true,
  },
} satisfies Attributes;

const pools = {
  launch_specification: {
    doc: "What to launch, one entry per pool. Give this or `launch_template_config`.",
    class: "replace",
    codec: blocks(launchTable, MAX_POOLS),
    ec2: "LaunchSpecifications",
  },
  launch_template_config: {
    doc: "Launch templates and their pools. An edit affects later launches, and running instances as `rollout.refresh_instances` says. Switching to or from `launch_specification` replaces the fleet.",
    class: "in-place",
    mutable: { label: "launch templates", drift: "TemplatesChanged" },
    codec: blocks(templateConfigTable, MAX_POOLS),
    ec2: "LaunchTemplateConfigs",
  },
} satisfies Attributes;

const fleet = {
  ...request,
  ...reconciliation,
  ignore_changes: ignoreChanges(
    "In-place fields that someone else owns, such as `target_capacity` beside a scaler that the spec does not declare.",
    { ...request, ...pools },
  ),
  draining_timeout: {
    doc: "How long an instance is given to drain before it is ended, in place of its load balancers' own delay. A delete drains only if this is set. Needs a load balancer or `ecs_cluster`.",
    class: "local",
    codec: duration(0),
    ec2: null,
  },
  on_demand_fallback: {
    doc: "Covers a lasting Spot shortfall with On-Demand capacity, and hands it back when Spot returns. Needs `launch_template_config` and a `maintain` fleet; not with `NoTermination`, nor with a capacity in `ignore_changes` that `autoscaling` does not own.",
    class: "local",
    codec: block(fallbackTable),
    ec2: null,
  },
  ...scaling,
  ...pools,
} satisfies Attributes;

export type FleetSpec = Canonical<typeof fleet>;

export const fleetTable = table("fleet", fleet, {
  refused: terraformOnly,
  outputOnly: ["ClientToken", "FulfilledCapacity", "OnDemandFulfilledCapacity"],
  derive(written): void {
    written.terminate_instances_on_delete ??= written.terminate_instances_with_expiration;
    const rollout = written.rollout as Fields | undefined;
    if (rollout?.refresh_instances !== refreshesByDefault(written)) return;
    delete rollout.refresh_instances;
    if (isBlank(rollout)) written.rollout = undefined;
  },
});

/** Whether `rollout.refresh_instances` is on when it is not written. Also takes a spec that is still being read. */
export function refreshesByDefault(spec: Fields): boolean {
  const configs = (spec.launch_template_config ?? []) as Fields[];
  const canBatch = spec.fleet_type !== "request" && spec.terminate_instances_on_delete !== false;
  return canBatch && configs.some((config) => config.launch_template);
}
