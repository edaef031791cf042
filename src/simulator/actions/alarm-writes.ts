// CloudWatch API reference: `PutMetricAlarm` and `DeleteAlarms`.
import { Statistic } from "@aws-sdk/client-cloudwatch";
import type { Input, Output } from "../api.ts";
import { Ec2Error } from "../errors.ts";
import { COMPARISONS, deleteAlarm, putAlarm } from "../scaling/alarms.ts";
import { alarmKey } from "../scaling/names.ts";
import type { AlarmDefinition } from "../scaling/rows.ts";
import type { World } from "../world.ts";
import { checkAlarm as check, settingOf } from "./alarms.ts";
import { flawInQueries } from "./scaling-policy-rules.ts";

const TREATMENTS = ["breaching", "notBreaching", "ignore", "missing"];

export function putMetricAlarm(world: World, input: Input<"PutMetricAlarm">): Output<"PutMetricAlarm"> {
  const { Tags: _tags, AlarmName = "", ...rest } = input;
  const definition = { ...rest, AlarmName };
  check(AlarmName.length >= 1 && AlarmName.length <= 255, "AlarmName must have 1 to 255 characters.");
  check((input.AlarmDescription?.length ?? 0) <= 1024, "AlarmDescription can have at most 1024 characters.");
  for (const actions of [input.AlarmActions, input.OKActions, input.InsufficientDataActions]) {
    check((actions?.length ?? 0) <= 5, "An alarm can have at most 5 actions for each state.");
    check(actions?.every((action) => action.startsWith("arn:")) ?? true, "An action must be an ARN.");
  }
  checkCondition(definition);
  checkMetric(definition);
  putAlarm(world, definition);
  return {};
}

function checkCondition(definition: AlarmDefinition): void {
  const { EvaluationPeriods = 0, DatapointsToAlarm = 1, TreatMissingData = "missing" } = definition;
  check(
    COMPARISONS.has(definition.ComparisonOperator),
    `ComparisonOperator must be one of ${[...COMPARISONS.keys()].join(", ")}.`,
  );
  check(definition.Threshold !== undefined, "Threshold is required.");
  check(EvaluationPeriods >= 1, "EvaluationPeriods must be at least 1.");
  check(
    DatapointsToAlarm >= 1 && DatapointsToAlarm <= EvaluationPeriods,
    "DatapointsToAlarm must be between 1 and EvaluationPeriods.",
  );
  check(TREATMENTS.includes(TreatMissingData), `TreatMissingData must be one of ${TREATMENTS.join(", ")}.`);
}

function checkMetric(definition: AlarmDefinition): void {
  const { Metrics, MetricName, Namespace, Dimensions, Period, ExtendedStatistic, Statistic: statistic } = definition;
  if (Metrics) {
    const single = MetricName || Namespace || Dimensions || Period || statistic || ExtendedStatistic || definition.Unit;
    check(!single, "Metrics cannot be specified beside a single metric's fields.");
    const flaw = flawInQueries(Metrics);
    check(!flaw, `${flaw}.`);
  } else {
    check(MetricName && Namespace, "An alarm needs a MetricName and a Namespace, or Metrics.");
    check(!statistic !== !ExtendedStatistic, "Specify either Statistic or ExtendedStatistic.");
    check(
      !statistic || Object.hasOwn(Statistic, statistic),
      `Statistic must be one of ${Object.keys(Statistic).join(", ")}.`,
    );
    const { length } = Dimensions ?? [];
    check(
      length <= 30 && (Dimensions?.every(({ Name, Value }) => Name && Value) ?? true),
      "An alarm has at most 30 dimensions, each with a Name and a Value.",
    );
  }
  for (const period of Metrics?.flatMap(({ MetricStat }) => (MetricStat ? [MetricStat.Period] : [])) ?? [Period]) {
    check(
      period && period > 0 && (period % 60 === 0 || [10, 20, 30].includes(period)),
      "Period must be 10, 20, 30 or a multiple of 60.",
    );
  }
}

/** The alarms that exist are deleted, whatever else is named. */
export function deleteAlarms(world: World, { AlarmNames = [] }: Input<"DeleteAlarms">): Output<"DeleteAlarms"> {
  check(AlarmNames.length >= 1 && AlarmNames.length <= 100, "AlarmNames must have 1 to 100 members.");
  const unknown = AlarmNames.filter((name) => !world.alarms.get(alarmKey(name)) && !settingOf(world, name));
  for (const name of AlarmNames) if (!unknown.includes(name)) deleteAlarm(world, name);
  if (unknown.length > 0 && world.behaviour.deleteAlarmsReportsUnknown) {
    throw new Ec2Error("ResourceNotFound", `These alarms do not exist: ${unknown.join(", ")}`, 404);
  }
  return {};
}
