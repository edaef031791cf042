// CloudWatch API reference, `DescribeAlarms`. An alarm that is named and was never set is a metric alarm in `OK`.
import type { CompositeAlarm, MetricAlarm } from "@aws-sdk/client-cloudwatch";
import type { Input, Output } from "../api.ts";
import type { AlarmSetting } from "../dials.ts";
import { Ec2Error } from "../errors.ts";
import type { World } from "../world.ts";
import { paginateList } from "./listing.ts";

const ASSUMED: AlarmSetting = { state: "OK", type: "MetricAlarm", since: 0 };

export function describeAlarms(world: World, input: Input<"DescribeAlarms">): Output<"DescribeAlarms"> {
  // Composite alarms are left out unless they are asked for, even when they are named.
  const { AlarmNames, AlarmNamePrefix = "", AlarmTypes = ["MetricAlarm"], StateValue, MaxRecords = 50 } = input;
  if (AlarmNames && AlarmNamePrefix) throw invalid("AlarmNames and AlarmNamePrefix cannot both be specified.");
  if (AlarmNames && AlarmNames.length > 100) throw invalid("AlarmNames can have at most 100 members.");
  if (MaxRecords < 1 || MaxRecords > 100) throw invalid("MaxRecords must be between 1 and 100.");
  const alarms = [...new Set(AlarmNames ?? world.dials.alarms.keys())]
    .map((name) => ({ name, ...(world.dials.alarms.get(name) ?? ASSUMED) }))
    .filter(({ name, type }) => name.startsWith(AlarmNamePrefix) && AlarmTypes.includes(type))
    .filter(({ state }) => state !== null && state === (StateValue ?? state));
  const paging = { MaxResults: MaxRecords, NextToken: input.NextToken };
  const { items, NextToken } = paginateList(world, paging, alarms, ({ name }) => name);
  const ofType = (wanted: AlarmSetting["type"]): (MetricAlarm & CompositeAlarm)[] =>
    items
      .filter(({ type }) => type === wanted)
      .map(({ name, state, since }) => ({
        AlarmName: name,
        AlarmArn: `arn:aws:cloudwatch:${world.region}:${world.accountId}:alarm:${name}`,
        StateValue: state ?? undefined,
        StateReason: `The alarm was set to ${state} in the simulator.`,
        StateUpdatedTimestamp: new Date(since),
      }));
  return { MetricAlarms: ofType("MetricAlarm"), CompositeAlarms: ofType("CompositeAlarm"), NextToken };
}

function invalid(message: string): Ec2Error {
  return new Ec2Error("ValidationError", message);
}
