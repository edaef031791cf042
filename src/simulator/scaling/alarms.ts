// A stored alarm's life. Metrics hold still between changes, so an alarm is looked at only when one may have moved.
import type { AlarmState } from "../types.ts";
import type { World } from "../world.ts";
import { readingOf, subjectsOf } from "./metrics.ts";
import { alarmKey, resourceIdIn } from "./names.ts";
import type { AlarmDefinition, AlarmRow } from "./rows.ts";

export const COMPARISONS = new Map<string | undefined, (value: number, threshold: number) => boolean>([
  ["GreaterThanThreshold", (value, threshold) => value > threshold],
  ["GreaterThanOrEqualToThreshold", (value, threshold) => value >= threshold],
  ["LessThanThreshold", (value, threshold) => value < threshold],
  ["LessThanOrEqualToThreshold", (value, threshold) => value <= threshold],
]);

/** An alarm that calls on a policy. */
export interface Signal {
  alarmName: string;
  threshold: number;
  /** Which side of the threshold the metric is on. */
  side: "above" | "below";
  /** `undefined` if the state was not caused by data. */
  value: number | undefined;
}

export function actionsOf({
  AlarmActions = [],
  OKActions = [],
  InsufficientDataActions = [],
}: AlarmDefinition): string[] {
  return [...AlarmActions, ...OKActions, ...InsufficientDataActions];
}

/** The alarms whose actions name the policy. */
export function alarmsOf(world: World, policyArn: string): AlarmRow[] {
  return world.alarms.getAll(world.alarms.idsWith("link", policyArn));
}

/** CloudWatch API reference, `PutMetricAlarm`: an update overwrites the whole definition, and keeps the state. */
export function putAlarm(world: World, definition: AlarmDefinition, owner?: AlarmRow["owner"]): void {
  const { AlarmName } = definition;
  const id = alarmKey(AlarmName);
  const fields = { definition, putAt: world.time, links: [...actionsOf(definition), ...subjectsOf(definition)] };
  const existing = world.alarms.get(id);
  if (existing) world.alarms.update(existing, fields);
  else
    world.alarms.insert({
      id,
      createdAt: world.time,
      owner,
      state: "INSUFFICIENT_DATA",
      stateSince: world.time,
      ...fields,
    });
  if (world.dials.alarms.get(AlarmName)?.state === null) world.dials.alarms.delete(AlarmName);
  world.wake(id);
}

export function deleteAlarm(world: World, name: string): void {
  const id = alarmKey(name);
  world.alarms.erase(id);
  world.transitions.remove(id);
  world.dials.alarms.delete(name);
  if (mayBeAssumed(world, name)) world.deletedAlarms.insert({ id, createdAt: world.time });
}

/** Whether an alarm that is not stored is taken to exist. One that is named for a fleet was made by a program, or not at all. */
export function mayBeAssumed(world: World, name: string): boolean {
  return !name.includes("sfr-") && !world.deletedAlarms.get(alarmKey(name));
}

function heldStateOf(world: World, { definition }: AlarmRow): AlarmState | undefined {
  return world.dials.alarms.get(definition.AlarmName)?.state ?? undefined;
}

/** The state that the alarm comes to if its metric stays at this value. */
function verdictOn({ definition, state }: AlarmRow, value: number | undefined): AlarmState {
  const { ComparisonOperator, Threshold = 0, TreatMissingData } = definition;
  if (value !== undefined) return COMPARISONS.get(ComparisonOperator)?.(value, Threshold) ? "ALARM" : "OK";
  if (TreatMissingData === "ignore") return state;
  return TreatMissingData === "breaching" ? "ALARM" : TreatMissingData === "notBreaching" ? "OK" : "INSUFFICIENT_DATA";
}

/** CloudWatch user guide, "Evaluating an alarm": M of the last N periods must breach. */
function secondsToReach({ definition, state }: AlarmRow, verdict: AlarmState): number {
  const { EvaluationPeriods: all = 1, DatapointsToAlarm: breaching = all, Metrics } = definition;
  const period = definition.Period ?? Metrics?.find(({ MetricStat }) => MetricStat)?.MetricStat?.Period ?? 60;
  if (verdict === "OK") return period * (state === "ALARM" ? all - breaching + 1 : 1);
  return period * (verdict === "ALARM" ? breaching : all);
}

export function advanceAlarm(world: World, alarm: AlarmRow): void {
  const held = heldStateOf(world, alarm);
  const verdict = held ?? verdictOn(alarm, readingOf(world, alarm));
  const trend = alarm.trend?.state === verdict ? alarm.trend : { state: verdict, since: world.time };
  const targetIds = alarm.links.flatMap((link) => resourceIdIn(link) ?? []);
  if (verdict === alarm.state) {
    world.alarms.update(alarm, { trend: undefined });
  } else if (held || world.reached(alarm.id, trend.since + world.scalingMs(secondsToReach(alarm, verdict)))) {
    world.alarms.update(alarm, { state: verdict, stateSince: world.time, trend: undefined });
    // A change of state fires at once, without waiting for the next minute.
    for (const target of world.scalableTargets.getAll(targetIds)) {
      if (callsOn(world, alarm, target.id)) world.scalableTargets.update(target, { firesAt: world.time });
    }
  } else {
    world.alarms.update(alarm, { trend });
  }
  for (const id of targetIds) world.wake(id);
}

function callsOn(world: World, alarm: AlarmRow, resourceId: string): boolean {
  return alarm.links.some((link) => resourceIdIn(link) === resourceId && signalOf(world, alarm, link));
}

/** What the alarm tells the policy now, if anything. */
export function signalOf(world: World, alarm: AlarmRow, policyArn: string): Signal | undefined {
  const { AlarmName, ActionsEnabled = true, AlarmActions, OKActions, Threshold = 0 } = alarm.definition;
  const actions = { ALARM: AlarmActions, OK: OKActions, INSUFFICIENT_DATA: undefined }[alarm.state];
  if (!ActionsEnabled || !actions?.includes(policyArn)) return undefined;
  const value = readingOf(world, alarm);
  const borneOut = verdictOn(alarm, value) === alarm.state;
  if (!borneOut && !heldStateOf(world, alarm)) return undefined;
  const above = (alarm.definition.ComparisonOperator?.startsWith("Greater") ?? false) === (alarm.state === "ALARM");
  return {
    alarmName: AlarmName,
    threshold: Threshold,
    side: above ? "above" : "below",
    value: borneOut ? value : undefined,
  };
}

/** Turns a metric. A stored alarm that `setAlarm` holds follows its metric again if that has moved. */
export function releasingHolds(world: World, turn: () => void): void {
  const held = world.alarms.getAll([...world.dials.alarms.keys()].map(alarmKey));
  const before = held.map((alarm) => readingOf(world, alarm));
  turn();
  for (const [index, alarm] of held.entries()) {
    if (readingOf(world, alarm) !== before[index]) world.dials.alarms.delete(alarm.definition.AlarmName);
  }
}
