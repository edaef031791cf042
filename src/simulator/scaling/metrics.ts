// The present value of an alarm's metric. There is no history, so every statistic gives the same figure.
import type { Metric, MetricDataQuery } from "@aws-sdk/client-cloudwatch";
import type { FleetRow } from "../rows.ts";
import { isLive, type World } from "../world.ts";
import { loadedFleetsBehind, utilisationOf } from "./load.ts";
import type { AlarmDefinition, AlarmRow } from "./rows.ts";

/** What one fully busy unit handles in a minute. */
const BUSY_BYTES = 100_000_000;
const BUSY_REQUESTS = 1000;

const BY_UTILISATION = new Map<string | undefined, (utilisation: number) => number>([
  ["CPUUtilization", (utilisation) => Math.min(100, 100 * utilisation)],
  ["NetworkIn", (utilisation) => BUSY_BYTES * utilisation],
  ["NetworkOut", (utilisation) => BUSY_BYTES * utilisation],
]);

const BY_FLEET = new Map<string | undefined, (fleet: FleetRow) => number>([
  ["TargetCapacity", ({ config }) => config.TargetCapacity],
  ["FulfilledCapacity", ({ fulfilled }) => fulfilled],
  ["PendingCapacity", ({ config, fulfilled }) => Math.max(0, config.TargetCapacity - fulfilled)],
]);

const OPERATORS: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
};

export function metricKey(namespace = "", name = ""): string {
  return JSON.stringify([namespace, name]);
}

function dimensionOf({ Dimensions }: Metric, name: string): string | undefined {
  return Dimensions?.find(({ Name }) => Name === name)?.Value;
}

/** The ids of the fleets, and the labels of the target groups, that the alarm watches. */
export function subjectsOf(definition: AlarmDefinition): string[] {
  const metrics = definition.Metrics?.flatMap(({ MetricStat }) => MetricStat?.Metric ?? []) ?? [definition];
  return metrics.flatMap((metric) => dimensionOf(metric, "FleetRequestId") ?? dimensionOf(metric, "TargetGroup") ?? []);
}

/** `undefined` is no data. */
export function readingOf(world: World, { definition, owner }: AlarmRow): number | undefined {
  const read = (metric: Metric): number | undefined => readMetric(world, metric, owner?.fleetId);
  const queries = definition.Metrics;
  if (!queries) return read(definition);
  return compute(queries.find(({ ReturnData = true }) => ReturnData)?.Id ?? "", queries, read);
}

function readMetric(world: World, metric: Metric, ownerId: string | undefined): number | undefined {
  const { Namespace, MetricName } = metric;
  const arranged = world.dials.metrics.get(metricKey(Namespace, MetricName));
  if (arranged !== undefined) return arranged;
  if (Namespace === "AWS/ApplicationELB" && MetricName === "RequestCountPerTarget") {
    const [utilisation] = loadedFleetsBehind(world, dimensionOf(metric, "TargetGroup") ?? "")
      .filter(({ id }) => id === (ownerId ?? id))
      .flatMap((fleet) => utilisationOf(world, fleet) ?? []);
    return utilisation === undefined ? undefined : BUSY_REQUESTS * utilisation;
  }
  const fleet = Namespace === "AWS/EC2Spot" ? world.fleets.get(dimensionOf(metric, "FleetRequestId")) : undefined;
  if (!fleet) return undefined;
  if (BY_FLEET.has(MetricName)) return isLive(fleet) ? BY_FLEET.get(MetricName)?.(fleet) : undefined;
  const utilisation = utilisationOf(world, fleet);
  return utilisation === undefined ? undefined : BY_UTILISATION.get(MetricName)?.(utilisation);
}

/** Of metric math it knows one operator between two ids or numbers. Anything else has no data. */
function compute(
  term: string,
  queries: readonly MetricDataQuery[],
  read: (metric: Metric) => number | undefined,
): number | undefined {
  const query = queries.find(({ Id }) => Id === term);
  if (!query) return /^\d+(\.\d+)?$/.test(term) ? Number(term) : undefined;
  if (query.MetricStat?.Metric) return read(query.MetricStat.Metric);
  const match = /^([\w.]+)(?:([-+*/])([\w.]+))?$/.exec(query.Expression?.replace(/\s/g, "") ?? "");
  const [, left = "", operator = "+", right = "0"] = match ?? [];
  // Without the query itself, so that a loop of ids ends.
  const others = queries.filter((each) => each !== query);
  const [a, b] = [compute(left, others, read), compute(right, others, read)];
  const result = a === undefined || b === undefined ? undefined : OPERATORS[operator]?.(a, b);
  return Number.isFinite(result) ? result : undefined;
}
