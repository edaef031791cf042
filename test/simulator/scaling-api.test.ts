import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { HOUR, START, start, TEMPLATE } from "./harness.ts";
import { addressOf, CPU, EC2, LABEL, MINUTE, QUEUE, scalable, UP } from "./scaling-harness.ts";

type Account = Awaited<ReturnType<typeof scalable>>;

const UNKNOWN = addressOf("sfr-00000000-0000-4000-a000-000000000000");
const BOUNDS = { MinCapacity: 1, MaxCapacity: 2 };

function steps(...intervals: [number | undefined, number | undefined][]) {
  return {
    StepAdjustments: intervals.map(([MetricIntervalLowerBound, MetricIntervalUpperBound]) => ({
      MetricIntervalLowerBound,
      MetricIntervalUpperBound,
      ScalingAdjustment: 1,
    })),
  };
}

function requests(ResourceLabel?: string) {
  return {
    PredefinedMetricSpecification: { PredefinedMetricType: "ALBRequestCountPerTarget", ResourceLabel },
  } as const;
}

test("registering moves the fleet into its bounds by a real modify, even when suspended and naming no bounds", async () => {
  const { register, ec2, id, pass, capacity, history, activities, simulator, control } = await scalable();
  await register({ MinCapacity: 5, SuspendedState: { DynamicScalingInSuspended: true } });
  expect(await activities()).toEqual([expect.stringMatching(/^InProgress/)]);
  pass(1000);
  expect([capacity(), simulator.counts.ModifySpotFleetRequest]).toEqual([5, undefined]);
  expect(await history(id)).toContainEqual(expect.stringContaining("modify_succeeded"));
  expect(await activities()).toEqual([expect.stringMatching(/^Successful/)]);

  await ec2.modifySpotFleetRequest({ SpotFleetRequestId: id, TargetCapacity: 30 });
  pass(HOUR);
  expect(capacity()).toBe(30);
  await register({ SuspendedState: { DynamicScalingOutSuspended: true } });
  pass(1000);
  expect(capacity()).toBe(20);
  expect(control.scaling().targets).toMatchObject([
    { min: 5, max: 20, suspended: { scaleIn: true, scaleOut: true, scheduled: false } },
  ]);
});

test("a modify that EC2 refuses fails as an activity, and is not tried again", async () => {
  const config = {
    TargetCapacity: 4,
    OnDemandTargetCapacity: 3,
    LaunchTemplateConfigs: [{ LaunchTemplateSpecification: TEMPLATE }],
  };
  const { register, activities, after } = await scalable({}, config);
  await register({ MaxCapacity: 2 });
  await register({ MinCapacity: 5, MaxCapacity: 9 });
  await register({ MinCapacity: 7 });
  expect(after(10)).toBe(5);
  expect(await activities()).toEqual([
    expect.stringMatching(/^Failed.* 7\..*modifying/),
    expect.stringMatching(/^Successful.* 5\./),
    expect.stringMatching(/^Failed.* 2\..*OnDemand/),
  ]);
  after(6 * 7 * 24 * 60);
  expect(await activities()).toEqual([]);
});

