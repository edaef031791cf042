import { CronDate } from "croner";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { diffSpecs, policyOf, scheduleAt } from "../../src/spec/index.ts";
import { cronTextOf } from "../../src/spec/scaling/cron-text.ts";
import { patternOf } from "../../src/spec/scaling/firings.ts";
import { autoscaled, cpuPolicy, fleet, type Input, stepPolicy, templateFleet } from "./samples.ts";
import { canonical, faultsOf } from "./support.ts";

const EXAMPLE = '"0 8 * * MON-FRI"';
const scheduled = (...entries: Input[]): Input => ({
  ...fleet,
  schedules: entries.map((entry) => ({ cron: "0 8 * * *", target_capacity: 3, ...entry })),
});
const bounded = (entry: Input): Input => ({ ...autoscaled(), schedules: [{ cron: "0 8 * * *", ...entry }] });
const tracking = (...policies: Input[]) =>
  autoscaled({ target_tracking: policies.map((policy) => ({ ...cpuPolicy, ...policy })) });
const custom = (metric: Input) =>
  tracking({ predefined_metric_type: undefined, customized_metric_specification: metric });
const stepping = (fields: Input) => autoscaled({ step_scaling: [{ ...stepPolicy, ...fields }] });
const alarmed = (fields: Input) => stepping({ alarm: { ...stepPolicy.alarm, ...fields } });
const steps = (...bounds: [number?, number?][]) =>
  stepping({
    step_adjustment: bounds.map(([metric_interval_lower_bound, metric_interval_upper_bound]) => ({
      metric_interval_lower_bound,
      metric_interval_upper_bound,
      scaling_adjustment: 1,
    })),
  });
const fault = (path: string, words: string) => [{ path, message: expect.stringContaining(words) }];

test.each([
  ["every morning", "must be five fields"],
  ["0 8 * *", "must be five fields"],
  ["0 0 8 * * MON", "must be five fields"],
  ["CRON_TZ=UTC 0 8 * * *", "must be five fields"],
  ["60 8 * * *", "the minute cannot be 60"],
  ["0 24 * * *", "the hour cannot be 24"],
  ["0 8 * 13 *", "the month cannot be 13"],
  ["0 8 * * 8", "the weekday cannot be 8"],
  ["0 8 * * MONDAY", "cannot be read"],
  ["0 22-2 * * *", "cannot be read"],
  ["*/0 * * * *", "cannot be read"],
  ["@reboot", "cannot be read"],
  [`${"1,".repeat(300)}1 * * * *`, "at most 500"],
  ["0 0 30 2 *", "never fires"],
  ["0 0 31 APR,JUN *", "never fires"],
  ["0 0 1 * +MON#2", "never fires"],
  ["rate(5 minutes)", "AWS's form"],
  ["0 8 ? * 2", "AWS's form"],
])("the cron %s is refused with an example", (cron, reason) => {
  const faults = faultsOf(scheduled({ cron }));
  expect(faults).toEqual(fault("schedules[0].cron", reason));
  expect(faults[0]?.message).toContain(EXAMPLE);
});

test("a cron in AWS's form is refused with its translation", () => {
  expect(faultsOf(scheduled({ cron: "cron(30 6 ? * 2-5 *)" }))).toEqual(
    fault("schedules[0].cron", 'write "30 6 * * MON-THU"'),
  );
});

test.each(["Mars/Olympus", "Berlin", "BST", "+02:00", "UTC+2", "Pacific Standard Time"])(
  "the time zone %s is refused with an example",
  (timezone) => expect(faultsOf(scheduled({ timezone }))).toEqual(fault("schedules[0].timezone", "Europe/Berlin")),
);

const [TRACKED, STEPPED] = ["autoscaling.target_tracking[0]", "autoscaling.step_scaling[0]"];
const fallback = { ...templateFleet, on_demand_fallback: { after: "2m", max_capacity: 1 } };
const ignoring = { ignore_changes: ["target_capacity"] };
const onDemand = { ...templateFleet, target_capacity: 4, on_demand_target_capacity: 2 };
const { autoscaling } = autoscaled();
const { schedules } = scheduled({});

