import type { StepScalingPolicyConfiguration } from "@aws-sdk/client-application-auto-scaling";
import { expect, onTestFinished, test, vi } from "vitest";
import { createSimulator } from "../../src/simulator/index.ts";
import { nextRun } from "../../src/simulator/scaling/schedule.ts";
import { fleetConfig, GROUP, START, TEMPLATE } from "./harness.ts";
import { addressOf, CPU, LABEL, QUEUE, scalable, WEB } from "./scaling-harness.ts";

const DOWN = [{ MetricIntervalUpperBound: 0, ScalingAdjustment: -1 }];
const TIERS = [
  { MetricIntervalLowerBound: 0, MetricIntervalUpperBound: 50, ScalingAdjustment: 2 },
  { MetricIntervalLowerBound: 50, ScalingAdjustment: 35 },
];

test.each([
  ["EC2SpotFleetRequestAverageCPUUtilization", 50, undefined],
  ["EC2SpotFleetRequestAverageNetworkIn", 50_000_000, undefined],
  ["EC2SpotFleetRequestAverageNetworkOut", 50_000_000, undefined],
  ["ALBRequestCountPerTarget", 500, LABEL],
] as const)(
  "%s follows the load out in 3 minutes and in in 15",
  async (PredefinedMetricType, TargetValue, ResourceLabel) => {
    const { track, control, after } = await scalable();
    await track({ TargetValue, PredefinedMetricSpecification: { PredefinedMetricType, ResourceLabel } });
    expect(after(60)).toBe(2);
    control.setLoad("web", 2);
    expect([after(2.9), after(0.2), after(60)]).toEqual([2, 4, 4]);
    control.setLoad("web", 0.5);
    expect([after(14.9), after(0.2), after(60)]).toEqual([4, 1, 1]);
  },
);

test("an overloaded fleet reads 100%, so it doubles once a cooldown, up to its maximum", async () => {
  const { track, control, after, id } = await scalable();
  await track();
  control.setLoad(id, 100);
  expect([after(3.1), after(4.8), after(0.2), after(5), after(5), after(60)]).toEqual([4, 4, 8, 16, 20, 20]);
});

test("the load is shared by the fleets of one name, among the instances that are in service", async () => {
  const { track, control, launch, register, id, elb, runningIds, cancel, pass } = await scalable();
  const readings = () => control.scaling().alarms.map(({ value }) => value);
  await track({ DisableScaleIn: true });
  control.setLoad(id, 1);
  control.setTimings({ pendingMs: 5000 });
  const next = await launch(WEB);
  await launch();
  await register({ ...addressOf(next), MinCapacity: 1, MaxCapacity: 9 });
  await track({ DisableScaleIn: true }, "track", next);
  expect(readings()).toEqual([50, undefined]);
  pass(5000);
  expect(readings()).toEqual([25, 25]);
  await elb.deregisterTargets({ TargetGroupArn: GROUP, Targets: (await runningIds(id)).map((Id) => ({ Id })) });
  expect(readings()).toEqual([50, 50]);
  await cancel(id);
  expect(readings()).toEqual([undefined, 50]);
  expect(() => control.setLoad(id.replace(/.{12}$/, "0".repeat(12)), 1)).toThrow("no fleet");
});

test("a fleet scales out when another of its name goes away", async () => {
  const { track, control, launch, cancel, after } = await scalable();
  const other = await launch(WEB);
  await track();
  control.setLoad("web", 2);
  expect(after(30)).toBe(2);
  await cancel(other);
  expect(after(4)).toBe(4);
});

test("tracking scales in only as far as every policy agrees, and not while one lacks data", async () => {
  const { track, control, after } = await scalable({}, { TargetCapacity: 10 });
  await track();
  await track({ CustomizedMetricSpecification: QUEUE, TargetValue: 100, ScaleInCooldown: 3600 }, "queue");
  control.setLoad("web", 1);
  expect(after(60)).toBe(10);
  control.setMetric("AWS/SQS", "Depth", 70);
  expect([after(16), after(50)]).toEqual([7, 7]);
});

