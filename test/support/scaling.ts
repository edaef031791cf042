import type { Stack } from "./fleets.ts";

export const CPU = {
  name: "cpu",
  predefined_metric_type: "EC2SpotFleetRequestAverageCPUUtilization",
  target_value: 50,
};
export const QUEUE = {
  name: "queue",
  adjustment_type: "ChangeInCapacity",
  step_adjustment: [{ metric_interval_lower_bound: 0, scaling_adjustment: 3 }],
  alarm: {
    namespace: "AWS/SQS",
    metric_name: "Depth",
    statistic: "Average",
    period: 60,
    evaluation_periods: 1,
    threshold: 100,
    comparison_operator: "GreaterThanThreshold",
  },
};

export const autoscaled = (fields: object = {}) => ({
  autoscaling: { min_capacity: 2, max_capacity: 30, target_tracking: [CPU], step_scaling: [QUEUE], ...fields },
});

export const targets = (stack: Stack) => stack.live().map(({ targetCapacity }) => targetCapacity);

export async function scale(stack: Stack, body: object, name = "web") {
  const answer = await stack.api("POST", `/fleets/${name}/scale`, body);
  if (answer.status !== 202) throw new Error(JSON.stringify(answer.body));
  return stack.settle(name);
}

export const targetOf = (id: string) =>
  ({
    ServiceNamespace: "ec2",
    ScalableDimension: "ec2:spot-fleet-request:TargetCapacity",
    ResourceId: `spot-fleet-request/${id}`,
  }) as const;

/** Scaling as Terraform leaves it: a tagged target, a step policy with an alarm that also pages, and maybe a schedule. */
export function scaleOutside({ simulator }: Stack, id: string, Schedule?: string) {
  simulator.call("RegisterScalableTarget", { ...targetOf(id), MinCapacity: 2, MaxCapacity: 20, Tags: { team: "web" } });
  const { PolicyARN = "" } = simulator.call("PutScalingPolicy", {
    ...targetOf(id),
    PolicyName: "up",
    PolicyType: "StepScaling",
    StepScalingPolicyConfiguration: {
      AdjustmentType: "ChangeInCapacity",
      StepAdjustments: [{ MetricIntervalLowerBound: 0, ScalingAdjustment: 2 }],
    },
  });
  simulator.call("PutMetricAlarm", {
    AlarmName: "busy",
    Namespace: "AWS/EC2Spot",
    MetricName: "CPUUtilization",
    Dimensions: [{ Name: "FleetRequestId", Value: id }],
    Statistic: "Average",
    Period: 60,
    EvaluationPeriods: 1,
    Threshold: 70,
    ComparisonOperator: "GreaterThanThreshold",
    AlarmActions: [PolicyARN, "arn:aws:sns:us-east-1:111122223333:pager"],
  });
  const action = { ScheduledActionName: "peak", Schedule, ScalableTargetAction: { MinCapacity: 2, MaxCapacity: 20 } };
  if (Schedule) simulator.call("PutScheduledAction", { ...targetOf(id), ...action });
}

/** The truth about each scalable target, in brief. */
export function scaling({ control }: Stack) {
  return control.scaling().targets.map(({ fleetId, min, max, suspended, policies, scheduledActions }) => ({
    fleetId,
    bounds: [min, max],
    suspended: Object.entries(suspended).flatMap(([name, is]) => (is ? name : [])),
    policies: policies.map(({ name }) => name).sort(),
    actions: scheduledActions.map(({ name }) => name),
  }));
}

/** Those that no tracking policy made. */
export const alarms = ({ control }: Stack) => control.scaling().alarms.filter(({ tracking }) => !tracking);
