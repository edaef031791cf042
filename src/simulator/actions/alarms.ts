// CloudWatch API reference, `DescribeAlarms`. An alarm that is named, and was never put or set, is a metric alarm in `OK`.
import type { CompositeAlarm, MetricAlarm } from "@aws-sdk/client-cloudwatch";
import type { Input, Output } from "../api.ts";
import type { AlarmSetting } from "../dials.ts";
import { Ec2Error } from "../errors.ts";
import { actionsOf, mayBeAssumed } from "../scaling/alarms.ts";
import { alarmArn, alarmKey } from "../scaling/names.ts";
import type { AlarmRow } from "../scaling/rows.ts";
import type { AlarmState, AlarmType } from "../types.ts";
import type { World } from "../world.ts";
import { checkToken, paginateList } from "./listing.ts";

const ASSUMED: AlarmSetting = { state: "OK", type: "MetricAlarm", since: 0 };

interface Entry {
  name: string;
  type: AlarmType;
  state: AlarmState;
  since: number;
  /** Absent from one that was never put. */
  row?: AlarmRow;
}

export function checkAlarm(condition: unknown, message: string): void {
  if (!condition) throw new Ec2Error("ValidationError", message);
}

/** What is known of an alarm that is not stored, if it exists. */
export function settingOf(world: World, name: string): Entry | undefined {
  const assumed = world.behaviour.assumeAlarmsExist && mayBeAssumed(world, name);
  const setting = world.dials.alarms.get(name) ?? (assumed ? ASSUMED : undefined);
  return setting?.state ? { ...setting, name, state: setting.state } : undefined;
}

function entryOf(row: AlarmRow): Entry {
  return { name: row.definition.AlarmName, type: "MetricAlarm", state: row.state, since: row.stateSince, row };
}

function lookUp(world: World, name: string): Entry[] {
  const row = world.alarms.seen(alarmKey(name));
  const entry = row ? entryOf(row) : world.alarms.get(alarmKey(name)) ? undefined : settingOf(world, name);
  return entry ? [entry] : [];
}

export function describeAlarms(world: World, input: Input<"DescribeAlarms">): Output<"DescribeAlarms"> {
  // Composite alarms are left out unless they are asked for, even when they are named.
  const { AlarmNames, AlarmNamePrefix = "", AlarmTypes = ["MetricAlarm"], StateValue, MaxRecords = 50 } = input;
  const { ActionPrefix } = input;
  checkAlarm(!(AlarmNames && AlarmNamePrefix), "AlarmNames and AlarmNamePrefix cannot both be specified.");
  checkAlarm((AlarmNames?.length ?? 0) <= 100, "AlarmNames can have at most 100 members.");
  checkAlarm(MaxRecords >= 1 && MaxRecords <= 100, "MaxRecords must be between 1 and 100.");
  checkToken(input.NextToken, "InvalidNextToken");
  const stored = AlarmNames ? [] : [...world.alarms.seenAfter("", alarmKey(AlarmNamePrefix))];
  const names = AlarmNames ?? [...stored.map(({ definition }) => definition.AlarmName), ...world.dials.alarms.keys()];
  const acts = ({ row }: Entry): boolean =>
    !ActionPrefix || (row !== undefined && actionsOf(row.definition).some((arn) => arn.startsWith(ActionPrefix)));
  const alarms = [...new Set(names)]
    .flatMap((name) => lookUp(world, name))
    .filter(({ name, type }) => name.startsWith(AlarmNamePrefix) && AlarmTypes.includes(type))
    .filter((entry) => entry.state === (StateValue ?? entry.state) && acts(entry));
  const paging = { MaxResults: MaxRecords, NextToken: input.NextToken };
  const { items, NextToken } = paginateList(world, paging, alarms, ({ name }) => name);
  const ofType = (wanted: AlarmType): (MetricAlarm & CompositeAlarm)[] =>
    items
      .filter(({ type }) => type === wanted)
      .map(({ name, state, since, row }) => ({
        ...(row && echo(world, row)),
        AlarmName: name,
        AlarmArn: alarmArn(world, name),
        StateValue: state,
        StateReason: `The alarm was set to ${state} in the simulator.`,
        StateUpdatedTimestamp: new Date(since),
      }));
  return { MetricAlarms: ofType("MetricAlarm"), CompositeAlarms: ofType("CompositeAlarm"), NextToken };
}

function echo({ behaviour }: World, { definition, putAt }: AlarmRow): MetricAlarm {
  const { ActionsEnabled = true, TreatMissingData, Metrics } = definition;
  const list = <T>(items: T[] = []): T[] => (behaviour.reorderLists ? items.toReversed() : items);
  const fill = behaviour.fillScalingDefaults;
  return {
    ...definition,
    ActionsEnabled,
    AlarmActions: list(definition.AlarmActions),
    OKActions: list(definition.OKActions),
    InsufficientDataActions: list(definition.InsufficientDataActions),
    Dimensions: list(definition.Dimensions),
    Metrics: Metrics?.map((query) => (fill ? { ReturnData: true, ...query } : query)),
    TreatMissingData: TreatMissingData ?? (fill ? "missing" : undefined),
    AlarmConfigurationUpdatedTimestamp: new Date(putAt),
  };
}
