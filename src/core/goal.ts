// Which spec a fleet is held to. Launch settings may be an older spec's; policy is always the newest spec's.

import { distinct } from "../lib/collections.ts";
import { CAPACITY_FIELDS, capacitySettings, isCapacityField } from "../model/capacity.ts";
import type { Fleet, Serving, Yielding } from "../model/fleet.ts";
import { concededIn } from "../model/repairs.ts";
import { isBlocked, type Resource, servingOf } from "../model/resource.ts";
import { unconfirmedWrite } from "../model/writes.ts";
import { ownedTemplatesOf, type Policy, policyOf, type Settings, type Spec, same } from "../spec/index.ts";
import { MAX_TRIES, unseenTargets } from "./fleet/writes.ts";
import { TIMING } from "./timing.ts";
import type { Clock, World } from "./world.ts";

export interface Goal {
  /** `applied` keeps the serving fleet as it was, because the newest spec has failed or needs another fleet. */
  from: "newest" | "applied";
  hash: string;
  spec: Spec;
  generation: number;
  policy: Rules;
}

/** The policy in force. What is `conceded` to a rival for now is also among the `ignored`, but still counts as drift. */
export interface Rules extends Policy {
  conceded?: readonly string[];
}

/** A status is worked out with no read of EC2. */
type Hindsight = Clock & Partial<Pick<World, "observations">>;

export function newestPolicy({ desired, repairs, override }: Resource, world: Pick<World, "spec">): Rules {
  const policy = policyOf(world.spec(desired.spec));
  const conceded = repairs ? concededIn(repairs) : [];
  if (conceded.length === 0 && !override && !policy.autoscaling) return policy;
  const owned = ownedByOthers(policy).filter((name) => !override || name !== CAPACITY_FIELDS.total);
  return { ...policy, ignored: [...owned, ...conceded], conceded };
}

export function ownedByOthers({ ignored, autoscaling }: Policy): readonly string[] {
  return autoscaling ? distinct([...ignored, CAPACITY_FIELDS.total]) : ignored;
}

export function newestGoal(resource: Resource, world: Pick<World, "spec">): Goal {
  const { spec: hash, generation } = resource.desired;
  return { from: "newest", hash, spec: world.spec(hash), generation, policy: newestPolicy(resource, world) };
}

export function appliedGoal(resource: Resource, fleet: Serving, world: Hindsight): Goal {
  // A template edit counts as applied before its instances have proved themselves.
  const proven = isBlocked(resource) ? fleet.refresh?.from : undefined;
  const hash = proven ?? specOnItsWay(resource, fleet, world.now) ?? fleet.applied.spec;
  const spec = world.spec(hash);
  const newest = newestGoal(resource, world);
  const isSteered = resource.override !== undefined || newest.policy.schedules.length > 0;
  const leftAlone = notPutBack(fleet, spec, newest, world).filter(
    (name) => !isSteered || name !== CAPACITY_FIELDS.total,
  );
  const ignored = [...newest.policy.ignored, ...leftAlone];
  // Cover that serves is not taken away while the fleet that is to do without it is still on its way.
  const keepsCover = fleet.applied.cover > 0 && !isBlocked(resource);
  const fallback = newest.policy.fallback ?? (keepsCover ? policyOf(spec).fallback : undefined);
  return { from: "applied", hash, spec, generation: fleet.generation, policy: { ...newest.policy, ignored, fallback } };
}

/** A fleet on its way out is only resized. Nothing else about it is worth a write. */
export function yieldingGoal(resource: Resource, { applied, generation }: Yielding, world: World): Goal {
  const policy = { ...newestPolicy(resource, world), heals: false };
  return { from: "applied", hash: applied.spec, spec: world.spec(applied.spec), generation, policy };
}

/** What a new fleet would be made from. Nothing, while a first spec is known to fail. */
export function launchGoal(resource: Resource, world: Hindsight): Goal | undefined {
  if (!isBlocked(resource)) return newestGoal(resource, world);
  const serving = servingOf(resource);
  return serving && appliedGoal(resource, serving, world);
}

/** A taint belongs to the generation that it made, so it does not hold while that one has failed. */
export function isTainted({ taintedAt = 0 }: Resource, { generation }: Fleet, goal: Goal): boolean {
  return goal.from === "newest" && generation < taintedAt;
}

/** An earlier edit that EC2 has accepted, and reads do not show yet, is not undone by a newer one that needs another fleet. */
function specOnItsWay({ desired }: Resource, { writes }: Serving, now: number): string | undefined {
  const write = unconfirmedWrite(writes);
  const isGoingWell = write?.state === "accepted" && !writes.lastError && writes.tries <= MAX_TRIES / 2;
  const spec = isGoingWell && now < write.at + TIMING.longestLag ? write.patch.target.spec : undefined;
  return spec === desired.spec ? undefined : spec;
}

/**
 * Fields that the newest spec changes, and whose applied values nobody wants back. Say an autoscaler took
 * `target_capacity: 2` to 30, and one edit drops `ignore_changes`, writes 30 and changes the AMI: the old fleet must not
 * be cut to 2 while its successor launches.
 */
function notPutBack({ id, observed, writes, hold }: Serving, applied: Spec, newest: Goal, world: Hindsight): string[] {
  const before = policyOf(applied);
  const capacities =
    !hold && observed && capacitySettings({ total: observed.target, onDemand: observed.onDemandTarget }, 0);
  const live: Settings = { ...world.observations?.get(id)?.spec, ...capacities };
  // What we wrote ourselves for an edit that then failed is always undone.
  const isOurs = unseenTargets(writes).some(({ spec }) => spec === newest.hash);

  return Object.keys(applied).filter((name) => {
    const [was, wanted, is] = [applied, newest.spec, live].map((settings: Settings) => settings[name]);
    // A template of ours that is deleted meanwhile must be made again, or the fleet can launch nothing.
    if (same(was, wanted) || (name === "launch_template_config" && ownedTemplatesOf(applied).length > 0)) return false;
    const wasLeftAlone = ownedByOthers(before).includes(name) || (!before.heals && newest.policy.heals);
    if (!isCapacityField(name) || is === undefined || hold) return wasLeftAlone;
    if (wasLeftAlone) return Number(is) >= Math.min(Number(was), Number(wanted));
    return !isOurs && (is === wanted || (Number(was) < Number(is) && Number(is) < Number(wanted)));
  });
}