test.each<[StepScalingPolicyConfiguration, number, number]>([
  [{}, 99, 10],
  [{}, 100, 12],
  [{}, 150, 20],
  [{ AdjustmentType: "ExactCapacity" }, 149, 2],
  [{ AdjustmentType: "PercentChangeInCapacity" }, 100, 11],
  [{ AdjustmentType: "PercentChangeInCapacity" }, 150, 13],
  [{ AdjustmentType: "PercentChangeInCapacity", MinAdjustmentMagnitude: 5 }, 150, 15],
])("steps %j at a depth of %d take 10 units to %d", async (settings, depth, expected) => {
  const { step, alarm, control, after } = await scalable({}, { TargetCapacity: 10 });
  await alarm({ AlarmActions: [await step({ StepAdjustments: TIERS, ...settings })] });
  control.setMetric("AWS/SQS", "Depth", depth);
  expect(after(1.5)).toBe(expected);
});

test("an alarm that is set fires at once and then each minute, until its metric moves", async () => {
  const { step, alarm, control, after } = await scalable();
  await alarm({ AlarmActions: [await step({ Cooldown: 0 })] });
  control.setAlarm("deep", "ALARM");
  expect([after(0.1), after(0.8), after(0.2), after(1)]).toEqual([3, 3, 4, 5]);
  control.setMetric("AWS/SQS", "Depth", 0);
  expect([after(10), control.scaling().alarms[0]?.state]).toEqual([5, "OK"]);
});

test("in a cooldown, a larger step adds only the difference, and a scale-in waits", async () => {
  const { step, alarm, control, after, register } = await scalable();
  await register({ MaxCapacity: 99 });
  await alarm({ AlarmActions: [await step({ StepAdjustments: TIERS })] });
  const idle = { AlarmName: "idle", ComparisonOperator: "LessThanThreshold", Threshold: 10 } as const;
  await alarm({ ...idle, AlarmActions: [await step({ StepAdjustments: DOWN }, "down")] });
  control.setMetric("AWS/SQS", "Depth", 100);
  expect(after(3.5)).toBe(4);
  control.setMetric("AWS/SQS", "Depth", 200);
  expect(after(1)).toBe(37);
  control.setMetric("AWS/SQS", "Depth", 0);
  expect([after(1.5), after(4), after(1)]).toEqual([36, 36, 35]);
});

test("steps start from what is fulfilled, so a fleet in a shortage does not run away", async () => {
  const { step, alarm, control, after } = await scalable();
  await alarm({ AlarmActions: [await step({ Cooldown: 0 })] });
  control.emptyPools();
  control.setAlarm("deep", "ALARM");
  expect(after(30)).toBe(3);
  control.refillPools();
  expect(after(1.5)).toBe(4);
});

test("an alarm on a fleet's own metric, or on simple metric math, follows the dials", async () => {
  const { alarm, control, id, after } = await scalable();
  const Dimensions = [{ Name: "FleetRequestId", Value: id }];
  const stat = (Metric: object) => ({ MetricStat: { Metric, Period: 60, Stat: "Average" }, ReturnData: false });
  await alarm({
    Namespace: "AWS/EC2Spot",
    MetricName: "CPUUtilization",
    Dimensions,
    Threshold: 70,
    EvaluationPeriods: 5,
    DatapointsToAlarm: 2,
  });
  const Metrics = [
    { Id: "depth", ...stat({ Namespace: "AWS/SQS", MetricName: "Depth" }) },
    { Id: "units", ...stat({ Namespace: "AWS/EC2Spot", MetricName: "FulfilledCapacity", Dimensions }) },
    { Id: "each", Expression: "depth / units" },
  ];
  await alarm({ AlarmName: "backlog", Metrics });
  await alarm({ AlarmName: "silent", MetricName: "None", TreatMissingData: "breaching" });
  control.setLoad("web", 1.5);
  control.setMetric("AWS/SQS", "Depth", 150);
  after(2);
  expect(control.scaling().alarms.map(({ state, value }) => [state, value])).toEqual([
    ["ALARM", 75],
    ["OK", 75],
    ["ALARM", undefined],
  ]);
});

