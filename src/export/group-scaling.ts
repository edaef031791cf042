// A fleet's policies, alarms and schedules, made anew for an Auto Scaling group.
import { distinct } from "../lib/collections.ts";
import { own, policyOf, type ScalingPolicy, type Schedule } from "../spec/index.ts";
import { schedulesFrom } from "../spec/scaling/actions.ts";
import type { Fields } from "../spec/table.ts";
import { toUnixCron } from "./cron.ts";
import { eachBlock } from "./fields.ts";
import { attributeOf, Block, type Body, type Declaration, type Expression, labeller } from "./hcl.ts";
import { alarmBody, isOwnFleet, mapMetrics, policyBody } from "./policies.ts";
import type { Loss, Rendered, Source } from "./source.ts";

/** A fleet's metrics of its instances, which a group has under the same names in `AWS/EC2`. */
const OF_INSTANCES = /^(CPUUtilization|Network(Packets)?(In|Out)|Disk(Read|Write)(Ops|Bytes)|StatusCheckFailed\w*)$/;
const OF_CAPACITY: Readonly<Record<string, string>> = {
  TargetCapacity: "GroupDesiredCapacity",
  FulfilledCapacity: "GroupInServiceCapacity",
  TerminatingCapacity: "GroupTerminatingCapacity",
};

interface Scope {
  label(name: string): string;
  groupName: Expression;
  factor: number;
}

interface Moved extends Pick<Rendered, "declarations" | "losses"> {
  /** The group's own metrics that it reads, which are off unless asked for. */
  enabledMetrics: string[];
}

export function groupScaling(
  source: Source,
  group: Omit<Declaration, "body">,
  factor: number,
): Rendered & Moved & { isScheduled: boolean } {
  const unique = labeller();
  const scope: Scope = {
    label: (name) => unique(`${group.label}_${name}`),
    groupName: attributeOf(group, "name"),
    factor,
  };
  const { policies = [], actions = [], suspended = {} } = source.scaling ?? {};
  const moved = policies.map((policy) => movePolicy(policy, scope));
  const found = schedulesFrom(actions);
  const ofActions = found.schedules.map(({ cron, timezone = "UTC", min_capacity: min, max_capacity: max }) => {
    return { cron, timezone, min, max };
  });
  const schedules = [...policyOf(source.spec).schedules, ...ofActions];
  const scheduled = schedules.flatMap((entry, index) => scheduleOf(entry, index, scope));
  return {
    declarations: [...moved.flatMap((one) => one.declarations), ...scheduled],
    enabledMetrics: distinct(moved.flatMap((one) => one.enabledMetrics)),
    isScheduled: scheduled.length > 0,
    losses: [
      ...moved.flatMap((one) => one.losses),
      ...found.problems.map((problem) => ({ path: "schedules", reason: `${problem}.` })),
      ...schedules
        .filter(({ cron }) => !toUnixCron(cron))
        .map(({ cron }) => ({
          path: "schedules[].cron",
          reason: `A group takes plain cron, so "${cron}" is left out.`,
        })),
    ],
    notes: [
      Object.values(suspended).includes(true) && "Some of the fleet's scaling is suspended. The group's is not.",
      policies.length > 0 &&
        "While the fleet and the group both run, both scale, each on its own share of the load. A group's policies have no cooldown.",
    ].filter((note) => typeof note === "string"),
  };
}

