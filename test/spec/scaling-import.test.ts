import { describe, expect, test } from "vitest";
import { isSameAlarm, isSamePolicy, policyOf, type ScalingSetup, scalingToSpec } from "../../src/spec/index.ts";
import { fromAwsCron } from "../../src/spec/scaling/aws-cron.ts";
import { edits, fleet, type Input } from "./samples.ts";
import { canonical } from "./support.ts";

const cpu = {
  TargetValue: 60,
  PredefinedMetricSpecification: { PredefinedMetricType: "EC2SpotFleetRequestAverageCPUUtilization" },
};
const tracking = (fields: Input = {}) => ({
  PolicyType: "TargetTrackingScaling",
  TargetTrackingScalingPolicyConfiguration: { ...cpu, ...fields },
});
const steps = [
  { MetricIntervalLowerBound: 0, MetricIntervalUpperBound: 10, ScalingAdjustment: 1 },
  { MetricIntervalLowerBound: 10, ScalingAdjustment: 3 },
];
const stepping = (fields: Input = {}) => ({
  PolicyType: "StepScaling",
  StepScalingPolicyConfiguration: { AdjustmentType: "ChangeInCapacity", StepAdjustments: steps, ...fields },
});
const Dimensions = [
  { Name: "FleetRequestId", Value: "self" },
  { Name: "InstanceType", Value: "m5.large" },
];
const alarm = (fields: Input = {}) => ({
  Namespace: "AWS/EC2Spot",
  MetricName: "CPUUtilization",
  Dimensions,
  Statistic: "Average",
  Period: 60,
  EvaluationPeriods: 2,
  ComparisonOperator: "GreaterThanThreshold",
  Threshold: 70,
  ...fields,
});

test.each([
  [
    true,
    "defaults filled in",
    tracking(),
    tracking({ ScaleInCooldown: 300, ScaleOutCooldown: 300, DisableScaleIn: false }),
  ],
  [
    true,
    "output",
    tracking(),
    {
      ...tracking(),
      PolicyARN: "arn",
      Alarms: [{ AlarmName: "a" }],
      CreationTime: new Date(0),
      StepScalingPolicyConfiguration: {},
    },
  ],
  [
    true,
    "steps in another order",
    stepping(),
    stepping({ StepAdjustments: steps.toReversed(), MetricAggregationType: "Average", MinAdjustmentMagnitude: 0 }),
  ],
  [true, "the same unknown setting", tracking({ Novel: 1 }), tracking({ Novel: 1 })],
  [false, "a cooldown of 0", tracking(), tracking({ ScaleInCooldown: 0 })],
  [
    false,
    "a bound of 0 against none",
    stepping(),
    stepping({ StepAdjustments: [{ ...steps[0], MetricIntervalLowerBound: undefined }, steps[1]] }),
  ],
  [false, "an unknown setting", tracking(), tracking({ Novel: 1 })],
  [false, "another type", tracking(), stepping()],
])("policies are the same (%s) with %s", (expected, _what, left, right) => {
  expect([isSamePolicy(left, right), isSamePolicy(right, left)]).toEqual([expected, expected]);
});

test.each([
  [
    true,
    {
      DatapointsToAlarm: 2,
      TreatMissingData: "missing",
      EvaluateLowSampleCountPercentile: "",
      Metrics: [],
      ActionsEnabled: true,
    },
  ],
  [true, { Dimensions: Dimensions.toReversed(), EvaluationWindow: { SlidingWindow: {} } }],
  [true, { AlarmArn: "arn", StateValue: "ALARM", StateUpdatedTimestamp: new Date(0), OKActions: [] }],
  [false, { DatapointsToAlarm: 1 }],
  [false, { ActionsEnabled: false }],
  [false, { Dimensions: Dimensions.slice(1) }],
  [false, { EvaluationWindow: { WallClockWindow: {} } }],
  [false, { WarmUpConfiguration: { WarmUpPeriodDurationInMinutes: 5 } }],
])("an alarm is the same (%s) with %j", (expected, fields) => {
  expect([isSameAlarm(alarm(), alarm(fields)), isSameAlarm(alarm(fields), alarm())]).toEqual([expected, expected]);
});

const running = { scaleIn: false, scaleOut: false, scheduled: false };
const setup = (fields: Partial<ScalingSetup>): ScalingSetup => ({
  min: 1,
  max: 6,
  suspended: running,
  policies: [],
  actions: [],
  ...fields,
});

