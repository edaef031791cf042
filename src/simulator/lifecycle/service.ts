// How a running instance comes into service and leaves it. Each step is stored once it is reached, so a timing that
// is turned later changes only what is still to come.
import { balancersOf, isClassic, isReady } from "../health.ts";
import type { InstanceRow, Target } from "../rows.ts";
import { isLive, type World } from "../world.ts";

/** Registering a draining target ends the drain, and its health checks start again. */
export function registerTarget(world: World, instance: InstanceRow, arn: string): void {
  if (instance.targets.some((target) => target.arn === arn && target.deregisteredAt === undefined)) return;
  const others = instance.targets.filter((target) => target.arn !== arn);
  world.instances.update(instance, { targets: [...others, { arn, initialSince: world.time }] });
  world.wake(instance.id);
}

export function deregisterTarget(world: World, instance: InstanceRow, arn: string): void {
  if (!instance.targets.some((target) => target.arn === arn && target.deregisteredAt === undefined)) return;
  const targets = instance.targets.map((target) => (target.arn === arn ? { arn, deregisteredAt: world.time } : target));
  world.instances.update(instance, { targets });
  world.wake(instance.id);
}

/** For an instance that has just become `running`, which a load balancer requires of its targets. */
export function beginBoot(world: World, instance: InstanceRow): void {
  const targets = instance.targets.map((target) => ({ ...target, initialSince: world.time }));
  world.instances.update(instance, { startup: "booting", bootedAt: undefined, targets });
  for (const arn of balancersOf(world, instance)) registerTarget(world, instance, arn);
}

export function advanceService(world: World, instance: InstanceRow): void {
  if (instance.state === "running") advanceStartup(world, instance);
  advanceTargets(world, instance);
  const { id, ecsDrain } = instance;
  if (ecsDrain && !ecsDrain.done && world.reached(id, ecsDrain.since + world.timings.taskDrainMs)) {
    world.instances.update(instance, { ecsDrain: { ...ecsDrain, done: true } });
  }
  const ready = isReady(world, instance);
  if (ready !== (instance.readySince !== undefined)) {
    world.instances.update(instance, { readySince: ready ? world.time : undefined });
  }
}

function advanceStartup(world: World, instance: InstanceRow): void {
  const { bootMs, targetHealthyMs } = world.timings;
  if (instance.startup === "booting" && world.reached(instance.id, instance.stateSince + bootMs)) {
    world.instances.update(instance, { startup: "joining", bootedAt: world.time });
  }
  if (instance.startup === "joining" && world.reached(instance.id, (instance.bootedAt ?? 0) + targetHealthyMs)) {
    world.instances.update(instance, { startup: undefined });
  }
}

function advanceTargets(world: World, instance: InstanceRow): void {
  const before = instance.targets;
  const targets = before.flatMap((target) => advanceTarget(world, instance, target) ?? []);
  if (targets.length === before.length && targets.every((target, index) => target === before[index])) return;
  world.instances.update(instance, { targets });
  const fleet = world.fleets.get(instance.fleetId);
  if (!world.behaviour.fleetRegistersAgain || instance.state !== "running" || !fleet || !isLive(fleet)) return;
  for (const arn of balancersOf(world, instance)) {
    if (!targets.some((target) => target.arn === arn)) registerTarget(world, instance, arn);
  }
}

/** `undefined` once it has drained. */
function advanceTarget(world: World, instance: InstanceRow, target: Target): Target | undefined {
  const { arn, initialSince, deregisteredAt } = target;
  const { targetDrainMs, targetHealthyMs } = world.timings;
  if (deregisteredAt !== undefined) {
    const drainMs = isClassic(target) && !world.behaviour.classicDraining ? 0 : targetDrainMs;
    return world.reached(instance.id, deregisteredAt + drainMs) ? undefined : target;
  }
  if (initialSince === undefined || instance.state !== "running" || instance.startup === "booting") return target;
  const checkedAt = Math.max(initialSince, instance.bootedAt ?? 0) + targetHealthyMs;
  return world.reached(instance.id, checkedAt) ? { arn } : target;
}
