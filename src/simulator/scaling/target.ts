// A scalable target's life. It is on the agenda only while an alarm or a scheduled action could change something.
import { isLive, type World } from "../world.ts";
import { finishActivity, recordActivity, resize } from "./activities.ts";
import { alarmsOf, signalOf } from "./alarms.ts";
import { cooldownSecondsOf, decide, type Situation } from "./decision.ts";
import { deletePolicy, policiesOf } from "./policies.ts";
import type { PolicyRow, ScalableTargetRow, ScheduledActionRow } from "./rows.ts";
import { nextRun } from "./schedule.ts";

export function scheduledActionsOf(world: World, resourceId: string): ScheduledActionRow[] {
  return world.scheduledActions.withPrefix(`${resourceId}/`);
}

export function deregister(world: World, target: ScalableTargetRow): void {
  finishActivity(world, target);
  for (const policy of policiesOf(world, target.id)) deletePolicy(world, policy);
  for (const { id } of scheduledActionsOf(world, target.id)) world.scheduledActions.erase(id);
  world.scalableTargets.erase(target.id);
  world.transitions.remove(target.id);
}

/** The nearest capacity within the bounds, if the fleet is outside them. One that is not running is left alone. */
function correctionOf(world: World, { fleetId, min, max }: ScalableTargetRow): number | undefined {
  const fleet = world.fleets.get(fleetId);
  if (fleet?.state !== "active" && fleet?.state !== "modifying") return undefined;
  const capacity = Math.min(max, Math.max(min, fleet.config.TargetCapacity));
  return capacity === fleet.config.TargetCapacity ? undefined : capacity;
}

export function enforceBounds(world: World, target: ScalableTargetRow): void {
  const capacity = correctionOf(world, target);
  if (capacity === undefined) return;
  resize(world, target, capacity, `${capacity === target.min ? "minimum" : "maximum"} capacity was set to ${capacity}`);
}

export function advanceTarget(world: World, target: ScalableTargetRow): void {
  const fleet = world.fleets.get(target.fleetId);
  if (world.behaviour.scalingAfterCancel === "dropped" && !(fleet && isLive(fleet))) {
    deregister(world, target);
    return;
  }
  if (fleet?.state !== "modifying") finishActivity(world, target);
  followSchedules(world, target);
  followAlarms(world, target);
}

function followSchedules(world: World, target: ScalableTargetRow): void {
  const actions = scheduledActionsOf(world, target.id);
  for (const action of actions) {
    if (action.runsAt === undefined || action.runsAt > world.time) continue;
    world.scheduledActions.update(action, { runsAt: undefined });
    if (!target.suspended.scheduled) runAction(world, target, action);
  }
  for (const action of actions) {
    const { MinCapacity = target.min, MaxCapacity = target.max } = action.bounds;
    const differs =
      MinCapacity !== target.min || MaxCapacity !== target.max || correctionOf(world, target) !== undefined;
    const runsAt = differs && !target.suspended.scheduled ? (action.runsAt ?? nextRun(action, world.time)) : undefined;
    world.scheduledActions.update(action, { runsAt });
    if (runsAt !== undefined) world.transitions.add(target.id, runsAt);
  }
}

function runAction(world: World, target: ScalableTargetRow, { bounds, title }: ScheduledActionRow): void {
  const { MinCapacity: min = target.min, MaxCapacity: max = target.max } = bounds;
  const about = {
    description: `Setting min capacity to ${min} and max capacity to ${max}`,
    cause: `scheduled action name ${title} was triggered`,
  };
  if (min > max) {
    recordActivity(world, target, { ...about, status: "Failed", message: "The minimum cannot be above the maximum." });
    return;
  }
  world.scalableTargets.update(target, { min, max });
  recordActivity(world, target, { ...about, status: "Successful", message: "Successfully set the bounds." });
  enforceBounds(world, target);
}

function cooldownEndOf(world: World, policy: PolicyRow): number {
  const { lastChange } = policy;
  return lastChange ? lastChange.at + world.scalingMs(cooldownSecondsOf(policy, lastChange.direction)) : 0;
}

/** CloudWatch user guide, "Alarm actions": a scaling action is invoked again each minute that the state lasts. */
function followAlarms(world: World, target: ScalableTargetRow): void {
  const policies = policiesOf(world, target.id).map((policy) => ({
    policy,
    signals: alarmsOf(world, policy.arn).flatMap((alarm) => signalOf(world, alarm, policy.arn) ?? []),
    cooling: cooldownEndOf(world, policy) > world.time,
  }));
  const fleet = world.fleets.get(target.fleetId);
  const situation: Situation = {
    target,
    wanted: fleet?.config.TargetCapacity ?? 0,
    fulfilled: fleet?.fulfilled ?? 0,
    policies,
  };
  const decision = decide(situation);
  const onceCool =
    decision ?? decide({ ...situation, policies: policies.map((each) => ({ ...each, cooling: false })) });
  const firesAt = onceCool && Math.min(target.firesAt ?? Infinity, nextMinuteOf(world, target));
  if (firesAt === undefined || !world.reached(target.id, firesAt)) {
    world.scalableTargets.update(target, { firesAt });
    return;
  }
  world.scalableTargets.update(target, { firesAt: undefined, firedAt: world.time });
  // Only a cooldown stands in the way. After a refusal, by contrast, nothing is gained until something changes.
  if (!decision) {
    world.wake(target.id);
    return;
  }
  const { policy, alarmName, capacity, direction, from } = decision;
  if (!resize(world, target, capacity, `monitor alarm ${alarmName} triggered policy ${policy.title}`)) return;
  // A scale-out ends every scale-in cooldown.
  for (const { policy: other } of direction === "out" ? policies : []) {
    if (other.lastChange?.direction === "in") world.policies.update(other, { lastChange: undefined });
  }
  world.policies.update(policy, { lastChange: { direction, from, at: world.time } });
}

function nextMinuteOf(world: World, { firedAt, createdAt }: ScalableTargetRow): number {
  const minute = Math.max(1, world.scalingMs(60));
  const since = firedAt ?? createdAt;
  return since + (Math.floor((world.time - since) / minute) + 1) * minute;
}