describe.each(edits.filter(({ attribute }) => attribute.includes("[]") && attribute.startsWith("autoscaling")))(
  "an edit of $name",
  (edit) => {
    const policiesOf = (input: Input) => policyOf(canonical(input)).autoscaling?.policies ?? [];

    test("reaches AWS", () => {
      const [[before], [after]] = [policiesOf(edit.before), policiesOf(edit.after)];
      const same = [
        isSamePolicy(before?.definition ?? {}, after?.definition ?? {}),
        isSameAlarm(before?.alarms[0]?.definition ?? {}, after?.alarms[0]?.definition ?? {}),
      ];
      const isOfAlarm = edit.attribute.includes(".alarm.");
      expect(same).toEqual([isOfAlarm || edit.attribute.endsWith(".name"), !isOfAlarm]);
    });

    test("is read back", () => {
      const policies = policiesOf(edit.after);
      const result = scalingToSpec(setup({ policies }));
      expect("fields" in result ? policiesOf({ ...edit.after, ...result.fields }) : result).toEqual(policies);
    });
  },
);

test.each([
  ["cron(0 8 ? * 2-6 *)", "0 8 * * MON-FRI"],
  ["cron(0 8 ? * 1,7 *)", "0 8 * * SUN,SAT"],
  ["cron(0/15 22-2 * * ? *)", "0/15 22-23,0-2 * * *"],
  ["cron(0 8 ? nov-feb fri-mon *)", "0 8 * NOV-DEC,JAN-FEB FRI-SAT,SUN-MON"],
  ["cron(0 8 ? * 7-1 *)", "0 8 * * SAT,SUN"],
  ["cron(0 8 ? * 3#2 *)", "0 8 * * TUE#2"],
  ["cron(0 8 ? * 6L *)", "0 8 * * FRI#L"],
  ["cron(0 8 ? * L *)", "0 8 * * SAT"],
  ["cron(0 8 ? * 2/2 *)", "0 8 * * MON/2"],
  ["cron(0 8 L * ? *)", "0 8 L * *"],
  ["cron(0 8 * * ? 2030)", undefined],
  ["cron(0 8 ? * 0 *)", undefined],
  ["cron(0 8 1 * MON *)", undefined],
  ["cron(0 0 8 * * ?)", undefined],
])("AWS's %s is %s", (theirs, ours) => {
  expect(fromAwsCron(theirs)).toBe(ours);
  if (ours) canonical({ ...fleet, schedules: [{ cron: ours, target_capacity: 1 }] });
});

const action = (name: string, Schedule: string, MinCapacity?: number, MaxCapacity?: number, more: Input = {}) => ({
  name,
  definition: { Schedule, ScalableTargetAction: { MinCapacity, MaxCapacity }, ...more },
});
const daily = (hour: number, min?: number, max?: number) => action(`at-${hour}`, `cron(0 ${hour} * * ? *)`, min, max);

test.each([
  [
    "a zone",
    [action("day", "cron(0 8 ? * 2-6 *)", 2, 9, { Timezone: "Europe/Berlin" })],
    [{ cron: "0 8 * * MON-FRI", timezone: "Europe/Berlin", min_capacity: 2, max_capacity: 9 }],
  ],
  [
    "a bound that none sets",
    [daily(6, 4), daily(8, 0)],
    [
      { cron: "0 6 * * *", min_capacity: 4 },
      { cron: "0 8 * * *", min_capacity: 0 },
    ],
  ],
  [
    "a bound from the action before",
    [daily(1, 0, 0), daily(6, 2, 20), daily(8, 10)],
    [
      { cron: "0 1 * * *", min_capacity: 0, max_capacity: 0 },
      { cron: "0 6 * * *", min_capacity: 2, max_capacity: 20 },
      { cron: "0 8 * * *", min_capacity: 10, max_capacity: 20 },
    ],
  ],
  [
    "two halves in one minute",
    [daily(6, 3), daily(6, undefined, 9)],
    [{ cron: "0 6 * * *", min_capacity: 3, max_capacity: 9 }],
  ],
])("scheduled actions with %s become schedules", (_what, actions, schedules) => {
  expect(scalingToSpec(setup({ actions }))).toEqual({
    fields: { autoscaling: { min_capacity: 1, max_capacity: 6 }, schedules },
  });
});

