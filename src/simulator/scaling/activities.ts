// Application Auto Scaling moves a fleet by EC2's own modify call, and keeps a record of each try.
import { modifySpotFleetRequest } from "../actions/fleet-writes.ts";
import { Ec2Error } from "../errors.ts";
import { HOUR_MS, type World } from "../world.ts";
import type { ActivityRow, ScalableTargetRow } from "./rows.ts";

/** API reference, `DescribeScalingActivities`. */
export const ACTIVITY_KEPT_MS = 6 * 7 * 24 * HOUR_MS;

type Outcome = Pick<ActivityRow, "description" | "cause" | "status" | "message">;

function countdown(value: number): string {
  return String(Number.MAX_SAFE_INTEGER - Math.floor(value)).padStart(16, "0");
}

export function recordActivity(world: World, target: ScalableTargetRow, outcome: Outcome): string {
  const moment = `activity/${countdown(world.time)}/`;
  const id = moment + countdown(world.activities.withPrefix(moment).length);
  const endedAt = outcome.status === "InProgress" ? undefined : world.time;
  world.activities.insert({
    id,
    createdAt: world.time,
    resourceId: target.id,
    uuid: world.random.uuid(),
    endedAt,
    ...outcome,
  });
  world.purges.add(id, world.time + ACTIVITY_KEPT_MS);
  return id;
}

/** Whether EC2 took it. A refusal is not tried again. */
export function resize(world: World, target: ScalableTargetRow, capacity: number, cause: string): boolean {
  const about = { description: `Setting target capacity to ${capacity}.`, cause };
  try {
    modifySpotFleetRequest(world, { SpotFleetRequestId: target.fleetId, TargetCapacity: capacity });
  } catch (error) {
    if (!(error instanceof Ec2Error)) throw error;
    const message = `Failed to set target capacity to ${capacity}. Reason: ${error.message} (${error.name})`;
    recordActivity(world, target, { ...about, status: "Failed", message });
    return false;
  }
  finishActivity(world, target);
  const message = `Successfully set target capacity to ${capacity}. Waiting for change to be fulfilled by ec2.`;
  world.scalableTargets.update(target, {
    activityId: recordActivity(world, target, { ...about, status: "InProgress", message }),
  });
  return true;
}

export function finishActivity(world: World, target: ScalableTargetRow): void {
  const activity = world.activities.get(target.activityId);
  if (!activity) return;
  const message = activity.message.replace("Waiting for change to be", "Change successfully");
  world.activities.update(activity, { status: "Successful", message, endedAt: world.time });
  world.scalableTargets.update(target, { activityId: undefined });
}