test("each direction can be suspended, and resumes by itself", async () => {
  const { track, control, after, register } = await scalable();
  await track();
  await register({ SuspendedState: { DynamicScalingOutSuspended: true } });
  control.setLoad("web", 2);
  expect(after(30)).toBe(2);
  await register({ SuspendedState: { DynamicScalingOutSuspended: false, DynamicScalingInSuspended: true } });
  expect(after(1.1)).toBe(4);
  control.setLoad("web", 0);
  expect(after(60)).toBe(4);
  await register({ SuspendedState: { DynamicScalingInSuspended: false } });
  expect(after(1.1)).toBe(1);
});

test("scheduled actions rewrite the bounds, and one that is missed while suspended is not made up for", async () => {
  const { schedule, control, after, register } = await scalable();
  await schedule();
  await schedule({
    ScheduledActionName: "night",
    Schedule: "cron(0 20 * * ? *)",
    ScalableTargetAction: { MinCapacity: 0, MaxCapacity: 0 },
  });
  await schedule({ ScalableTargetAction: { MinCapacity: 6, MaxCapacity: 9 } });
  expect([after(479), after(2), after(720), after(720)]).toEqual([2, 6, 0, 6]);
  expect(control.scaling().targets).toMatchObject([{ min: 6, max: 9 }]);
  await register({ SuspendedState: { ScheduledScalingSuspended: true } });
  after(720);
  await register({ SuspendedState: { ScheduledScalingSuspended: false } });
  expect([after(60), after(24 * 60)]).toEqual([6, 0]);
});

test.each([
  [{ schedule: "at(2030-07-01T09:00:00)", timezone: "Europe/Berlin" }, "2030-07-01T07:00"],
  [{ schedule: "at(2029-07-01T09:00:00)" }, undefined],
  [{ schedule: "rate(2 hours)" }, "2030-01-01T02:00"],
  [{ schedule: "rate(1 day)", startTime: new Date("2030-02-01T05:00Z") }, "2030-02-01T05:00"],
  [{ schedule: "cron(0/20 9 ? * 1 *)" }, "2030-01-06T09:00"],
  [{ schedule: "cron(30 9 ? * THU-FRI *)", timezone: "America/New_York" }, "2030-01-03T14:30"],
  [{ schedule: "cron(0 0 L * ? 2031)" }, "2031-01-31T00:00"],
  [{ schedule: "cron(0 0 5 * ? *)", endTime: new Date("2030-01-04") }, undefined],
])("%j next runs at %s", (timing, expected) => {
  expect(nextRun({ ...timing, putAt: START }, START)).toBe(expected && Date.parse(`${expected}Z`));
});

test.each([
  { name: "at its target", load: 4, onDemand: 0, capacity: 8 },
  { name: "held at its maximum", load: 100, onDemand: 0, capacity: 9 },
  { name: "refused by EC2", load: 0, onDemand: 3, capacity: 4 },
])("a clock runs dry once a fleet is $name", ({ load, onDemand, capacity }) => {
  vi.useFakeTimers({ now: START, loopLimit: 200 });
  onTestFinished(() => void vi.useRealTimers());
  const simulator = createSimulator({ seed: 1, timings: { scalingMinuteMs: 2000 } });
  const LaunchTemplateConfigs = [{ LaunchTemplateSpecification: TEMPLATE }];
  const config = fleetConfig({ TargetCapacity: 4, OnDemandTargetCapacity: onDemand, LaunchTemplateConfigs });
  const { SpotFleetRequestId: id = "" } = simulator.call("RequestSpotFleet", { SpotFleetRequestConfig: config });
  const address = addressOf(id);
  simulator.call("RegisterScalableTarget", { ...address, MinCapacity: 1, MaxCapacity: 9 });
  simulator.call("PutScalingPolicy", {
    ...address,
    PolicyName: "cpu",
    PolicyType: "TargetTrackingScaling",
    TargetTrackingScalingPolicyConfiguration: { TargetValue: 50, PredefinedMetricSpecification: CPU },
  });
  const idle = { ScheduledActionName: "same", Schedule: "rate(1 minute)", ScalableTargetAction: { MinCapacity: 1 } };
  simulator.call("PutScheduledAction", { ...address, ...idle });
  simulator.control.setLoad(id, load);
  vi.runAllTimers();
  expect(simulator.fleet(id)?.targetCapacity).toBe(capacity);
  expect(Date.now() - START).toBeLessThan(60_000);
});