test.each<[string, (account: Account) => Promise<unknown>]>([
  ["doesn't exist", ({ register }) => register({ ...UNKNOWN, ...BOUNDS })],
  [
    "type maintain",
    async ({ register, launch }) => register({ ...addressOf(await launch({ Type: "request" })), ...BOUNDS }),
  ],
  ["needs a minimum", async ({ register, launch }) => register(addressOf(await launch()))],
  ["Unsupported", ({ register }) => register({ ServiceNamespace: "ecs" })],
  ["less than minimum", ({ register }) => register({ MinCapacity: 21 })],
  ["less than 0", ({ register }) => register({ MinCapacity: -1 })],
  ["use TagResource", ({ register }) => register({ Tags: { a: "b" } })],
  ["have a gap", ({ step }) => step(steps([0, 10], [11, undefined]))],
  ["overlap", ({ step }) => step(steps([0, undefined], [10, undefined]))],
  ["both of its bounds", ({ step }) => step(steps([undefined, undefined]))],
  ["no upper bound", ({ step }) => step(steps([0, 10]))],
  ["no lower bound", ({ step }) => step(steps([-10, 0]))],
  ["less than its upper", ({ step }) => step(steps([0, 0]))],
  ["1 to 20", ({ step }) => step(steps())],
  ["PercentChangeInCapacity", ({ step }) => step({ MinAdjustmentMagnitude: 2 })],
  ["label must be specified", ({ track }) => track(requests())],
  ["not attached", ({ track }) => track(requests(`${LABEL}0`))],
  ["only for ALB", ({ track }) => track({ PredefinedMetricSpecification: { ...CPU, ResourceLabel: LABEL } })],
  [
    "not supported",
    ({ track }) =>
      track({ PredefinedMetricSpecification: { PredefinedMetricType: "ECSServiceAverageCPUUtilization" } }),
  ],
  [
    "either a predefined",
    ({ track }) => track({ PredefinedMetricSpecification: CPU, CustomizedMetricSpecification: QUEUE }),
  ],
  ["Only one", ({ track }) => track().then(() => track({ TargetValue: 70 }, "other"))],
  ["six fields", ({ schedule }) => schedule({ Schedule: "cron(0 8 * * *)" })],
  ["must be ?", ({ schedule }) => schedule({ Schedule: "cron(0 8 * * * *)" })],
  ["Mars/Olympus", ({ schedule }) => schedule({ Timezone: "Mars/Olympus" })],
  ["between 1 and 10", ({ autoscaling }) => autoscaling.describeScalingPolicies({ ...EC2, MaxResults: 11 })],
  [
    "At most 50",
    ({ autoscaling }) => autoscaling.describeScalableTargets({ ...EC2, ResourceIds: Array(51).fill("x") }),
  ],
  [
    "without a resource",
    ({ autoscaling, address }) => autoscaling.describeScalingPolicies({ ...address, ResourceId: undefined }),
  ],
])("a ValidationException says: %s", async (words, call) => {
  await expect(call(await scalable())).rejects.toMatchObject({
    name: "ValidationException",
    message: expect.stringContaining(words),
  });
});

test.each<[string, (account: Account) => Promise<unknown>]>([
  ["ObjectNotFoundException", ({ autoscaling }) => autoscaling.deregisterScalableTarget(UNKNOWN)],
  [
    "ObjectNotFoundException",
    ({ autoscaling, address }) => autoscaling.deleteScalingPolicy({ ...address, PolicyName: "x" }),
  ],
  [
    "ObjectNotFoundException",
    ({ autoscaling, address }) => autoscaling.deleteScheduledAction({ ...address, ScheduledActionName: "x" }),
  ],
  ["ResourceNotFoundException", ({ autoscaling, arn }) => autoscaling.listTagsForResource({ ResourceARN: `${arn}0` })],
  ["InvalidNextTokenException", ({ autoscaling }) => autoscaling.describeScalableTargets({ ...EC2, NextToken: "x" })],
  ["ValidationException", ({ alarm }) => alarm({ Period: 45 })],
  ["ValidationException", ({ alarm }) => alarm({ DatapointsToAlarm: 2 })],
  ["ValidationException", ({ alarm }) => alarm({ ExtendedStatistic: "p99" })],
  [
    "LimitExceededException",
    async ({ control, register, launch }) => {
      control.setQuotas({ scalableTargets: 1 });
      return register({ ...addressOf(await launch()), ...BOUNDS });
    },
  ],
  [
    "ConcurrentUpdateException",
    ({ control, step }) => {
      control.addFault({ action: "PutScalingPolicy", code: "ConcurrentUpdateException" });
      return step();
    },
  ],
])("refusal %#: %s", async (name, call) => {
  await expect(call(await scalable())).rejects.toMatchObject({ name });
});

test("policies come ten to a page, and a target has at most fifty", async () => {
  const { autoscaling, step, address } = await scalable();
  for (let n = 0; n < 50; n++) await step({}, `p${n}`);
  await expect(step()).rejects.toMatchObject({ name: "LimitExceededException" });
  const pages: unknown[][] = [];
  let NextToken: string | undefined;
  do {
    const page = await autoscaling.describeScalingPolicies({ ...address, NextToken });
    pages.push(page.ScalingPolicies?.map(({ PolicyName }) => PolicyName) ?? []);
    NextToken = page.NextToken;
  } while (NextToken);
  expect([pages.length, new Set(pages.flat()).size]).toEqual([5, 50]);
  expect((await autoscaling.describeScalingPolicies(UNKNOWN)).ScalingPolicies).toEqual([]);
  expect((await autoscaling.describeScalingPolicies({ ...EC2, PolicyNames: ["p7"] })).ScalingPolicies).toHaveLength(1);
});

