// Which spec a fleet is held to. Launch settings may be an older spec's; policy is always the newest spec's.
import type { Fleet, Serving } from "../model/fleet.ts";
import { isBlocked, type Resource, servingOf } from "../model/resource.ts";
import { type Policy, policyOf, type Settings, type Spec, same } from "../spec/index.ts";
import type { World } from "./world.ts";

export interface Goal {
  /** `applied` keeps the serving fleet as it was, because the newest spec has failed or needs another fleet. */
  from: "newest" | "applied";
  hash: string;
  spec: Spec;
  generation: number;
  policy: Policy;
}

export function newestPolicy({ desired }: Resource, world: Pick<World, "spec">): Policy {
  return policyOf(world.spec(desired.spec));
}

export function newestGoal(resource: Resource, world: World): Goal {
  const { spec: hash, generation } = resource.desired;
  return { from: "newest", hash, spec: world.spec(hash), generation, policy: newestPolicy(resource, world) };
}

export function appliedGoal(resource: Resource, { applied, generation }: Serving, world: World): Goal {
  const spec = world.spec(applied.spec);
  const newest = newestGoal(resource, world);
  const ignored = [...newest.policy.ignored, ...neverInForce(spec, newest)];
  return { from: "applied", hash: applied.spec, spec, generation, policy: { ...newest.policy, ignored } };
}

/** What a new fleet would be made from. Nothing, while a first spec is known to fail. */
export function launchGoal(resource: Resource, world: World): Goal | undefined {
  if (!isBlocked(resource)) return newestGoal(resource, world);
  const serving = servingOf(resource);
  return serving && appliedGoal(resource, serving, world);
}

/** A taint belongs to the generation that it made, so it does not hold while that one has failed. */
export function isTainted({ taintedAt = 0 }: Resource, { generation }: Fleet, goal: Goal): boolean {
  return goal.from === "newest" && generation < taintedAt;
}

/**
 * Fields that the newest spec starts to enforce, and changes too. Their applied values were never in force, so they
 * are not put back. Say an autoscaler took `target_capacity: 2` to 30, and one edit drops `ignore_changes`, writes 30
 * and changes the AMI: the old fleet must not be cut to 2 while its successor launches.
 */
function neverInForce(applied: Spec, newest: Goal): string[] {
  const before = policyOf(applied);
  const wasLeftAlone = (name: string): boolean =>
    before.ignored.includes(name) || (!before.heals && newest.policy.heals);
  return Object.keys(applied).filter(
    (name) => wasLeftAlone(name) && !same((applied as Settings)[name], (newest.spec as Settings)[name]),
  );
}