test.each<[string, Input, string, string]>([
  ["autoscaling on a one-time fleet", { ...autoscaled(), fleet_type: "request" }, "autoscaling", "maintain"],
  ["schedules on a one-time fleet", { ...scheduled({}), fleet_type: "request" }, "schedules", "maintain"],
  ["schedules beside another scaler", { ...scheduled({}), ...ignoring }, "schedules", "would fight its owner"],
  ["a scheduled size beside autoscaling", bounded({ target_capacity: 2 }), "schedules[0].target_capacity", "give min_"],
  [
    "scheduled bounds without it",
    { ...fleet, schedules: [{ cron: "0 8 * * *", min_capacity: 1 }] },
    "schedules[0].min_capacity",
    "needs autoscaling",
  ],
  ["an entry without a size", scheduled({ target_capacity: undefined }), "schedules[0].target_capacity", "required"],
  ["an entry without bounds", bounded({}), "schedules[0].min_capacity", "unless max_capacity"],
  ["crossed bounds", autoscaled({ min_capacity: 7 }), "autoscaling.min_capacity", "at most max_capacity (6)"],
  ["an entry's crossed bounds", bounded({ min_capacity: 3, max_capacity: 2 }), "schedules[0].min_capacity", "at most"],
  ["a minimum over the usual maximum", bounded({ min_capacity: 7 }), "schedules[0].min_capacity", "give max_capacity"],
  ["a maximum under the usual minimum", bounded({ max_capacity: 0 }), "schedules[0].max_capacity", "give min_capacity"],
  [
    "two sizes at the same times",
    scheduled({ cron: "0 8 * * 1-5" }, { cron: "0 8 * * MON-FRI", target_capacity: 4 }),
    "schedules[1].cron",
    "same times as schedules[0]",
  ],
  ["a minimum under the On-Demand part", { ...onDemand, autoscaling }, "autoscaling.min_capacity", "On-Demand part"],
  [
    "a scheduled one",
    {
      ...onDemand,
      autoscaling: { min_capacity: 2, max_capacity: 6 },
      schedules: [{ cron: "0 8 * * *", min_capacity: 0 }],
    },
    "schedules[0].min_capacity",
    "On-Demand part",
  ],
  ["two policies for one metric", tracking({}, { target_value: 70 }), "autoscaling.target_tracking[1]", "same metric"],
  [
    "two policies of one name",
    autoscaled({ target_tracking: [{ ...cpuPolicy, name: "a" }], step_scaling: [{ ...stepPolicy, name: "a" }] }),
    `${STEPPED}.name`,
    "unique",
  ],
  ["more than all of the CPU", tracking({ target_value: 150 }), `${TRACKED}.target_value`, "at most 100"],
  [
    "requests of no target group",
    tracking({ predefined_metric_type: "ALBRequestCountPerTarget" }),
    `${TRACKED}.resource_label`,
    "such as",
  ],
  [
    "requests of another fleet's",
    tracking({ predefined_metric_type: "ALBRequestCountPerTarget", resource_label: "app/a/01/targetgroup/b/02" }),
    `${TRACKED}.resource_label`,
    "target_group_arns",
  ],
  [
    "metric math with two results",
    custom({ metrics: ["a", "b"].map((id) => ({ id, expression: "1" })) }),
    `${TRACKED}.customized_metric_specification.metrics`,
    "exactly one result",
  ],
  ["a gap between steps", steps([0, 10], [20]), `${STEPPED}.step_adjustment[1].metric_interval_lower_bound`, "gap"],
  ["steps that overlap", steps([0, 10], [5]), `${STEPPED}.step_adjustment[1].metric_interval_lower_bound`, "overlaps"],
  [
    "a last step that ends",
    steps([0, 10]),
    `${STEPPED}.step_adjustment[0].metric_interval_upper_bound`,
    "higher values",
  ],
  ["a step policy without an alarm", stepping({ alarm: undefined }), `${STEPPED}.alarm`, "required"],
  ["an alarm with actions", alarmed({ alarm_actions: ["arn"] }), `${STEPPED}.alarm.alarm_actions`, "only action"],
  [
    "more breaches than periods",
    alarmed({ datapoints_to_alarm: 4 }),
    `${STEPPED}.alarm.datapoints_to_alarm`,
    "at most",
  ],
  ["a period that CloudWatch lacks", alarmed({ period: 45 }), `${STEPPED}.alarm.period`, "multiple of 60"],
])("%s is refused with its reason", (_what, input, path, reason) => {
  expect(faultsOf(input)).toEqual(fault(path, reason));
});

