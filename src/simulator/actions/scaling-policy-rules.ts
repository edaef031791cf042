// Application Auto Scaling API reference, `StepAdjustment` and `TargetTrackingScalingPolicyConfiguration`.
import {
  AdjustmentType,
  type CustomizedMetricSpecification,
  MetricAggregationType,
  MetricStatistic,
  type PredefinedMetricSpecification,
  type StepScalingPolicyConfiguration,
  type TargetTrackingScalingPolicyConfiguration,
} from "@aws-sdk/client-application-auto-scaling";
import type { FleetRow } from "../rows.ts";
import { intervalOf } from "../scaling/decision.ts";
import { groupLabelsOf } from "../scaling/load.ts";
import { groupLabelIn } from "../scaling/names.ts";
import { FLEET_METRICS, REQUEST_COUNT } from "../scaling/policies.ts";
import { check, isCount } from "./scaling-requests.ts";

const MAX_STEPS = 20;

function checkChoice(value: string | undefined, choices: object, field: string): void {
  check(value && Object.hasOwn(choices, value), `${field} must be one of ${Object.keys(choices).join(", ")}`);
}

export function checkSteps(config: StepScalingPolicyConfiguration): void {
  const { AdjustmentType: type, StepAdjustments: steps = [], MinAdjustmentMagnitude: magnitude } = config;
  checkChoice(type, AdjustmentType, "AdjustmentType");
  checkChoice(config.MetricAggregationType ?? "Average", MetricAggregationType, "MetricAggregationType");
  check(isCount(config.Cooldown) && isCount(magnitude), "Cooldown and MinAdjustmentMagnitude cannot be negative");
  check(
    !magnitude || type === "PercentChangeInCapacity",
    "MinAdjustmentMagnitude needs the adjustment type PercentChangeInCapacity",
  );
  check(steps.length >= 1 && steps.length <= MAX_STEPS, `A policy has 1 to ${MAX_STEPS} step adjustments`);
  for (const { ScalingAdjustment: amount } of steps) {
    check(amount !== undefined && Number.isInteger(amount), "Each step adjustment needs a whole ScalingAdjustment");
    check(amount >= 0 || type !== "ExactCapacity", "An exact capacity cannot be negative");
  }
  const intervals = steps.map(intervalOf).sort(([a], [b]) => (a < b ? -1 : 1));
  for (const [index, [lower, upper]] of intervals.entries()) {
    check(lower > -Infinity || upper < Infinity, "A step adjustment cannot leave out both of its bounds");
    check(lower < upper, "A step adjustment's lower bound must be less than its upper bound");
    check(lower === (intervals[index - 1]?.[1] ?? lower), "Step adjustments cannot overlap or have a gap");
  }
  const [lowest = 0] = intervals[0] ?? [];
  const [, highest = 0] = intervals.at(-1) ?? [];
  check(
    lowest >= 0 || lowest === -Infinity,
    "With a negative lower bound, one step adjustment must have no lower bound",
  );
  check(
    highest <= 0 || highest === Infinity,
    "With a positive upper bound, one step adjustment must have no upper bound",
  );
}

export function checkTracking(config: TargetTrackingScalingPolicyConfiguration, fleet: FleetRow | undefined): void {
  const { TargetValue, PredefinedMetricSpecification: predefined, CustomizedMetricSpecification: custom } = config;
  check(
    TargetValue !== undefined && TargetValue > 0 && TargetValue <= 2 ** 360,
    "TargetValue must be above 0, and at most 2^360",
  );
  check(isCount(config.ScaleInCooldown) && isCount(config.ScaleOutCooldown), "A cooldown cannot be negative");
  check(!predefined !== !custom, "Specify either a predefined or a customized metric");
  if (predefined) checkPredefined(predefined, fleet);
  if (custom) checkCustom(custom);
}

function checkPredefined(
  { PredefinedMetricType: type, ResourceLabel }: PredefinedMetricSpecification,
  fleet: FleetRow | undefined,
): void {
  if (type !== REQUEST_COUNT) {
    check(FLEET_METRICS.has(type), `The predefined metric type ${type} is not supported for a Spot fleet request`);
    check(!ResourceLabel, `A resource label can be specified only for ${REQUEST_COUNT}`);
    return;
  }
  check(ResourceLabel, `A resource label must be specified for ${REQUEST_COUNT}`);
  check(
    /^app\/[^/]+\/[^/]+\/targetgroup\/[^/]+\/[^/]+$/.test(ResourceLabel),
    "A resource label is app/NAME/ID/targetgroup/NAME/ID",
  );
  const attached = fleet && groupLabelsOf(fleet).includes(groupLabelIn(ResourceLabel) ?? "");
  check(attached, "The resource label's target group is not attached to the Spot fleet request");
}

function checkCustom({
  Metrics,
  MetricName,
  Namespace,
  Statistic,
  Dimensions,
  Unit,
}: CustomizedMetricSpecification): void {
  if (!Metrics) {
    check(MetricName && Namespace, "A customized metric needs a MetricName and a Namespace, or Metrics");
    checkChoice(Statistic, MetricStatistic, "Statistic");
    return;
  }
  check(
    !(MetricName || Namespace || Statistic || Dimensions || Unit),
    "Metrics cannot be specified beside a single metric's fields",
  );
  const flaw = flawInQueries(Metrics);
  check(!flaw, flaw ?? "");
}

/** The rules of metric math, which CloudWatch shares. */
export function flawInQueries(
  queries: readonly { Id?: string; Expression?: string; MetricStat?: object; ReturnData?: boolean }[],
): string | undefined {
  const ids = new Set(queries.map(({ Id = "" }) => Id).filter((id) => /^[a-z]\w*$/.test(id)));
  if (ids.size < queries.length) return "Each metric needs an Id of its own, which starts with a lowercase letter";
  if (queries.some(({ Expression, MetricStat }) => !Expression === !MetricStat))
    return "Each metric needs either an Expression or a MetricStat";
  return queries.filter(({ ReturnData = true }) => ReturnData).length === 1
    ? undefined
    : "Exactly one metric must return data";
}