test("every hour may set the minimum, and every half hour the maximum", () => {
  const actions = Array.from({ length: 24 }, (_, hour) => [
    daily(hour, hour),
    action(`after-${hour}`, `cron(30 ${hour} * * ? *)`, undefined, 100 + hour),
  ]).flat();
  const schedules = expect.arrayContaining([
    { cron: "0 0 * * *", min_capacity: 0, max_capacity: 123 },
    { cron: "30 7 * * *", min_capacity: 7, max_capacity: 107 },
  ]);
  expect(scalingToSpec(setup({ actions }))).toMatchObject({ fields: { schedules } });
});

test.each([
  ["on some weekdays", action("odd", "cron(0 7 ? * SUN *)", 1, 5)],
  ["on a leap day", action("odd", "cron(0 7 29 2 ? *)", 1, 5)],
  ["in summer", action("odd", "cron(30 9 * * ? *)", 1, 5, { Timezone: "Europe/Berlin" })],
])("a bound that an action inherits, and that differs %s, is a problem", (_when, odd) => {
  expect(scalingToSpec(setup({ actions: [daily(6, 2, 20), daily(8, 3), odd] }))).toEqual({
    problems: [expect.stringContaining("at-8 keeps the maximum from the action before")],
  });
});

const fired = (...alarms: Input[]) => ({
  policies: [
    { name: "up", definition: stepping(), alarms: alarms.map((definition) => ({ name: "busy", definition })) },
  ],
});
const tracked = (definition: Input) => ({ policies: [{ name: "cpu", definition, alarms: [] }] });
const search = {
  Id: "q",
  Expression: "SELECT AVG(CPUUtilization) FROM \"AWS/EC2Spot\" WHERE FleetRequestId = 'sfr-1'",
};

test.each<[Partial<ScalingSetup>, string]>([
  [{ actions: [action("once", "at(2030-01-01T00:00:00)", 1)] }, "The scheduled action once runs once"],
  [{ actions: [action("often", "rate(5 hours)", 1)] }, "often runs at rate(5 hours)"],
  [
    { actions: [action("sale", "cron(0 8 * * ? *)", 1, 2, { EndTime: "2030-01-01T00:00:00Z" })] },
    "sale has a start or end time",
  ],
  [{ actions: [action("year", "cron(0 8 * * ? 2030)", 1)] }, "which a five-field cron cannot say"],
  [{ actions: [action("far", "cron(0 8 * * ? *)", 1, 2, { Timezone: "Mars/Base" })] }, "has the time zone Mars/Base"],
  [
    { actions: [daily(1, 0, 5), action("monday", "cron(0 6 ? * MON *)", 0, 20), daily(8, 3)] },
    "at-8 keeps the maximum from the action before, which is 5 at some times and 20 at others",
  ],
  [{ actions: [daily(8, 9)] }, "The scheduled action at-8: min_capacity is above"],
  [{ suspended: { ...running, scaleIn: true } }, "Scaling in is suspended"],
  [{ max: 20_000 }, "The scalable target: max_capacity must be"],
  [fired(), "The policy up is fired by no alarms"],
  [fired(alarm(), alarm()), "The policy up is fired by 2 alarms"],
  [fired(alarm({ ActionsEnabled: false })), "The alarm busy: ActionsEnabled has no equivalent"],
  [fired(alarm({ Dimensions: [] })), "The policy up would not mean the same"],
  [fired(alarm({ EvaluationWindow: { WallClockWindow: {} } })), "The policy up would not mean the same"],
  [tracked({ PolicyType: "PredictiveScaling" }), "is of the type PredictiveScaling"],
  [tracked(tracking({ TargetValue: 150 })), "The policy cpu: target_value is a percentage"],
  [
    tracked(
      tracking({ PredefinedMetricSpecification: undefined, CustomizedMetricSpecification: { Metrics: [search] } }),
    ),
    "names a fleet inside an expression",
  ],
])("what a spec cannot say is a problem: %#", (fields, problem) => {
  expect(scalingToSpec(setup(fields))).toEqual({ problems: [expect.stringContaining(problem)] });
});

test("so is scaling that the fleet's spec would be refused for", () => {
  expect(scalingToSpec(setup({}), { on_demand_target_capacity: 2 })).toEqual({
    problems: [expect.stringContaining("min_capacity must be at least on_demand_target_capacity (2)")],
  });
});
