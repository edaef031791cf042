import type {
  PutScheduledActionCommandInput,
  RegisterScalableTargetCommandInput,
  StepScalingPolicyConfiguration,
  TargetTrackingScalingPolicyConfiguration,
} from "@aws-sdk/client-application-auto-scaling";
import type { PutMetricAlarmCommandInput } from "@aws-sdk/client-cloudwatch";
import type { SimulatorOptions } from "../../src/simulator/index.ts";
import { BALANCED, type Config, start } from "./harness.ts";

export const MINUTE = 60_000;
export const EC2 = { ServiceNamespace: "ec2" } as const;
export const CPU = { PredefinedMetricType: "EC2SpotFleetRequestAverageCPUUtilization" } as const;
export const LABEL = "app/site/0123456789abcdef/targetgroup/web/0123456789abcdef";
export const UP = [{ MetricIntervalLowerBound: 0, ScalingAdjustment: 1 }];
export const QUEUE = { Namespace: "AWS/SQS", MetricName: "Depth", Statistic: "Average" } as const;
export const WEB: Config = {
  ...BALANCED,
  TagSpecifications: [{ ResourceType: "spot-fleet-request", Tags: [{ Key: "spotkeeper:name", Value: "web" }] }],
};

export function addressOf(id: string) {
  return {
    ...EC2,
    ResourceId: `spot-fleet-request/${id}`,
    ScalableDimension: "ec2:spot-fleet-request:TargetCapacity",
  } as const;
}

/** A fleet of two, named `web` and registered with bounds of 1 and 20. */
export async function scalable(options: SimulatorOptions = {}, config: Config = {}) {
  const account = await start(options);
  const { autoscaling, cloudwatch, simulator, pass } = account;
  const id = await account.launch({ ...WEB, ...config });
  const address = addressOf(id);
  const register = (input: Partial<RegisterScalableTargetCommandInput> = {}) =>
    autoscaling.registerScalableTarget({ ...address, ...input });
  const { ScalableTargetARN: arn } = await register({ MinCapacity: 1, MaxCapacity: 20 });
  const capacity = (fleetId = id) => simulator.fleet(fleetId)?.targetCapacity;
  return {
    ...account,
    id,
    arn,
    address,
    register,
    capacity,
    /** The target capacity after so many more minutes. */
    after(minutes: number) {
      pass(minutes * MINUTE);
      return capacity();
    },
    track: (settings: Partial<TargetTrackingScalingPolicyConfiguration> = {}, PolicyName = "track", fleetId = id) =>
      autoscaling.putScalingPolicy({
        ...addressOf(fleetId),
        PolicyName,
        PolicyType: "TargetTrackingScaling",
        TargetTrackingScalingPolicyConfiguration: {
          TargetValue: 50,
          PredefinedMetricSpecification: settings.CustomizedMetricSpecification ? undefined : CPU,
          ...settings,
        },
      }),
    step: async (settings: StepScalingPolicyConfiguration = {}, PolicyName = "step") =>
      (
        await autoscaling.putScalingPolicy({
          ...address,
          PolicyName,
          StepScalingPolicyConfiguration: { AdjustmentType: "ChangeInCapacity", StepAdjustments: UP, ...settings },
        })
      ).PolicyARN as string,
    alarm: (input: Partial<PutMetricAlarmCommandInput> = {}) =>
      cloudwatch.putMetricAlarm({
        AlarmName: "deep",
        ...(input.Metrics ? {} : { ...QUEUE, Period: 60 }),
        EvaluationPeriods: 1,
        ComparisonOperator: "GreaterThanOrEqualToThreshold",
        Threshold: 100,
        ...input,
      }),
    schedule: (input: Partial<PutScheduledActionCommandInput> = {}) =>
      autoscaling.putScheduledAction({
        ...address,
        ScheduledActionName: "morning",
        Schedule: "cron(0 8 * * ? *)",
        ScalableTargetAction: { MinCapacity: 6 },
        ...input,
      }),
    activities: async () =>
      (await autoscaling.describeScalingActivities(address)).ScalingActivities?.map(
        ({ StatusCode, StatusMessage }) => `${StatusCode}: ${StatusMessage}`,
      ),
  };
}
