import { CloudWatchClient, DescribeAlarmsCommand } from "@aws-sdk/client-cloudwatch";
import type { Runtime, Services } from "../runtime/runtime.ts";
import { clientSettings } from "./connection.ts";

export type CloudWatch = Services["cloudwatch"];

export function connectCloudWatch(runtime: Runtime): CloudWatch {
  return runtime.connect("cloudwatch", (connection) => new CloudWatchClient(clientSettings(connection, 3)));
}

/** The state of each alarm that exists, by name. A spec names too few to need a second page. */
export async function describeAlarms(cloudwatch: CloudWatch, names: readonly string[]): Promise<Map<string, string>> {
  if (names.length === 0) return new Map();
  const command = new DescribeAlarmsCommand({ AlarmNames: [...names], AlarmTypes: ["MetricAlarm", "CompositeAlarm"] });
  const { MetricAlarms = [], CompositeAlarms = [] } = await cloudwatch.send(command);
  return new Map(
    [...MetricAlarms, ...CompositeAlarms].map(({ AlarmName = "", StateValue = "" }) => [AlarmName, StateValue]),
  );
}
