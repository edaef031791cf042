// Capacity that follows demand or the clock. Within a policy, `ec2` is the name at Application Auto Scaling.
import { block, blocks } from "../codecs/blocks.ts";
import { cron, timeZone } from "../codecs/cron.ts";
import { boolean, integer, oneOf, real, text } from "../codecs/scalars.ts";
import { type Attributes, type Canonical, table } from "../table.ts";
import { MAX_CAPACITY } from "./common.ts";
import { alarmTable, customMetricTable } from "./metrics.ts";

// Application Auto Scaling's own quotas.
export const MAX_POLICIES = 50;
const MAX_STEPS = 20;
export const MAX_SCHEDULES = 200;

const local = { class: "local" } as const;
const capacity = { ...local, codec: integer(0, MAX_CAPACITY), ec2: null } as const;
const cooldown = { ...local, codec: integer(0), default: 300, sendDefault: true } as const;

const name = {
  ...local,
  doc: "The policy's name at AWS. Unset, it is made from the metric's.",
  codec: text({ pattern: "[ -~]{1,256}", expected: "at most 256 ASCII characters" }),
  ec2: null,
};

const IMPLIED = "is implied; remove it";
const UNWRAP = "is not needed: write its fields directly in the policy";
const refused = {
  policy_type: IMPLIED,
  resource_id: IMPLIED,
  scalable_dimension: IMPLIED,
  service_namespace: IMPLIED,
  target_tracking_scaling_policy_configuration: UNWRAP,
  step_scaling_policy_configuration: UNWRAP,
};

const tracking = {
  name,
  predefined_metric_type: {
    ...local,
    doc: "The metric to track. Give this or `customized_metric_specification`. It may also stand, with `resource_label`, inside `predefined_metric_specification`.",
    codec: oneOf(
      "EC2SpotFleetRequestAverageCPUUtilization",
      "EC2SpotFleetRequestAverageNetworkIn",
      "EC2SpotFleetRequestAverageNetworkOut",
      "ALBRequestCountPerTarget",
    ),
    ec2: "PredefinedMetricSpecification.PredefinedMetricType",
  },
  resource_label: {
    ...local,
    doc: "For `ALBRequestCountPerTarget`: the ends of the ARNs of the load balancer and of one of `target_group_arns`.",
    codec: text({
      pattern: "app/[\\w-]+/\\w+/targetgroup/[\\w-]+/\\w+",
      expected: "the ends of two ARNs, such as app/web/0123456789abcdef/targetgroup/web/0123456789abcdef",
    }),
    ec2: "PredefinedMetricSpecification.ResourceLabel",
  },
  customized_metric_specification: {
    ...local,
    doc: "Any other metric. It should fall as the capacity rises.",
    codec: block(customMetricTable),
    ec2: "CustomizedMetricSpecification",
  },
  target_value: { ...local, doc: "Where to keep the metric.", codec: real, ec2: "TargetValue", required: true },
  disable_scale_in: {
    ...local,
    doc: "Whether this policy only adds capacity.",
    codec: boolean,
    ec2: "DisableScaleIn",
    default: false,
    sendDefault: true,
  },
  scale_in_cooldown: { ...cooldown, doc: "Seconds from one scale-in to the next.", ec2: "ScaleInCooldown" },
  scale_out_cooldown: {
    ...cooldown,
    doc: "Seconds that a scale-out is given to take effect.",
    ec2: "ScaleOutCooldown",
  },
} satisfies Attributes;

export type TrackingSpec = Canonical<typeof tracking>;
export const trackingTable = table("target_tracking", tracking, {
  refused,
  wrapper: { name: "predefined_metric_specification", holds: ["predefined_metric_type", "resource_label"] },
});