test("defaults are filled in when policies are described, unless that is switched off", async () => {
  const { autoscaling, step, track, control } = await scalable();
  await step();
  await track();
  const echoed = async () =>
    (await autoscaling.describeScalingPolicies(EC2)).ScalingPolicies?.map(
      (policy) => policy.StepScalingPolicyConfiguration ?? policy.TargetTrackingScalingPolicyConfiguration,
    );
  expect(await echoed()).toMatchObject([
    { Cooldown: 300, MetricAggregationType: "Average" },
    { ScaleInCooldown: 300, ScaleOutCooldown: 300, DisableScaleIn: false },
  ]);
  control.setBehaviour({ fillScalingDefaults: false });
  expect(await echoed()).toEqual([
    { AdjustmentType: "ChangeInCapacity", StepAdjustments: UP },
    { TargetValue: 50, PredefinedMetricSpecification: CPU },
  ]);
});

test("new targets, changes and deletions all show late under stale reads", async () => {
  const { autoscaling, address, register, step, pass } = await scalable({ timings: { staleReadMs: 5000 } });
  const maxima = async () =>
    (await autoscaling.describeScalableTargets(EC2)).ScalableTargets?.map((it) => it.MaxCapacity);
  expect(await maxima()).toEqual([]);
  await expect(step()).rejects.toMatchObject({ name: "ObjectNotFoundException" });
  pass(5000);
  await step();
  await register({ MaxCapacity: 9 });
  expect(await maxima()).toEqual([20]);
  pass(5000);
  await autoscaling.deregisterScalableTarget(address);
  expect(await maxima()).toEqual([9]);
  expect((await autoscaling.describeScalingPolicies(address)).ScalingPolicies).toHaveLength(1);
  await expect(step()).rejects.toMatchObject({ name: "ObjectNotFoundException" });
  pass(5000);
  expect(await maxima()).toEqual([]);
});

test("a tracking policy owns its alarms, and each put makes them anew", async () => {
  const { track, control, cloudwatch, id } = await scalable();
  const first = await track();
  expect(first.Alarms?.map(({ AlarmName }) => AlarmName?.slice(0, -37))).toEqual([
    `TargetTracking-spot-fleet-request/${id}-AlarmHigh`,
    `TargetTracking-spot-fleet-request/${id}-AlarmLow`,
  ]);
  const second = await track({ DisableScaleIn: true });
  expect(second.PolicyARN).toBe(first.PolicyARN);
  expect(control.scaling().alarms).toMatchObject([{ name: second.Alarms?.[0]?.AlarmName, tracking: true }]);
  const AlarmNames = first.Alarms?.map(({ AlarmName = "" }) => AlarmName);
  expect((await cloudwatch.describeAlarms({ AlarmNames })).MetricAlarms).toEqual([]);
});

test.each(["policy", "target"])("removing the %s takes its action from an alarm, which stays", async (what) => {
  const { autoscaling, address, step, alarm, control } = await scalable();
  const topic = "arn:aws:sns:us-east-1:111122223333:ops";
  await alarm({ AlarmActions: [await step(), topic] });
  expect((await autoscaling.describeScalingPolicies(address)).ScalingPolicies?.[0]?.Alarms).toMatchObject([
    { AlarmName: "deep" },
  ]);
  if (what === "policy") await autoscaling.deleteScalingPolicy({ ...address, PolicyName: "step" });
  else await autoscaling.deregisterScalableTarget(address);
  expect(control.scaling().alarms).toMatchObject([{ name: "deep", actions: [topic] }]);
});

test.each([
  ["kept", 1, 2],
  ["dropped", 0, 0],
] as const)("a cancelled fleet's scaling is %s", async (scalingAfterCancel, targets, alarms) => {
  const { track, schedule, cancel, id, control, autoscaling } = await scalable({ behaviour: { scalingAfterCancel } });
  await track();
  await schedule();
  await cancel(id);
  expect([control.scaling().targets.length, control.scaling().alarms.length]).toEqual([targets, alarms]);
  expect((await autoscaling.describeScheduledActions(EC2)).ScheduledActions).toHaveLength(targets);
});

test("a target is tagged when first registered, and by its ARN from then on", async () => {
  const { autoscaling, register, launch } = await scalable();
  const first = { ...addressOf(await launch()), ...BOUNDS, Tags: { a: "1", b: "" } };
  const ResourceARN = (await register(first)).ScalableTargetARN;
  await autoscaling.tagResource({ ResourceARN, Tags: { c: "3" } });
  await autoscaling.untagResource({ ResourceARN, TagKeys: ["a"] });
  expect((await autoscaling.listTagsForResource({ ResourceARN })).Tags).toEqual({ b: "", c: "3" });
});

