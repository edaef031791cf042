// Application Auto Scaling API reference: `PutScheduledAction`, `DeleteScheduledAction` and `DescribeScheduledActions`.
import type { Input, Output } from "../api.ts";
import { Ec2Error } from "../errors.ts";
import { newPartArn } from "../scaling/names.ts";
import { nextRun } from "../scaling/schedule.ts";
import { scheduledActionsOf } from "../scaling/target.ts";
import type { World } from "../world.ts";
import { addressOf, check, checkBounds, checkRoom, findTarget, listScaling, notFound } from "./scaling-requests.ts";

const MAX_ACTIONS = 200;

/** An update keeps what it does not name, but for the start and the end. */
export function putScheduledAction(world: World, input: Input<"PutScheduledAction">): Output<"PutScheduledAction"> {
  const { ScheduledActionName: title = "", StartTime: startTime, EndTime: endTime } = input;
  check(
    /^[^:/|\p{Cc}]{1,256}$/u.test(title) && title === title.trim(),
    "ScheduledActionName must have 1 to 256 characters, none of : / |, and no space at either end",
  );
  const target = findTarget(world, input);
  const id = `${target.id}/${title}`;
  const existing = world.scheduledActions.get(id);
  const { Schedule: schedule = existing?.schedule, Timezone: timezone = existing?.timezone } = input;
  const bounds = input.ScalableTargetAction ?? existing?.bounds;
  check(schedule && bounds, "A new scheduled action needs a Schedule, and a minimum or a maximum capacity");
  checkBounds(bounds.MinCapacity, bounds.MaxCapacity);
  check(!startTime || !endTime || startTime < endTime, "StartTime must be before EndTime");
  const settings = { schedule, timezone, startTime, endTime, bounds, putAt: world.time, runsAt: undefined };
  try {
    nextRun(settings, world.time);
  } catch (error) {
    throw new Ec2Error("ValidationException", `Invalid schedule ${schedule} in ${timezone ?? "UTC"}: ${String(error)}`);
  }
  if (existing) {
    world.scheduledActions.update(existing, settings);
  } else {
    checkRoom(scheduledActionsOf(world, target.id).length, MAX_ACTIONS, "scheduled actions for a target");
    const arn = newPartArn(world, "action", target.id, title);
    world.scheduledActions.insert({ id, createdAt: world.time, resourceId: target.id, title, arn, ...settings });
  }
  world.wake(target.id);
  return {};
}

export function deleteScheduledAction(
  world: World,
  input: Input<"DeleteScheduledAction">,
): Output<"DeleteScheduledAction"> {
  const target = findTarget(world, input);
  const id = `${target.id}/${input.ScheduledActionName}`;
  if (!world.scheduledActions.get(id)) throw notFound(`scheduled action ${input.ScheduledActionName}`, target.id);
  world.scheduledActions.erase(id);
  return {};
}

export function describeScheduledActions(
  world: World,
  input: Input<"DescribeScheduledActions">,
): Output<"DescribeScheduledActions"> {
  const { items, NextToken } = listScaling(world, world.scheduledActions, input, {
    pageSize: 50,
    prefix: input.ResourceId && `${input.ResourceId}/`,
    names: input.ScheduledActionNames,
    nameOf: ({ title }) => title,
  });
  const ScheduledActions = items.map((action) => ({
    ...addressOf(action.resourceId),
    ScheduledActionName: action.title,
    ScheduledActionARN: action.arn,
    Schedule: action.schedule,
    Timezone: action.timezone,
    StartTime: action.startTime,
    EndTime: action.endTime,
    ScalableTargetAction: action.bounds,
    CreationTime: new Date(action.createdAt),
  }));
  return { ScheduledActions, NextToken };
}
