// Application Auto Scaling user guide, "Target tracking scaling policies": such a policy makes and removes its own alarms.
import type { TargetTrackingScalingPolicyConfiguration as Tracking } from "@aws-sdk/client-application-auto-scaling";
import type { StandardUnit } from "@aws-sdk/client-cloudwatch";
import type { World } from "../world.ts";
import { alarmsOf, deleteAlarm, putAlarm } from "./alarms.ts";
import { groupLabelIn } from "./names.ts";
import type { AlarmDefinition, PolicyRow } from "./rows.ts";

export const REQUEST_COUNT = "ALBRequestCountPerTarget";
export const FLEET_METRICS = new Map<string | undefined, string>([
  ["EC2SpotFleetRequestAverageCPUUtilization", "CPUUtilization"],
  ["EC2SpotFleetRequestAverageNetworkIn", "NetworkIn"],
  ["EC2SpotFleetRequestAverageNetworkOut", "NetworkOut"],
]);

const HIGH = { label: "AlarmHigh", share: 1, periods: 3, operator: "GreaterThanThreshold" } as const;
const LOW = { label: "AlarmLow", share: 0.9, periods: 15, operator: "LessThanThreshold" } as const;

export function policiesOf(world: World, resourceId: string): PolicyRow[] {
  return world.policies.withPrefix(`${resourceId}/`);
}

function metricOf(tracking: Tracking, fleetId: string): Partial<AlarmDefinition> {
  const { CustomizedMetricSpecification: custom, PredefinedMetricSpecification: predefined } = tracking;
  if (custom?.Metrics) {
    const Metrics = custom.Metrics.map(({ MetricStat: stat, ...query }) => ({
      ...query,
      MetricStat: stat && { ...stat, Unit: stat.Unit as StandardUnit | undefined, Period: 60 },
    }));
    return { Metrics };
  }
  if (custom) return { ...custom, Metrics: undefined, Unit: custom.Unit as StandardUnit | undefined, Period: 60 };
  const MetricName = FLEET_METRICS.get(predefined?.PredefinedMetricType);
  if (MetricName) {
    const Dimensions = [{ Name: "FleetRequestId", Value: fleetId }];
    return { Namespace: "AWS/EC2Spot", MetricName, Dimensions, Statistic: "Average", Period: 60 };
  }
  const label = predefined?.ResourceLabel ?? "";
  const Dimensions = [
    { Name: "LoadBalancer", Value: label.split("/targetgroup/")[0] },
    { Name: "TargetGroup", Value: groupLabelIn(label) },
  ];
  return {
    Namespace: "AWS/ApplicationELB",
    MetricName: "RequestCountPerTarget",
    Dimensions,
    Statistic: "Sum",
    Period: 60,
  };
}

function deleteOwnAlarms(world: World, { arn }: PolicyRow): void {
  for (const { owner, definition } of alarmsOf(world, arn)) {
    if (owner?.policyArn === arn) deleteAlarm(world, definition.AlarmName);
  }
}

/** The new alarms have new names and no history, even if the policy is as it was. */
export function renewAlarms(world: World, policy: PolicyRow, fleetId: string): void {
  deleteOwnAlarms(world, policy);
  const { tracking, resourceId, arn } = policy;
  if (!tracking) return;
  for (const { label, share, periods, operator } of tracking.DisableScaleIn ? [HIGH] : [HIGH, LOW]) {
    const definition = {
      ...metricOf(tracking, fleetId),
      AlarmName: `TargetTracking-${resourceId}-${label}-${world.random.uuid()}`,
      AlarmDescription: `DO NOT EDIT OR DELETE. For TargetTrackingScaling policy ${arn}.`,
      AlarmActions: [arn],
      ComparisonOperator: operator,
      EvaluationPeriods: periods,
      Threshold: share * (tracking.TargetValue ?? 0),
    };
    putAlarm(world, definition, { policyArn: arn, fleetId });
  }
}

/** API reference, `DeleteScalingPolicy`: other people's alarms lose the action, and stay. */
export function deletePolicy(world: World, policy: PolicyRow): void {
  deleteOwnAlarms(world, policy);
  const without = (actions?: string[]): string[] | undefined => actions?.filter((arn) => arn !== policy.arn);
  for (const { definition } of alarmsOf(world, policy.arn)) {
    putAlarm(world, {
      ...definition,
      AlarmActions: without(definition.AlarmActions),
      OKActions: without(definition.OKActions),
      InsufficientDataActions: without(definition.InsufficientDataActions),
    });
  }
  world.policies.erase(policy.id);
  world.wake(policy.resourceId);
}
