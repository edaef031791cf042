import { CloudWatchClient, DescribeAlarmsCommand, type DescribeAlarmsInput } from "@aws-sdk/client-cloudwatch";
import type { Runtime, Services } from "../runtime/runtime.ts";
import { clientSettings } from "./connection.ts";
import { readPages } from "./ec2.ts";

export type CloudWatch = Services["cloudwatch"];

export function connectCloudWatch(runtime: Runtime, timeoutMs?: number): CloudWatch {
  return runtime.connect("cloudwatch", (connection) => new CloudWatchClient(clientSettings(connection, 3, timeoutMs)));
}

/** The state of each alarm that exists, by name. */
export async function describeAlarms(cloudwatch: CloudWatch, names: readonly string[]): Promise<Map<string, string>> {
  if (names.length === 0) return new Map();
  const input: DescribeAlarmsInput = { AlarmNames: [...names], AlarmTypes: ["MetricAlarm", "CompositeAlarm"] };
  const alarms = await readPages(
    (NextToken) => cloudwatch.send(new DescribeAlarmsCommand({ ...input, NextToken })),
    ({ MetricAlarms = [], CompositeAlarms = [] }) => [...MetricAlarms, ...CompositeAlarms],
  );
  return new Map(alarms.map(({ AlarmName = "", StateValue = "" }) => [AlarmName, StateValue]));
}