test("putting an alarm again overwrites all of it, and keeps its state", async () => {
  const { alarm, cloudwatch, control, after } = await scalable();
  const described = async () => (await cloudwatch.describeAlarms({ AlarmNames: ["deep"] })).MetricAlarms?.[0];
  await alarm({ AlarmDescription: "old", Dimensions: [{ Name: "QueueName", Value: "jobs" }] });
  expect(await described()).toMatchObject({
    ...QUEUE,
    StateValue: "INSUFFICIENT_DATA",
    ActionsEnabled: true,
    OKActions: [],
  });
  control.setMetric("AWS/SQS", "Depth", 100);
  after(1);
  await alarm({ Threshold: 500 });
  expect(await described()).toMatchObject({ StateValue: "ALARM", Threshold: 500, Dimensions: [] });
  expect(await described()).not.toHaveProperty("AlarmDescription");
});

test("alarms are found by name prefix and by action, in pages, until they are deleted", async () => {
  const { alarm, cloudwatch, step, control } = await scalable();
  const arn = await step();
  for (const AlarmName of ["a", "a1", "a2", "b"])
    await alarm({ AlarmName, AlarmActions: AlarmName === "a1" ? [] : [arn] });
  const names = async (input: object) =>
    (await cloudwatch.describeAlarms(input)).MetricAlarms?.map((it) => it.AlarmName);
  const { NextToken } = await cloudwatch.describeAlarms({ AlarmNamePrefix: "a", MaxRecords: 2 });
  expect(await names({ AlarmNamePrefix: "a", NextToken })).toEqual(["a2"]);
  expect(await names({ ActionPrefix: arn.slice(0, -4) })).toEqual(["a", "a2", "b"]);
  await cloudwatch.deleteAlarms({ AlarmNames: ["a", "a", "sfr-unknown"] });
  expect(await names({ AlarmNames: ["a", "b", "assumed"] })).toEqual(["assumed", "b"]);
  control.setBehaviour({ deleteAlarmsReportsUnknown: true, assumeAlarmsExist: false });
  await expect(cloudwatch.deleteAlarms({ AlarmNames: ["a", "b"] })).rejects.toMatchObject({ name: "ResourceNotFound" });
  expect(await names({ AlarmNames: ["a1", "b", "assumed"] })).toEqual(["a1"]);
});

test("an alarm can be put and read in the Query protocol", async () => {
  const { url } = await start();
  const send = async (form: Record<string, string>) =>
    (await fetch(url, { method: "POST", body: new URLSearchParams(form) })).text();
  const condition = { Period: "60", EvaluationPeriods: "1", Threshold: "1.5", ComparisonOperator: "LessThanThreshold" };
  const dimension = { "Dimensions.member.1.Name": "QueueName", "Dimensions.member.1.Value": "jobs" };
  await send({ Action: "PutMetricAlarm", AlarmName: "old", ...QUEUE, ...condition, ...dimension });
  expect(await send({ Action: "DescribeAlarms" })).toContain(
    "<member><Name>QueueName</Name><Value>jobs</Value></member>",
  );
});

test("a restart keeps scaling, its cooldowns, what is scheduled and what was deleted", async () => {
  const dataDir = mkdtempSync(join(tmpdir(), "simulator-"));
  onTestFinished(() => rmSync(dataDir, { recursive: true }));
  const before = await scalable({ dataDir });
  await before.track();
  await before.alarm({ AlarmActions: [await before.step()] });
  await before.schedule({ EndTime: new Date(START + 9 * HOUR) });
  await before.cloudwatch.deleteAlarms({ AlarmNames: ["gone"] });
  before.control.setAlarm("deep", "ALARM");
  const truth = before.control.scaling();
  before.simulator.close();

  const after = await start({ dataDir });
  after.pass(1000);
  expect(after.control.scaling()).toEqual(truth);
  expect((await after.cloudwatch.describeAlarms({ AlarmNames: ["gone"] })).MetricAlarms).toEqual([]);
  after.control.setAlarm("deep", "ALARM");
  after.pass(4 * MINUTE);
  expect(after.simulator.fleet(before.id)?.targetCapacity).toBe(3);
  after.control.reset();
  after.pass(8 * HOUR);
  expect(after.simulator.fleet(before.id)?.targetCapacity).toBe(6);
});
