// Scaling policies and alarms, from the shapes of AWS's APIs to the provider's blocks.
import { type Alarm, OWN_FLEET } from "../spec/index.ts";
import type { Fields } from "../spec/table.ts";
import { isFields } from "../spec/values.ts";
import { argumentFor } from "./fields.ts";
import { Block, type Body, type Expression } from "./hcl.ts";

export interface Dimension {
  Name: string;
  /** Once it is bound, it may be an expression. */
  Value: unknown;
}

export function isOwnFleet({ Name, Value }: Dimension): boolean {
  return Name === "FleetRequestId" && Value === OWN_FLEET;
}

/** A copy in which `rewrite` has seen each metric: whatever has `Dimensions`. */
export function mapMetrics(value: Fields, rewrite: (metric: Fields & { Dimensions: Dimension[] }) => Fields): Fields {
  const visit = (inner: unknown): unknown => {
    if (Array.isArray(inner)) return inner.map(visit);
    return isFields(inner) ? mapMetrics(inner, rewrite) : inner;
  };
  // An alarm of metric math is read back with an empty list of its own, beside those of its queries.
  const copy = Object.fromEntries(Object.entries(value).map(([member, inner]) => [member, visit(inner)]));
  const { Dimensions } = copy;
  return Array.isArray(Dimensions) ? rewrite({ ...copy, Dimensions }) : copy;
}

export function boundTo(fleetId: Expression, definition: Fields): Fields {
  return mapMetrics(definition, (metric) => ({
    ...metric,
    Dimensions: metric.Dimensions.map((one) => (isOwnFleet(one) ? { ...one, Value: fleetId } : one)),
  }));
}

export function policyBody(members: Fields): Body {
  const valueFor = (member: string, value: unknown): unknown => {
    if (member === "Dimensions")
      return (value as Dimension[]).map(({ Name, Value }) => new Block({ name: Name, value: Value }));
    return typeof value === "object" ? [value].flat().map((one) => new Block(policyBody(one as Fields))) : value;
  };
  return Object.fromEntries(
    Object.entries(members)
      .filter(([, value]) => value !== undefined)
      .map(([member, value]) => [argumentFor(member), valueFor(member, value)]),
  );
}

export function alarmBody(name: string, definition: Alarm["definition"], policyArn: Expression): Body {
  const { FiresOn = ["AlarmActions"], Metrics = [], ...settings } = definition;
  const queries = (Metrics as Fields[]).map(({ MetricStat, ...query }) => {
    const { Metric, ...statistic } = (MetricStat ?? {}) as Fields;
    const metric = isFields(Metric) ? new Block(metricBody({ ...Metric, ...statistic })) : undefined;
    return new Block({ ...policyBody(query), metric });
  });
  const actions = (FiresOn as string[]).map((list) => [argumentFor(list.replace("OK", "Ok")), [policyArn]]);
  return { alarm_name: name, ...metricBody(settings), ...Object.fromEntries(actions), metric_query: queries };
}

/** An alarm's dimensions are a map, where a policy's are blocks. */
function metricBody({ Dimensions = [], ...members }: Fields): Body {
  const dimensions = Object.fromEntries((Dimensions as Dimension[]).map(({ Name, Value }) => [Name, Value]));
  return { ...policyBody(members), dimensions };
}
