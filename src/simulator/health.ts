// How an instance looks to EC2's status checks, to load balancers and to ECS.
import type { InstanceRow, Target } from "./rows.ts";
import type { TargetState } from "./types.ts";
import type { World } from "./world.ts";

const SERVICE_TASKS = 2;

export function statusOf({
  state,
  startup,
  fails,
}: InstanceRow): "not-applicable" | "initializing" | "impaired" | "ok" {
  if (state !== "running") return "not-applicable";
  if (startup === "booting") return "initializing";
  return fails === "status-checks" ? "impaired" : "ok";
}

export function classicArn(world: World, name: string): string {
  return `arn:aws:elasticloadbalancing:${world.region}:${world.accountId}:loadbalancer/${name}`;
}

export function isClassic({ arn }: Target): boolean {
  return arn.includes(":loadbalancer/");
}

/** The ARNs of the target groups and classic load balancers of the instance's fleet. */
export function balancersOf(world: World, instance: InstanceRow): string[] {
  const config = world.fleets.get(instance.fleetId)?.config.LoadBalancersConfig;
  const groups = config?.TargetGroupsConfig?.TargetGroups ?? [];
  const classics = config?.ClassicLoadBalancersConfig?.ClassicLoadBalancers ?? [];
  const names = classics.flatMap(({ Name }) => Name ?? []);
  return [...new Set([...groups.flatMap(({ Arn }) => Arn ?? []), ...names.map((name) => classicArn(world, name))])];
}

export type TargetHealth = TargetState | "unregistered" | "draining" | "not-running";

export function healthIn(world: World, instance: InstanceRow | undefined, arn: string): TargetHealth {
  const target = instance?.targets.find((each) => each.arn === arn);
  if (!instance || !target) return "unregistered";
  if (target.deregisteredAt !== undefined) return "draining";
  if (instance.state !== "running") return "not-running";
  const { targetHealth } = world.dials;
  const arranged = targetHealth.get(instance.id) ?? targetHealth.get(undefined);
  if (arranged) return arranged;
  if (instance.startup === "booting") return world.behaviour.bootingTargetState;
  if (target.initialSince !== undefined) return "initial";
  return instance.fails ? "unhealthy" : "healthy";
}

export function isReady(world: World, instance: InstanceRow): boolean {
  return (
    statusOf(instance) === "ok" &&
    !instance.notice &&
    balancersOf(world, instance).every((arn) => healthIn(world, instance, arn) === "healthy")
  );
}

/** `undefined` if it is no container instance: the agent has not started, or never will. */
export function ecsStatusOf(world: World, instance: InstanceRow): "REGISTERING" | "ACTIVE" | "DRAINING" | undefined {
  if (statusOf(instance) !== "ok" || instance.fails || world.dials.ecsOptionsOf(instance.id).keptOut) return undefined;
  if (instance.startup) return "REGISTERING";
  return instance.ecsDrain ? "DRAINING" : "ACTIVE";
}

/** ECS API reference, `UpdateContainerInstancesState`: draining moves service tasks, and leaves the others running. */
export function tasksOn(world: World, instance: InstanceRow): number {
  const status = ecsStatusOf(world, instance);
  if (status !== "ACTIVE" && status !== "DRAINING") return 0;
  const { standaloneTasks = 0 } = world.dials.ecsOptionsOf(instance.id);
  return standaloneTasks + (instance.ecsDrain?.done ? 0 : SERVICE_TASKS);
}
