import {
  DeregisterTargetsCommand,
  DescribeTargetHealthCommand,
  ElasticLoadBalancingV2Client,
} from "@aws-sdk/client-elastic-load-balancing-v2";
import { chunks } from "../lib/collections.ts";
import type { Runtime, Services } from "../runtime/runtime.ts";
import { clientSettings } from "./connection.ts";

export type Elb = Services["elb"];

export interface TargetHealth {
  id: string;
  port?: number;
  state: string;
}

export function connectElb(runtime: Runtime): Elb {
  return runtime.connect("elb", (connection) => new ElasticLoadBalancingV2Client(clientSettings(connection, 1)));
}

/** Nothing, for a target group that has been deleted. */
export async function describeTargets(elb: Elb, TargetGroupArn: string): Promise<TargetHealth[]> {
  try {
    const answer = await elb.send(new DescribeTargetHealthCommand({ TargetGroupArn }));
    return (answer.TargetHealthDescriptions ?? []).map(({ Target, TargetHealth }) => ({
      id: Target?.Id ?? "",
      port: Target?.Port,
      state: TargetHealth?.State ?? "unavailable",
    }));
  } catch (error) {
    if (error instanceof Error && error.name.startsWith("TargetGroupNotFound")) return [];
    throw error;
  }
}

export async function deregisterTargets(
  elb: Elb,
  TargetGroupArn: string,
  targets: readonly TargetHealth[],
): Promise<void> {
  for (const batch of chunks(targets, 200)) {
    const Targets = batch.map(({ id, port }) => ({ Id: id, Port: port }));
    await elb.send(new DeregisterTargetsCommand({ TargetGroupArn, Targets }));
  }
}