test.each<[string, Input]>([
  ["autoscaling with the fallback", { ...fallback, autoscaling }],
  ["schedules with the fallback", { ...fallback, schedules }],
  ["autoscaling with its capacity ignored as well", { ...bounded({ min_capacity: 2 }), ...ignoring }],
  ["bounds that stop the fleet", bounded({ min_capacity: 0, max_capacity: 0 })],
  ["the same time in two zones", scheduled({}, { timezone: "Asia/Tokyo", target_capacity: 4 })],
])("%s is accepted", (_what, input) => expect(faultsOf(input)).toEqual([]));

test.each([
  ["0 8 * * MON-FRI", "0 8 * * 1-5", "00  08 * * mon,tue,wed,thu,fri", "0 8 * JAN-DEC 5,1-4"],
  ["0 0 * * SUN", "@weekly", "0 0 * * 0", "0 0 * * 7"],
  ["0 20 * * SAT,SUN", "0 20 * * 0,6", "0 20 * * 6-7"],
  ["*/15 8-18/2 * * *", "0,15,30,45 8,10,12,14,16,18 * * *", "0/15 8-19/2 1-31 * SUN-SAT"],
  ["0 0 1 6,7 *", "0 0 1 jun-jul *"],
  ["0-30/10 0-12/4 * * *", "0,10,20,30 0-15/4 * * *"],
  ["0 8 * * *", "0 8 1-31 * MON", "0 8 13 * 0-6"],
  ["0 8 13 * FRI", "0 8 13 * 5"],
  ["0 8 13 * +FRI", "0 8 13 * +5"],
  ["0 8 L * TUE#2,FRI#L", "0 8 l * 5L,2#2"],
])("%s is the one spelling of its times", (cron, ...others) => {
  for (const other of [cron, ...others]) expect(canonical(scheduled({ cron: other })).schedules?.[0]?.cron).toBe(cron);
});

test("the one spelling fires when the written one does", () => {
  const field = (min: number, max: number, ...special: string[]) => {
    const value = fc.integer({ min, max });
    const range = fc.tuple(value, value).map((both) => both.sort((left, right) => left - right).join("-"));
    const stepped = fc.tuple(fc.oneof(range, fc.constant("*")), fc.integer({ min: 1, max: 6 }));
    const part = fc.oneof(
      value.map(String),
      range,
      stepped.map((both) => both.join("/")),
    );
    const list = fc.array(special.length > 0 ? fc.oneof(part, fc.constantFrom(...special)) : part, {
      minLength: 1,
      maxLength: 3,
    });
    return fc.oneof(
      fc.constant("*"),
      list.map((parts) => parts.join(",")),
    );
  };
  const weekday = fc.tuple(fc.constantFrom("", "", "+"), field(0, 7, "FRI#L", "1#2")).map((both) => both.join(""));
  const crons = fc.tuple(field(0, 59), field(0, 23), field(1, 31, "L", "LW", "15W"), field(1, 12), weekday);
  const next = (cron: string, at: number) =>
    new CronDate(new Date(at), 0).increment(patternOf(cron), {}, false)?.getTime();
  const times = fc.array(fc.integer({ min: 0, max: 800_000 }), { minLength: 8, maxLength: 8 });
  fc.assert(
    fc.property(crons, times, (fields, minutes) => {
      const written = fields.join(" ");
      fc.pre(faultsOf(scheduled({ cron: written })).length === 0);
      const ours = cronTextOf(patternOf(written));
      expect(cronTextOf(patternOf(ours))).toBe(ours);
      for (const at of minutes.map((minute) => Date.UTC(2027, 0) + minute * 60_000))
        expect(next(ours, at)).toBe(next(written, at));
    }),
    { seed: 20270328, numRuns: 1_000 },
  );
});

