// Whether two policies, or two alarms, mean the same. A key that is not known here counts, so no edit is missed.
import type { Fields } from "../table.ts";
import { compare, isBlank, isFields, own, same, stableJson } from "../values.ts";

/** What AWS assumes, by the key that the object is under. */
const DEFAULTS: Record<string, Fields> = {
  TargetTrackingScalingPolicyConfiguration: { DisableScaleIn: false, ScaleInCooldown: 300, ScaleOutCooldown: 300 },
  StepScalingPolicyConfiguration: { Cooldown: 300, MetricAggregationType: "Average" },
  Metrics: { ReturnData: true },
};

/** Values that are the same as leaving the key out, wherever it is. */
const NEUTRAL: Fields = {
  MinAdjustmentMagnitude: 0,
  Period: 0,
  ActionsEnabled: true,
  TreatMissingData: "missing",
  EvaluateLowSampleCountPercentile: "evaluate",
  EvaluationWindow: { SlidingWindow: {} },
  ActionConfiguration: { AlarmTagsPropagation: { Enabled: false } },
};

const BESIDE_POLICY = /^(Policy(ARN|Name)|ServiceNamespace|ResourceId|ScalableDimension|Alarms|CreationTime)$/;
const BESIDE_ALARM = /^(Alarm[A-Z]|State[A-Z])|^(OKActions|InsufficientDataActions|EvaluationState|Tags)$/;

function normalise(value: unknown, under: string): unknown {
  if (Array.isArray(value)) {
    // Dimensions, steps and queries are all sets.
    const list = value.map((member) => normalise(member, under));
    return list.sort((left, right) => compare(stableJson(left), stableJson(right)));
  }
  // Adding zero turns -0 into 0.
  if (!isFields(value)) return typeof value === "number" ? value + 0 : value;
  // An empty object can be a choice, as `WallClockWindow: {}` is.
  const isSet = ([key, inner]: [string, unknown]): boolean =>
    (isFields(inner) || !isBlank(inner)) && !same(inner, own(NEUTRAL, key));
  const entries = Object.entries(value).filter(isSet);
  return {
    ...own(DEFAULTS, under),
    ...Object.fromEntries(entries.map(([key, inner]) => [key, normalise(inner, key)])),
  };
}

function meaningOf(definition: Fields, beside: RegExp): Fields {
  const entries = Object.entries(definition).filter(([key, value]) => !beside.test(key) && !isBlank(value));
  return normalise(Object.fromEntries(entries), "") as Fields;
}

/** The one spelling of a policy's definition. */
export function policyMeaning(definition: Fields): Fields {
  return { PolicyType: "StepScaling", ...meaningOf(definition, BESIDE_POLICY) };
}

/** The one spelling of an alarm's definition. */
export function alarmMeaning(definition: Fields): Fields {
  const { DatapointsToAlarm, ...rest } = meaningOf(definition, BESIDE_ALARM);
  return DatapointsToAlarm && DatapointsToAlarm !== rest.EvaluationPeriods ? { ...rest, DatapointsToAlarm } : rest;
}

export function isSamePolicy(wanted: Fields, live: Fields): boolean {
  return same(policyMeaning(wanted), policyMeaning(live));
}

export function isSameAlarm(wanted: Fields, live: Fields): boolean {
  return same(alarmMeaning(wanted), alarmMeaning(live));
}
