// States and descriptions: Elastic Load Balancing API reference (2012-06-01), `InstanceState`. Any load balancer exists.
import type { Instance, InstanceState } from "@aws-sdk/client-elastic-load-balancing";
import type { Input, Output } from "../api.ts";
import { Ec2Error } from "../errors.ts";
import { classicArn, healthIn, type TargetHealth } from "../health.ts";
import { isEnding } from "../lifecycle/instance.ts";
import { deregisterTarget, registerTarget } from "../lifecycle/service.ts";
import type { InstanceRow } from "../rows.ts";
import type { World } from "../world.ts";

const STATES: Record<Exclude<TargetHealth, "not-running">, InstanceState> = {
  healthy: { State: "InService", ReasonCode: "N/A", Description: "N/A" },
  draining: { State: "InService", ReasonCode: "N/A", Description: "Instance deregistration currently in progress." },
  initial: outOfService("ELB", "Instance registration is still in progress."),
  unhealthy: outOfService(
    "Instance",
    "Instance has failed at least the UnhealthyThreshold number of health checks consecutively.",
  ),
  unregistered: outOfService("Instance", "Instance is not currently registered with the LoadBalancer."),
};

function outOfService(ReasonCode: string, Description: string): InstanceState {
  return { State: "OutOfService", ReasonCode, Description };
}

function invalidInstance(id: string | undefined): Ec2Error {
  return new Ec2Error("InvalidEndPointException", `Could not find EC2 instance ${id}.`);
}

function arnOf(world: World, name: string | undefined): string {
  if (!name) throw new Ec2Error("ValidationError", "A load balancer name must be specified");
  if (world.dials.isMissing("load-balancer", name)) {
    throw new Ec2Error("AccessPointNotFoundException", `There is no ACTIVE Load Balancer named '${name}'`);
  }
  return classicArn(world, name);
}

function instancesNamed(world: World, named: Instance[] | undefined): InstanceRow[] {
  if (!named) throw new Ec2Error("ValidationError", "At least one instance must be specified");
  return named.map(({ InstanceId }) => {
    const instance = world.instances.get(InstanceId);
    if (!instance) throw invalidInstance(InstanceId);
    return instance;
  });
}

function members(world: World, arn: string): InstanceRow[] {
  return world.instances.getAll(world.instances.idsWith("group", arn));
}

function registered(world: World, arn: string): Instance[] {
  return members(world, arn)
    .filter((instance) => healthIn(world, instance, arn) !== "draining")
    .map(({ id }) => ({ InstanceId: id }));
}

function stateOf(world: World, instance: InstanceRow, arn: string): InstanceState {
  const health = healthIn(world, instance, arn);
  if (health !== "not-running") return STATES[health];
  const state = isEnding(instance) ? "terminated" : instance.state === "pending" ? "pending" : "stopped";
  return outOfService("Instance", `Instance is in ${state} state.`);
}

/** A named instance is described even if it is not registered. A terminated one never is. */
export function describeInstanceHealth(
  world: World,
  input: Input<"DescribeInstanceHealth">,
): Output<"DescribeInstanceHealth"> {
  const arn = arnOf(world, input.LoadBalancerName);
  const instances = input.Instances ? instancesNamed(world, input.Instances) : members(world, arn);
  if (input.Instances) checkRegistered(world, instances, arn);
  return {
    InstanceStates: instances
      .filter(({ state }) => state !== "terminated")
      .map((instance) => ({ InstanceId: instance.id, ...stateOf(world, instance, arn) })),
  };
}

function checkRegistered(world: World, instances: readonly InstanceRow[], arn: string): void {
  if (!world.behaviour.classicRefusesUnregistered) return;
  const stranger = instances.find((instance) => healthIn(world, instance, arn) === "unregistered");
  if (stranger) throw invalidInstance(stranger.id);
}

export function registerInstancesWithLoadBalancer(
  world: World,
  input: Input<"RegisterInstancesWithLoadBalancer">,
): Output<"RegisterInstancesWithLoadBalancer"> {
  const arn = arnOf(world, input.LoadBalancerName);
  const instances = instancesNamed(world, input.Instances);
  const ended = instances.find(isEnding);
  if (ended) throw invalidInstance(ended.id);
  for (const instance of instances) registerTarget(world, instance, arn);
  return { Instances: registered(world, arn) };
}

export function deregisterInstancesFromLoadBalancer(
  world: World,
  input: Input<"DeregisterInstancesFromLoadBalancer">,
): Output<"DeregisterInstancesFromLoadBalancer"> {
  const arn = arnOf(world, input.LoadBalancerName);
  const instances = instancesNamed(world, input.Instances);
  checkRegistered(world, instances, arn);
  for (const instance of instances) deregisterTarget(world, instance, arn);
  return { Instances: registered(world, arn) };
}

export function describeLoadBalancerAttributes(
  world: World,
  input: Input<"DescribeLoadBalancerAttributes">,
): Output<"DescribeLoadBalancerAttributes"> {
  arnOf(world, input.LoadBalancerName);
  const Timeout = Math.max(1, Math.ceil(world.timings.targetDrainMs / 1000));
  return {
    LoadBalancerAttributes: {
      ConnectionDraining: { Enabled: world.behaviour.classicDraining, Timeout },
      ConnectionSettings: { IdleTimeout: 60 },
    },
  };
}