describe("no diff", () => {
  const queue = { namespace: "AWS/SQS", metric_name: "Waiting", statistic: "Sum" };
  const spot = { namespace: "AWS/EC2Spot", metric_name: "NetworkIn", statistic: "Sum" };
  const network = { predefined_metric_type: "EC2SpotFleetRequestAverageNetworkIn" };
  const { predefined_metric_type } = cpuPolicy;
  const evening = { cron: "0 20 * * *", target_capacity: 0 };

  test.each<[string, Input, Input]>([
    ["entries in another order", scheduled({}, evening), scheduled(evening, {})],
    ["an entry twice, spelt two ways", scheduled({}), scheduled({}, { cron: "00 8 * * 0-6" })],
    ["UTC by another name", scheduled({}), scheduled({ timezone: "Etc/UTC" })],
    ...["America/New_York", "Asia/Kolkata", "Europe/Kyiv", "US/Eastern"].map((timezone): [string, Input, Input] => [
      `${timezone} in lower case`,
      scheduled({ timezone }),
      scheduled({ timezone: timezone.toLowerCase() }),
    ]),
    ["policies in another order", tracking({}, network), tracking(network, {})],
    ["steps in another order", steps([0, 10], [10]), steps([10], [0, 10])],
    ["a number as text", tracking({}), tracking({ target_value: "60.0" })],
    [
      "Terraform's wrapper",
      tracking({}),
      tracking({ predefined_metric_type: undefined, predefined_metric_specification: [{ predefined_metric_type }] }),
    ],
    [
      "dimensions as a list",
      custom({ ...queue, dimensions: { QueueName: "jobs" } }),
      custom({ ...queue, dimensions: [{ name: "QueueName", value: "jobs" }] }),
    ],
    ["the fleet's own dimension", custom(spot), custom({ ...spot, dimensions: { FleetRequestId: "self" } })],
    ["every data point, counted", alarmed({}), alarmed({ datapoints_to_alarm: 3 })],
    ["empty lists", autoscaled(), { ...autoscaled({ target_tracking: [], step_scaling: [] }), schedules: [] }],
  ])("comes of %s", (_what, one, other) => {
    expect(diffSpecs(canonical(one), canonical(other))).toEqual([]);
    expect(canonical(other)).toEqual(canonical(one));
  });
});

test("moving the result of metric math is an edit, and replaces nothing", () => {
  const math = (result: string) =>
    canonical(custom({ metrics: ["a", "b"].map((id) => ({ id, expression: "1", return_data: id === result })) }));
  const changes = diffSpecs(math("a"), math("b"));
  expect(changes).toMatchObject([0, 1].map(() => ({ path: expect.stringMatching(/return_data$/), class: "local" })));
});

// Lisbon goes from 01:00 to 02:00 in March, and from 02:00 to 01:00 in October, both at 01:00 UTC.
test.each([
  ["a skipped time waits for the jump", "2027-03-28T00:59Z", 0],
  ["and fires at it", "2027-03-28T01:00Z", 5],
  ["a repeated time fires the first time", "2027-10-31T00:30Z", 5],
  ["and not the second", "2027-10-31T01:30Z", 1],
])("from a spec, %s", (_what, time, total) => {
  const totals = { "30 1 * * *": 5, "45 1 * 10 *": 1, "0 12 * * *": 0 };
  const entries = Object.entries(totals).map(([cron, size]) => ({
    cron,
    target_capacity: size,
    timezone: "Europe/Lisbon",
  }));
  const policy = policyOf(canonical(scheduled(...entries)));
  expect(scheduleAt(policy.schedules, Date.parse(time))?.current.total).toBe(total);
});
