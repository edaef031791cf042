import {
  DeregisterInstancesFromLoadBalancerCommand,
  DescribeInstanceHealthCommand,
  ElasticLoadBalancingClient,
  type InstanceState,
  RegisterInstancesWithLoadBalancerCommand,
} from "@aws-sdk/client-elastic-load-balancing";
import { chunks } from "../lib/collections.ts";
import type { Registration } from "../model/health.ts";
import type { Runtime, Services } from "../runtime/runtime.ts";
import { clientSettings } from "./connection.ts";

export type ClassicElb = Services["classicElb"];

const IDS_PER_CALL = 100;

export function connectClassicElb(runtime: Runtime): ClassicElb {
  return runtime.connect("classicElb", (connection) => new ElasticLoadBalancingClient(clientSettings(connection, 1)));
}

/** Nothing, for a load balancer that has been deleted. */
export async function describeClassicHealth(
  elb: ClassicElb,
  LoadBalancerName: string,
): Promise<Map<string, Registration>> {
  try {
    const { InstanceStates = [] } = await elb.send(new DescribeInstanceHealthCommand({ LoadBalancerName }));
    return new Map(InstanceStates.map((one) => [one.InstanceId ?? "", registrationOf(one)]));
  } catch (error) {
    if (error instanceof Error && /^(AccessPoint|LoadBalancer)NotFound/.test(error.name)) return new Map();
    throw error;
  }
}

/** A draining instance still reads `InService`. Only the description tells. */
function registrationOf({ State, Description = "" }: InstanceState): Registration {
  if (/deregistration/i.test(Description)) return { state: "draining" };
  if (State === "InService") return { state: "healthy" };
  return { state: "unhealthy", reason: Description || State, isInitial: /in progress/i.test(Description) || undefined };
}

export async function deregisterFromClassic(
  elb: ClassicElb,
  LoadBalancerName: string,
  ids: readonly string[],
): Promise<void> {
  for (const Instances of batches(ids))
    await elb.send(new DeregisterInstancesFromLoadBalancerCommand({ LoadBalancerName, Instances }));
}

export async function registerWithClassic(
  elb: ClassicElb,
  LoadBalancerName: string,
  ids: readonly string[],
): Promise<void> {
  for (const Instances of batches(ids))
    await elb.send(new RegisterInstancesWithLoadBalancerCommand({ LoadBalancerName, Instances }));
}

function batches(ids: readonly string[]): { InstanceId: string }[][] {
  return chunks(
    ids.map((InstanceId) => ({ InstanceId })),
    IDS_PER_CALL,
  );
}
