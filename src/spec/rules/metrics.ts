// What CloudWatch and Application Auto Scaling would refuse in a metric or an alarm.
import type { AlarmSpec, CustomMetric } from "../attributes/metrics.ts";
import type { Checker } from "./checker.ts";

const HOUR_S = 3_600;
const DAY_S = 24 * HOUR_S;
const MAX_OF_A_KIND = 10;

type Name<T> = keyof T & string;
type Query = { id: string; expression?: string; return_data?: boolean };

/** Either metric math under `math`, or one metric in the other fields. */
function checkEither<T extends object>(
  block: T,
  math: Name<T>,
  needed: Name<T>[],
  optional: Name<T>[],
  check: Checker,
): void {
  for (const name of [...needed, ...optional]) check.notBoth(block, math, name);
  if (!check.absent(block, math)) return;
  for (const name of needed.filter((each) => check.absent(block, each))) {
    check.fault(block, name, `is required, unless ${math} is given`);
  }
}

/** Whether exactly one is the result, as far as can be told. */
function checkQueries(queries: Query[], returnsByDefault: boolean, check: Checker): boolean {
  for (const query of queries) {
    const first = queries.find(({ id }) => id === query.id);
    if (query.id && first && first !== query)
      check.fault(query, "id", `is also the id of ${check.pathOf(first)}; change one`);
  }
  const results = queries.filter((query) => query.return_data ?? returnsByDefault);
  return results.length === 1 || !queries.every((query) => check.sound(query, "return_data"));
}

export function checkCustomMetric(metric: CustomMetric, check: Checker): void {
  checkEither(metric, "metrics", ["namespace", "metric_name", "statistic"], ["dimensions", "unit"], check);
  if (!metric.metrics) return;
  for (const query of metric.metrics) check.exactlyOne(query, "metric_stat", "expression");
  if (!checkQueries(metric.metrics, true, check)) {
    check.fault(
      metric,
      "metrics",
      "must have exactly one result: write return_data: false on every entry but that one",
    );
  }
}

function checkPeriod(block: { period?: number }, check: Checker): void {
  const { period = 60 } = block;
  if (period % 60 !== 0 && ![10, 20, 30].includes(period)) {
    check.fault(block, "period", `must be 10, 20, 30 or a multiple of 60 seconds, not ${period}`);
  }
}

function checkAlarmQueries(alarm: AlarmSpec, check: Checker): void {
  const queries = alarm.metric_query;
  if (!queries) return;
  for (const query of queries) check.exactlyOne(query, "metric", "expression");
  if (!checkQueries(queries, false, check)) {
    check.fault(alarm, "metric_query", "must have exactly one result: write return_data: true on that entry only");
  }
  const metrics = queries.filter((query) => query.metric).length;
  if (Math.max(metrics, queries.length - metrics) > MAX_OF_A_KIND) {
    check.fault(alarm, "metric_query", `may hold at most ${MAX_OF_A_KIND} metrics and ${MAX_OF_A_KIND} expressions`);
  }
}

export function checkAlarm(alarm: AlarmSpec, check: Checker): void {
  const optional: Name<AlarmSpec>[] = ["dimensions", "unit", "statistic", "extended_statistic"];
  checkEither(alarm, "metric_query", ["namespace", "metric_name", "period"], optional, check);
  if (check.absent(alarm, "metric_query")) check.exactlyOne(alarm, "statistic", "extended_statistic");
  checkAlarmQueries(alarm, check);

  const timed = [alarm, ...(alarm.metric_query ?? []).flatMap((query) => [query, query.metric ?? {}])];
  for (const block of timed) checkPeriod(block, check);
  if (!check.sound(alarm, "evaluation_periods")) return;
  const { evaluation_periods: periods = 1, datapoints_to_alarm: datapoints = 0 } = alarm;
  if (datapoints > periods)
    check.fault(alarm, "datapoints_to_alarm", `must be at most evaluation_periods (${periods})`);
  const period = Math.max(...timed.map((block: { period?: number }) => block.period ?? 0));
  if (period * periods > (period < HOUR_S ? DAY_S : 7 * DAY_S)) {
    const limit = "CloudWatch looks back a day at most, or a week with a period of an hour or more";
    check.fault(alarm, "evaluation_periods", `covers ${period * periods} seconds, and ${limit}`);
  }
}
