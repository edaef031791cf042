// EC2's own account of the Spot instances that it has ended or stopped.
import { DescribeSpotInstanceRequestsCommand } from "@aws-sdk/client-ec2";
import { chunks } from "../lib/collections.ts";
import type { Instance } from "../model/observation.ts";
import { type Ec2, FILTER_VALUES, readPages } from "./ec2.ts";
import { describeInstances } from "./instances.ts";

/** EC2 user guide, "Get the status of a Spot Instance request". An experiment is one of the Fault Injection Service. */
const TAKEN_BACK = /-(no-capacity|capacity-oversubscribed|by-price|launch-group-constraint|by-experiment)$/;

/** Of the whole region, for about an hour after their end. Those that a fleet scaled in may be among them. */
export function describeReclaimed(ec2: Ec2): Promise<Instance[]> {
  const Values = ["Server.SpotInstanceTermination", "Server.SpotInstanceShutdown"];
  return describeInstances(ec2, [{ Name: "state-reason-code", Values }]);
}

/** By Spot request: whether its instance was interrupted. Absent while the request does not show the end yet. */
export async function describeInterrupted(ec2: Ec2, requestIds: readonly string[]): Promise<Map<string, boolean>> {
  const verdicts = new Map<string, boolean>();
  for (const Values of chunks(requestIds, FILTER_VALUES)) {
    const Filters = [{ Name: "spot-instance-request-id", Values }];
    const requests = await readPages(
      (NextToken) => ec2.send(new DescribeSpotInstanceRequestsCommand({ Filters, MaxResults: 1000, NextToken })),
      (answer) => answer.SpotInstanceRequests ?? [],
    );
    for (const { SpotInstanceRequestId: id = "", Status: { Code = "" } = {} } of requests)
      if (Code.includes("instance-terminated-")) verdicts.set(id, TAKEN_BACK.test(Code));
  }
  return verdicts;
}