function movePolicy({ name, definition, alarms }: ScalingPolicy, scope: Scope): Moved {
  const [enabledMetrics, missing]: [string[], string[]] = [[], []];
  const ofGroup = (fields: Fields): Fields =>
    mapMetrics(fields, (metric) => {
      if (!metric.Dimensions.some(isOwnFleet)) return metric;
      const metricName = String(metric.MetricName);
      const ofCapacity = own(OF_CAPACITY, metricName);
      const isWhole = metric.Namespace === "AWS/EC2Spot" && metric.Dimensions.length === 1;
      if (!isWhole || !(ofCapacity || OF_INSTANCES.test(metricName))) missing.push(metricName);
      if (ofCapacity) enabledMetrics.push(ofCapacity);
      const Dimensions = [{ Name: "AutoScalingGroupName", Value: scope.groupName }];
      const Namespace = ofCapacity ? "AWS/AutoScaling" : "AWS/EC2";
      return { ...metric, Namespace, MetricName: ofCapacity ?? metricName, Dimensions };
    });
  const { TargetTrackingScalingPolicyConfiguration: tracking, StepScalingPolicyConfiguration: steps } =
    ofGroup(definition);
  const policy = {
    type: "aws_autoscaling_policy",
    label: scope.label(name),
    body: {
      name,
      autoscaling_group_name: scope.groupName,
      policy_type: definition.PolicyType,
      ...(tracking ? trackingBody(tracking as Fields) : steppingBody(steps as Fields, scope.factor)),
    },
  };
  const firing = alarms.map((alarm) => {
    const label = scope.label(`${name}_alarm`);
    const body = alarmBody(label.slice(0, 255), ofGroup(alarm.definition), attributeOf(policy, "arn"));
    return { type: "aws_cloudwatch_metric_alarm", label, body };
  });
  const lost = (reason: string): Loss[] => [{ path: "autoscaling", reason }];
  if (missing.length > 0) {
    const reason = `The policy ${name} is left out: a group has no metric like the fleet's ${distinct(missing).join(", ")}.`;
    return { declarations: [], enabledMetrics: [], losses: lost(reason) };
  }
  const isRescaled = enabledMetrics.length > 0 && scope.factor > 1;
  const losses = isRescaled ? lost(`The policy ${name} reads the capacity, whose units have changed. Adjust it.`) : [];
  return { declarations: [policy, ...firing], enabledMetrics, losses };
}

function trackingBody({ ScaleInCooldown, ScaleOutCooldown, ...configuration }: Fields): Body {
  const body = policyBody(configuration);
  const predefined_metric_specification = eachBlock(body.predefined_metric_specification, (metric) => ({
    ...metric,
    predefined_metric_type: String(metric.predefined_metric_type).replace("EC2SpotFleetRequest", "ASG"),
  }));
  const customized_metric_specification = eachBlock(
    body.customized_metric_specification,
    ({ dimensions, ...metric }) => ({
      ...metric,
      metric_dimension: dimensions,
    }),
  );
  return {
    target_tracking_configuration: new Block({
      ...body,
      predefined_metric_specification,
      customized_metric_specification,
    }),
  };
}

function steppingBody({ Cooldown, MinAdjustmentMagnitude, ...configuration }: Fields, factor: number): Body {
  const body = policyBody(configuration);
  const perUnit = configuration.AdjustmentType === "PercentChangeInCapacity" ? 1 : factor;
  return {
    ...body,
    min_adjustment_magnitude: Number(MinAdjustmentMagnitude) * factor || undefined,
    step_adjustment: eachBlock(body.step_adjustment, (step) => ({
      ...step,
      scaling_adjustment: Number(step.scaling_adjustment) * perUnit,
    })),
  };
}

function scheduleOf(entry: Schedule, index: number, { label, groupName, factor }: Scope): Declaration[] {
  const { cron, timezone, total, min = total, max = total } = entry;
  const recurrence = toUnixCron(cron);
  if (!recurrence) return [];
  // The provider sends 0 for a size that is left out, and takes -1 to leave it as it is.
  const size = (units: number | undefined): number => (units === undefined ? -1 : units * factor);
  const name = label(`schedule_${index + 1}`);
  const body = {
    scheduled_action_name: name,
    autoscaling_group_name: groupName,
    recurrence,
    time_zone: timezone,
    min_size: size(min),
    max_size: size(max),
    desired_capacity: size(total),
  };
  return [{ type: "aws_autoscaling_schedule", label: name, body }];
}