const stepTable = table("step_adjustment", {
  metric_interval_lower_bound: {
    ...local,
    doc: "Where the step starts, counted from the alarm's threshold. Unset means no limit.",
    codec: real,
    ec2: "MetricIntervalLowerBound",
  },
  metric_interval_upper_bound: {
    ...local,
    doc: "Where it ends. Unset means no limit.",
    codec: real,
    ec2: "MetricIntervalUpperBound",
  },
  scaling_adjustment: {
    ...local,
    doc: "The change, or the new capacity. A negative change scales in.",
    codec: integer(-MAX_CAPACITY, MAX_CAPACITY),
    ec2: "ScalingAdjustment",
    required: true,
  },
});

const stepping = {
  name,
  alarm: { ...local, doc: "The alarm that fires the policy.", codec: block(alarmTable), ec2: null, required: true },
  adjustment_type: {
    ...local,
    doc: "What `scaling_adjustment` means.",
    codec: oneOf("ChangeInCapacity", "PercentChangeInCapacity", "ExactCapacity"),
    ec2: "AdjustmentType",
    required: true,
  },
  step_adjustment: {
    ...local,
    doc: "What to do, by the size of the breach. Steps must not overlap or leave a gap.",
    codec: blocks(stepTable, MAX_STEPS),
    ec2: "StepAdjustments",
    required: true,
  },
  min_adjustment_magnitude: {
    ...local,
    doc: "The fewest units that `PercentChangeInCapacity` moves.",
    codec: integer(0, MAX_CAPACITY),
    ec2: "MinAdjustmentMagnitude",
    default: 0,
  },
  metric_aggregation_type: {
    ...local,
    doc: "How the latest data points are combined to choose a step.",
    codec: oneOf("Average", "Minimum", "Maximum"),
    ec2: "MetricAggregationType",
    default: "Average",
    sendDefault: true,
  },
  cooldown: { ...cooldown, doc: "Seconds that a step is given to take effect.", ec2: "Cooldown" },
} satisfies Attributes;

export type SteppingSpec = Canonical<typeof stepping>;
export const steppingTable = table("step_scaling", stepping, { refused });

const autoscaling = {
  min_capacity: { ...capacity, doc: "The fewest units. At least `on_demand_target_capacity`.", required: true },
  max_capacity: { ...capacity, doc: "The most units.", required: true },
  target_tracking: {
    ...local,
    doc: "Policies that keep a metric at a value.",
    codec: blocks(trackingTable, MAX_POLICIES),
    ec2: null,
  },
  step_scaling: {
    ...local,
    doc: "Policies that an alarm fires.",
    codec: blocks(steppingTable, MAX_POLICIES),
    ec2: null,
  },
} satisfies Attributes;

export type AutoscalingSpec = Canonical<typeof autoscaling>;

const schedule = {
  cron: {
    ...local,
    doc: "Minute, hour, day, month and weekday, such as `0 8 * * MON-FRI`, which is also how `0 8 * * 1-5` is shown. A time that the clocks skip fires as they jump, and one that they repeat fires the first time.",
    codec: cron,
    ec2: null,
    required: true,
  },
  timezone: { ...local, doc: "An IANA name, such as `Europe/Berlin`.", codec: timeZone, ec2: null, default: "UTC" },
  target_capacity: { ...capacity, doc: "The units to run from then on. Not with `autoscaling`." },
  min_capacity: { ...capacity, doc: "With `autoscaling`: the fewest units from then on. Unset, it is its own." },
  max_capacity: { ...capacity, doc: "With `autoscaling`: the most units from then on. Unset, it is its own." },
} satisfies Attributes;

export type ScheduleSpec = Canonical<typeof schedule>;

export const scaling = {
  autoscaling: {
    ...local,
    doc: "Has Application Auto Scaling set the capacity. `target_capacity` is then only the first fleet's starting size. Needs a `maintain` fleet.",
    codec: block(table("autoscaling", autoscaling)),
    ec2: null,
  },
  schedules: {
    ...local,
    doc: "Capacity by the clock. The entry that fired last is in force, however long ago; of two in one minute, the larger. Needs a `maintain` fleet.",
    codec: blocks(table("schedules", schedule), MAX_SCHEDULES),
    ec2: null,
  },
} satisfies Attributes;

export type ScalingFields = Canonical<typeof scaling>;
