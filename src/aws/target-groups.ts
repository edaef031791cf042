import {
  DeregisterTargetsCommand,
  type TargetHealth as Described,
  DescribeTargetHealthCommand,
  ElasticLoadBalancingV2Client,
  RegisterTargetsCommand,
} from "@aws-sdk/client-elastic-load-balancing-v2";
import { chunks } from "../lib/collections.ts";
import type { Registration } from "../model/health.ts";
import type { Runtime, Services } from "../runtime/runtime.ts";
import { clientSettings } from "./connection.ts";

export type Elb = Services["elb"];

export interface TargetHealth extends Registration {
  id: string;
  port?: number;
}

const TARGETS_PER_CALL = 200;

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
      state: stateOf(TargetHealth),
      reason: TargetHealth?.Description ?? TargetHealth?.Reason ?? TargetHealth?.State,
      isInitial: TargetHealth?.State === "initial" || undefined,
    }));
  } catch (error) {
    if (error instanceof Error && error.name.startsWith("TargetGroupNotFound")) return [];
    throw error;
  }
}

function stateOf({ State, Reason }: Described = {}): Registration["state"] {
  if (State === "draining" || State === "unhealthy.draining") return "draining";
  if (State === "unused" && Reason === "Target.NotInUse") return "unused";
  return State === "healthy" ? "healthy" : "unhealthy";
}

/** By instance. ECS registers one instance on several ports, and it serves if any of them does. */
export function registrationsIn(targets: readonly TargetHealth[]): Map<string, Registration> {
  const worstFirst = ["draining", "unhealthy", "unused", "healthy"];
  const ordered = targets.toSorted((a, b) => worstFirst.indexOf(a.state) - worstFirst.indexOf(b.state));
  return new Map(ordered.map(({ id, state, reason, isInitial }) => [id, { state, reason, isInitial }]));
}

export async function registerTargets(elb: Elb, TargetGroupArn: string, ids: readonly string[]): Promise<void> {
  for (const batch of chunks(ids, TARGETS_PER_CALL))
    await elb.send(new RegisterTargetsCommand({ TargetGroupArn, Targets: batch.map((Id) => ({ Id })) }));
}

export async function deregisterTargets(
  elb: Elb,
  TargetGroupArn: string,
  targets: readonly TargetHealth[],
): Promise<void> {
  for (const batch of chunks(targets, TARGETS_PER_CALL)) {
    const Targets = batch.map(({ id, port }) => ({ Id: id, Port: port }));
    await elb.send(new DeregisterTargetsCommand({ TargetGroupArn, Targets }));
  }
}
