// The CloudWatch metrics that scaling policies watch. Here `ec2` is the name at CloudWatch or Application Auto Scaling.
import { block, blocks } from "../codecs/blocks.ts";
import { dimensions } from "../codecs/dimensions.ts";
import { boolean, integer, oneOf, real, text } from "../codecs/scalars.ts";
import { OWN_FLEET } from "../scaling/setup.ts";
import { type Attributes, type Canonical, type Fields, table } from "../table.ts";

const MAX_QUERIES = 20;

const local = { class: "local" } as const;
const name = text({ pattern: ".{1,255}", expected: "at most 255 characters" });
const statistic = oneOf("Average", "Minimum", "Maximum", "SampleCount", "Sum");
const sizes = ["B", "Kilob", "Megab", "Gigab", "Terab"].flatMap((prefix) => [`${prefix}ytes`, `${prefix}its`]);
const amounts = ["Count", ...sizes].flatMap((amount) => [amount, `${amount}/Second`]);

const metric = {
  namespace: { ...local, doc: "The metric's namespace, such as `AWS/SQS`.", codec: name, ec2: "Namespace" },
  metric_name: { ...local, doc: "The metric's name.", codec: name, ec2: "MetricName" },
  dimensions: {
    ...local,
    doc: "A map, or a list of `{name, value}`. `FleetRequestId: self` is the current fleet, and is implied in `AWS/EC2Spot`.",
    codec: dimensions,
    ec2: "Dimensions",
  },
} satisfies Attributes;

const unit = {
  ...local,
  doc: "Only data with this unit counts.",
  codec: oneOf("None", "Percent", "Seconds", "Milliseconds", "Microseconds", ...amounts),
  ec2: "Unit",
};
const period = {
  ...local,
  doc: "Seconds in each data point: 10, 20, 30 or a multiple of 60.",
  codec: integer(1),
  ec2: "Period",
};
const stat = {
  ...local,
  doc: "A statistic, such as `Average`, `Sum` or `p90`.",
  codec: text(),
  ec2: "Stat",
  required: true,
} as const;

const ofOwnFleet = {
  derive(written: Fields): void {
    if (written.namespace !== "AWS/EC2Spot") return;
    const all = { FleetRequestId: OWN_FLEET, ...(written.dimensions as Fields | undefined) };
    written.dimensions = Object.fromEntries(Object.entries(all).sort(([left], [right]) => (left < right ? -1 : 1)));
  },
};

const query = {
  id: {
    ...local,
    doc: "The name by which expressions refer to it.",
    codec: text({ pattern: "[a-z]\\w{0,254}", expected: "letters, digits and _, starting in lower case, such as m1" }),
    ec2: "Id",
    required: true,
  },
  expression: { ...local, doc: "Metric math, such as `queued / running`.", codec: text(), ec2: "Expression" },
  label: { ...local, doc: "What graphs call it.", codec: text(), ec2: "Label" },
} satisfies Attributes;

const returnData = {
  ...local,
  doc: "Whether this is the result. It must be true for exactly one.",
  codec: boolean,
  ec2: "ReturnData",
  sendDefault: true,
} as const;

const namedMetric = {
  ...metric,
  namespace: { ...metric.namespace, required: true },
  metric_name: { ...metric.metric_name, required: true },
} satisfies Attributes;

const metricStatTable = table("metric_stat", {
  metric: {
    ...local,
    doc: "The metric.",
    codec: block(table("metric", namedMetric, ofOwnFleet)),
    ec2: "Metric",
    required: true,
  },
  stat,
  unit,
});

const trackedQueryTable = table("metrics", {
  ...query,
  metric_stat: {
    ...local,
    doc: "A metric to read. Give this or `expression`.",
    codec: block(metricStatTable),
    ec2: "MetricStat",
  },
  return_data: { ...returnData, default: true },
});

