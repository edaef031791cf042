import type { FleetSpec } from "../attributes/fleet.ts";
import {
  type AutoscalingSpec,
  MAX_POLICIES,
  type ScalingFields,
  type SteppingSpec,
  type TrackingSpec,
} from "../attributes/scaling.ts";
import { namedPolicies } from "../scaling/policies.ts";
import { stableJson } from "../values.ts";
import type { Checker } from "./checker.ts";
import { checkAlarm, checkCustomMetric } from "./metrics.ts";
import { checkSchedules } from "./schedules.ts";

const [LOWER, UPPER] = ["metric_interval_lower_bound", "metric_interval_upper_bound"] as const;

function checkTracking(policy: TrackingSpec, check: Checker): void {
  const { predefined_metric_type: type, customized_metric_specification: custom, target_value: value } = policy;
  check.exactlyOne(policy, "predefined_metric_type", "customized_metric_specification");
  if (custom) checkCustomMetric(custom, check);
  if (type === "ALBRequestCountPerTarget" && check.absent(policy, "resource_label")) {
    const example = "app/web/0123456789abcdef/targetgroup/web/0123456789abcdef";
    check.fault(policy, "resource_label", `is required by ALBRequestCountPerTarget, such as ${example}`);
  }
  if (type !== "ALBRequestCountPerTarget" && policy.resource_label && check.sound(policy, "predefined_metric_type")) {
    check.fault(policy, "resource_label", "is only for predefined_metric_type ALBRequestCountPerTarget; remove it");
  }
  if (value <= 0) check.fault(policy, "target_value", "must be above 0");
  if (value > 100 && type === "EC2SpotFleetRequestAverageCPUUtilization") {
    check.fault(policy, "target_value", "is a percentage of the CPU, so it must be at most 100");
  }
}

function checkIntervals(steps: SteppingSpec["step_adjustment"], check: Checker): void {
  const intervals = steps.map((step) => ({ step, from: step[LOWER] ?? -Infinity, to: step[UPPER] ?? Infinity }));
  const unusable = intervals.filter(({ from, to }) => from >= to || (from === -Infinity && to === Infinity));
  for (const { step, from, to } of unusable) {
    if (from >= to) check.fault(step, UPPER, `must be above ${LOWER} (${from})`);
    else check.fault(step, LOWER, `is required, unless ${UPPER} is given. 0 stands for the alarm's threshold`);
  }
  if (unusable.length > 0) return;
  intervals.sort((left, right) => (left.from === right.from ? 0 : left.from - right.from));
  for (const [index, { step, from, to }] of intervals.entries()) {
    const before = intervals[index - 1];
    if (before && before.to !== from) {
      const what = before.to < from ? `leaves a gap from ${before.to} to ${from} after` : "overlaps";
      check.fault(step, LOWER, `${what} ${check.pathOf(before.step)}; each step must start where another ends`);
    }
    if (!before && from < 0 && from > -Infinity) {
      check.fault(step, LOWER, "leaves lower values without a step; remove it, or add a step with no lower bound");
    }
    if (index === intervals.length - 1 && to > 0 && to < Infinity) {
      check.fault(step, UPPER, "leaves higher values without a step; remove it, or add a step with no upper bound");
    }
  }
}

function checkStepping(policy: SteppingSpec, check: Checker): void {
  const { alarm, adjustment_type: type, step_adjustment: steps = [] } = policy;
  if (alarm) checkAlarm(alarm, check);
  if (check.sound(policy, "step_adjustment")) checkIntervals(steps, check);
  if (type && type !== "PercentChangeInCapacity" && policy.min_adjustment_magnitude) {
    check.fault(policy, "min_adjustment_magnitude", "needs adjustment_type PercentChangeInCapacity; remove it");
  }
  for (const step of steps.filter((each) => type === "ExactCapacity" && each.scaling_adjustment < 0)) {
    check.fault(step, "scaling_adjustment", "must not be negative: with ExactCapacity it is the new capacity");
  }
}

/** Each item whose key an earlier one has, with that one. */
function repeats<T>(items: T[], keyOf: (item: T) => string): [T, T][] {
  const keys = items.map(keyOf);
  return items.flatMap((item, index): [T, T][] => {
    const first = items[keys.indexOf(keys[index] ?? "")];
    return first === undefined || first === item ? [] : [[item, first]];
  });
}

function checkDistinct(autoscaling: AutoscalingSpec, check: Checker): void {
  const metricOf = (policy: TrackingSpec): string =>
    stableJson([policy.predefined_metric_type, policy.resource_label, policy.customized_metric_specification]);
  const twins = repeats(autoscaling.target_tracking ?? [], metricOf);
  for (const [policy, first] of twins) {
    check.fault(
      policy,
      undefined,
      `tracks the same metric as ${check.pathOf(first)}, and AWS allows one policy for it`,
    );
  }
  if (twins.length > 0) return;
  for (const [{ policy, name }, first] of repeats(namedPolicies(autoscaling), (each) => each.name)) {
    check.fault(policy, "name", `must be unique, and ${check.pathOf(first.policy)} is called ${name} too; name one`);
  }
}

function checkAutoscaling(autoscaling: AutoscalingSpec, check: Checker): void {
  const {
    min_capacity: min,
    max_capacity: max,
    target_tracking: tracking = [],
    step_scaling: steps = [],
  } = autoscaling;
  if (min > max) check.fault(autoscaling, "min_capacity", `must be at most max_capacity (${max})`);
  for (const policy of tracking) checkTracking(policy, check);
  for (const policy of steps) checkStepping(policy, check);
  const count = tracking.length + steps.length;
  if (count > MAX_POLICIES) check.fault(autoscaling, undefined, `has ${count} policies; the limit is ${MAX_POLICIES}`);
  if (check.sound(autoscaling, "target_tracking", "step_scaling")) checkDistinct(autoscaling, check);
}

/** The rules that need nothing else of the fleet. */
export function checkScaling(spec: ScalingFields, check: Checker): void {
  if (spec.autoscaling) checkAutoscaling(spec.autoscaling, check);
  checkSchedules(spec, check);
}

/** What of a fleet its scaling must agree with. */
export type ScaledFleet = Partial<Pick<FleetSpec, "on_demand_target_capacity" | "target_group_arns">>;

export function checkScalingFits(spec: ScalingFields & ScaledFleet, check: Checker): void {
  const { autoscaling, schedules = [], on_demand_target_capacity: onDemand = 0, target_group_arns: groups } = spec;
  if (!autoscaling) return;
  for (const bounds of [autoscaling, ...schedules] as { min_capacity?: number }[]) {
    if ((bounds.min_capacity ?? onDemand) >= onDemand) continue;
    const why = "EC2 refuses to scale a fleet below its On-Demand part";
    check.fault(bounds, "min_capacity", `must be at least on_demand_target_capacity (${onDemand}): ${why}`);
  }
  if (!check.sound(spec, "target_group_arns")) return;
  for (const policy of autoscaling.target_tracking ?? []) {
    const group = policy.resource_label?.split("/").slice(3).join("/");
    if (group && !groups?.some((arn) => arn.endsWith(`:${group}`))) {
      check.fault(policy, "resource_label", `names ${group}, which must be one of the fleet's target_group_arns`);
    }
  }
}
