// Terraform's scaling resources as the requests that its provider makes of them.
import { isProperties, type Part, type Properties } from "./parts.ts";

export const PART_KINDS: ReadonlyMap<string, Part["kind"]> = new Map([
  ["aws_appautoscaling_target", "target"],
  ["aws_appautoscaling_policy", "policy"],
  ["aws_appautoscaling_scheduled_action", "action"],
  ["aws_cloudwatch_metric_alarm", "alarm"],
]);

/** Arguments and outputs that have no bearing on how a fleet scales. */
export const IMMATERIAL: ReadonlySet<string> = new Set(
  "id arn alarm_arns alarm_name alarm_description region role_arn tags tags_all timeouts".split(" "),
);
/** Those that someone chose, and may miss. */
export const CHOSEN = ["alarm_name", "alarm_description", "role_arn", "tags"];
export const ACTION_LISTS = ["alarm_actions", "ok_actions", "insufficient_data_actions"];

/** Every other name is the API's, in snake case. */
const RENAMED = new Map([
  ["step_adjustment", "StepAdjustments"],
  ["metric_query", "Metrics"],
  ["ok_actions", "OKActions"],
  ["evaluate_low_sample_count_percentiles", "EvaluateLowSampleCountPercentile"],
]);
const REPEATED = new Set(["step_adjustment", "metrics", "metric_query", ...ACTION_LISTS]);
/** State records these as 0 when they are unset. */
const UNSENT_WHEN_ZERO = new Set(["period", "datapoints_to_alarm", "evaluation_interval"]);

/** What the provider sends for an argument that is left out, where AWS would assume something else. */
const SENT_WHEN_UNSET = new Map<string, Properties>([
  ["target_tracking_scaling_policy_configuration", { ScaleInCooldown: 0, ScaleOutCooldown: 0 }],
  ["step_scaling_policy_configuration", { Cooldown: 0 }],
  ["metric_query", { ReturnData: false }],
  ["alarm", { Threshold: 0 }],
]);

function isUnset(key: string, value: unknown): boolean {
  if (UNSENT_WHEN_ZERO.has(key) && String(value) === "0") return true;
  return value === null || value === "" || (typeof value === "object" && Object.keys(value).length === 0);
}

/** An alarm's are a map, or in Terraform 0.11 and JSON a block. A policy's are blocks of a name and a value. */
function dimensionsOf(written: unknown, kind: Part["kind"]): unknown[] {
  return [written].flat().flatMap((member) => {
    if (!isProperties(member)) return member;
    if (kind === "alarm") return Object.entries(member).map(([Name, Value]) => ({ Name, Value }));
    return { Name: member.name, Value: member.value };
  });
}

function translate(block: unknown, name: string, kind: Part["kind"]): unknown {
  if (!isProperties(block)) return block;
  const entries = Object.entries(block).flatMap(([key, value]): [string, unknown][] => {
    if (isUnset(key, value)) return [];
    const theirs = RENAMED.get(key) ?? key.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
    if (key === "dimensions") return [[theirs, dimensionsOf(value, kind)]];
    const members = [value].flat().map((member) => translate(member, key, kind));
    return [[theirs, REPEATED.has(key) || members.length > 1 ? members : members[0]]];
  });
  const properties = { ...SENT_WHEN_UNSET.get(name), ...Object.fromEntries(entries) };
  if (name !== "metric_query" || !isProperties(properties.Metric)) return properties;
  const { Metric, ...query } = properties;
  const { Stat, Period, Unit, ...metric } = Metric as Properties;
  return { ...query, MetricStat: { Metric: metric, Stat, Period, Unit } };
}

/** `attributes` is plain data, without what is immaterial. */
export function readAttributes(kind: Part["kind"], attributes: unknown): Pick<Part, "properties" | "remarks"> {
  const translated = translate(attributes, kind, kind);
  const { Name, ...properties } = isProperties(translated) ? translated : {};
  if (kind === "action") properties.ScheduledActionName = Name;
  if (kind !== "policy") return { properties };
  const hasZero = Object.values(properties).some(
    (block) =>
      isProperties(block) && Object.entries(block).some(([key, value]) => key.endsWith("Cooldown") && value === 0),
  );
  const remark =
    "Terraform sends 0 for a cooldown that is left out, and the spec keeps that. Left out of a spec, it is AWS's 300 seconds.";
  return { properties: { ...properties, PolicyName: Name }, remarks: hasZero ? [remark] : [] };
}