const customMetric = {
  ...metric,
  statistic: { ...local, doc: "How the data points are combined.", codec: statistic, ec2: "Statistic" },
  unit,
  metrics: {
    ...local,
    doc: "Metric math, in place of all the other fields.",
    codec: blocks(trackedQueryTable, MAX_QUERIES),
    ec2: "Metrics",
  },
} satisfies Attributes;

export type CustomMetric = Canonical<typeof customMetric>;
export const customMetricTable = table("customized_metric_specification", customMetric, ofOwnFleet);

const alarmMetricTable = table(
  "alarm_metric",
  {
    namespace: { ...namedMetric.namespace, within: "Metric" },
    metric_name: { ...namedMetric.metric_name, within: "Metric" },
    dimensions: { ...metric.dimensions, within: "Metric" },
    stat,
    period: { ...period, required: true },
    unit,
  },
  ofOwnFleet,
);

const alarmQueryTable = table("metric_query", {
  ...query,
  metric: {
    ...local,
    doc: "A metric to read. Give this or `expression`.",
    codec: block(alarmMetricTable),
    ec2: "MetricStat",
  },
  period: { ...period, doc: "Seconds in each data point of the expression." },
  account_id: {
    ...local,
    doc: "The account that has the metric, if it is another.",
    codec: text({ pattern: "\\d{12}", expected: "an account's 12 digits, in quotes" }),
    ec2: "AccountId",
  },
  return_data: { ...returnData, default: false },
});

const alarm = {
  ...metric,
  statistic: { ...customMetric.statistic, doc: "How the data points are combined. Give this or `extended_statistic`." },
  extended_statistic: { ...local, doc: "A statistic such as `p90`.", codec: text(), ec2: "ExtendedStatistic" },
  period,
  unit,
  metric_query: {
    ...local,
    doc: "Metric math, in place of all the fields above.",
    codec: blocks(alarmQueryTable, MAX_QUERIES),
    ec2: "Metrics",
  },
  comparison_operator: {
    ...local,
    doc: "When the metric breaches the threshold.",
    codec: oneOf(
      "GreaterThanThreshold",
      "GreaterThanOrEqualToThreshold",
      "LessThanThreshold",
      "LessThanOrEqualToThreshold",
    ),
    ec2: "ComparisonOperator",
    required: true,
  },
  threshold: { ...local, doc: "What the metric is compared with.", codec: real, ec2: "Threshold", required: true },
  evaluation_periods: {
    ...local,
    doc: "How many of the latest data points are looked at.",
    codec: integer(1),
    ec2: "EvaluationPeriods",
    default: 1,
    sendDefault: true,
  },
  datapoints_to_alarm: {
    ...local,
    doc: "How many of those must breach. Unset means all.",
    codec: integer(1),
    ec2: "DatapointsToAlarm",
  },
  treat_missing_data: {
    ...local,
    doc: "What a missing data point counts as.",
    codec: oneOf("missing", "ignore", "breaching", "notBreaching"),
    ec2: "TreatMissingData",
    default: "missing",
  },
  evaluate_low_sample_count_percentiles: {
    ...local,
    doc: "Whether a percentile of too few samples counts.",
    codec: oneOf("evaluate", "ignore"),
    ec2: "EvaluateLowSampleCountPercentile",
    default: "evaluate",
  },
} satisfies Attributes;

export type AlarmSpec = Canonical<typeof alarm>;

const OURS = "is not set here: spotkeeper names the alarm, and its only action is this policy. Remove it";

export const alarmTable = table("alarm", alarm, {
  refused: {
    alarm_name: OURS,
    alarm_description: OURS,
    alarm_actions: OURS,
    ok_actions: OURS,
    insufficient_data_actions: OURS,
    actions_enabled: OURS,
  },
  derive(written): void {
    ofOwnFleet.derive(written);
    if (written.datapoints_to_alarm === (written.evaluation_periods ?? 1)) written.datapoints_to_alarm = undefined;
  },
});
